"""`simulate`."""

import argparse
import dataclasses
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jax
import numpy as np

from hrrpjax import io, sim
from hrrpjax.cli import drawing, inputs, meshes, outputs, radar
from hrrpjax.cli.terminal import progress_bar, say
from hrrpjax.data import ProfileSet, concatenate
from hrrpjax.devices import on_cores
from hrrpjax.recognition.preprocessing import respell
from hrrpjax.signal import SPEED_OF_LIGHT_M_S
from hrrpjax.sim.coherent import BURST_SENSOR
from hrrpjax.sim.sensor import check_window

_READING = {x.name for x in dataclasses.fields(io.Options)} - radar.OPTIONS
_OWN = {
    "vehicles": {"classes", "field"},
    "ships": {"ships"},
    "aircraft": meshes.OPTIONS - {"units", "length_m", "nose", "up", "reflection"} | {"classes"},
    "meshes": meshes.OPTIONS | {"meshes"},
    "echoes": {"echoes"},
}
_NOT_OF_ECHOES = {"pulses", "aperture_deg", "depression_deg", "polarisation", "ground", "centre_hz"}
_DEPRESSIONS_DEG = {
    "vehicles": 17.0,
    "ships": 1.0,
    "aircraft": -5.0,
    "meshes": 15.0,
    "bursts": 15.0,
}
_SHIP_SENSOR = sim.CoastalRadar().sensor._replace(snr_db=20.0)
_MOST_TRACED_PULSES = 4  # of a profile, unless more are asked for


def simulate(args: argparse.Namespace) -> None:
    """Simulate `count` aspects of each target."""
    outputs.check(args.out, outputs.SAVED_SET, args)
    source = _source(args)
    like = None if args.like is None else inputs.read_input(args, args.like)
    if args.aspects_deg is None and (sector := radar.sector_like(like)) and source != "echoes":
        args.aspects_deg = sector
        say("aspects: from {:.0f} to {:.0f} degrees, as it has".format(*sector))
    if args.depression_deg is None and like is not None and like.elevation_deg is not None:
        args.depression_deg = float(np.nanmedian(like.elevation_deg))
    make = {"echoes": _from_echoes, "meshes": _traced, "aircraft": _traced}.get(source, _built_in)
    data = concatenate(list(make(args, source, like)))
    if like is not None and like.class_names is not None:
        names = respell(data, like.class_names).labelled()[1]
        if strange := [name for name in names if name not in like.class_names]:
            say(f"{args.like} has no class {strange[0]!r}: `fit` needs the names to agree")
    domain = np.full(len(data), "simulated")
    drawing.write(args, dataclasses.replace(data, domain=domain, scale="amplitude"))


def _source(args: argparse.Namespace) -> str:
    """Where the targets come from. Options that have no meaning for it are refused."""
    source = args.kind if args.kind in ("ships", "aircraft") else "vehicles"
    if source == "vehicles":
        is_aircraft = args.classes and all(x.lower() in sim.AIRCRAFT for x in args.classes)
        source = "aircraft" if is_aircraft else source
        source = "meshes" if args.meshes else "echoes" if args.echoes else source
    allowed = _OWN[source] | radar.OPTIONS | (_READING if args.like else set())
    if source == "echoes":
        allowed -= _NOT_OF_ECHOES
    if args.field and source == "vehicles":
        allowed, name = {"classes"} | ({"field"} if args.kind == "vehicles" else set()), "the field"
    else:
        name = source
    for option in sorted(set().union(*_OWN.values(), radar.OPTIONS, _READING) - allowed):
        if getattr(args, option) is not None:
            name = "simulate without `like`" if option in _READING else name
            raise ValueError(f"`{option}` does not apply to {name}")
    if source == "echoes" and (args.kind == "bursts" or args.aspects_deg):
        raise ValueError("`echoes` give magnitudes, at the aspects that they have")
    return source


def _depression_deg(args: argparse.Namespace, source: str) -> float:
    if args.depression_deg is not None:
        return float(args.depression_deg)
    is_burst = (args.kind, source) == ("bursts", "vehicles")
    return _DEPRESSIONS_DEG["bursts" if is_burst else source]


def _traced(args: argparse.Namespace, source: str, like: ProfileSet | None) -> Iterator[ProfileSet]:
    if source == "meshes":
        targets = meshes.read_meshes(args, args.meshes)
    else:
        targets = {name: sim.aircraft(name) for name in args.classes or sim.AIRCRAFT}
    own = BURST_SENSOR if (is_coherent := args.kind == "bursts") else sim.MESH_SENSOR
    sensor = radar.choose_sensor(args, own, like, _MOST_TRACED_PULSES)
    aspects_deg = drawing.aspects_deg(args, len(targets) * (sensor.pulses if is_coherent else 1))
    options, depression_deg = meshes.tracing_options(args), _depression_deg(args, source)
    where = f"over {args.ground}" if "ground" in options else "in free space"
    say(f"tracing {args.polarisation or 'VV'} at a depression of {depression_deg:g}, {where}")
    with progress_bar(total=len(targets) * len(aspects_deg) * sensor.pulses, unit="aspect") as bar:
        options |= {"is_coherent": is_coherent, "progress": bar.update}
        key = jax.random.key(args.seed)
        yield sim.simulate_meshes(key, targets, aspects_deg, depression_deg, sensor, **options)


def _from_echoes(args: argparse.Namespace, _: str, like: ProfileSet | None) -> Iterator[ProfileSet]:
    sensor, paths = radar.choose_sensor(args, sim.MESH_SENSOR, like, 1), list[Path](args.echoes)
    keys = jax.random.split(jax.random.key(args.seed), len(paths))
    for key, path in zip(keys, paths, strict=True):
        data = inputs.read(path)
        if data.labels is None:
            labels = np.zeros(len(data), int)
            data = dataclasses.replace(data, labels=labels, class_names=(path.stem,))
        with inputs.about(path):
            yield sim.simulate_sweeps(key, data, sensor)


def _built_in(
    args: argparse.Namespace, source: str, like: ProfileSet | None
) -> Iterator[ProfileSet]:
    """Targets of scattering centres. Ships keep their coastal radar unless another is described."""
    is_coherent, depression_deg = args.kind == "bursts", _depression_deg(args, source)
    sensor = BURST_SENSOR if is_coherent else _SHIP_SENSOR if source == "ships" else sim.Sensor()
    if is_described := any(getattr(args, x) is not None for x in radar.OPTIONS):
        sensor = radar.choose_sensor(args, sensor, like, sensor.pulses)
        sensor = sensor._replace(ground_reflection=_ground(args, source, sensor, depression_deg))
    count = args.ships or 20 if source == "ships" else len(args.classes or sim.MSTAR_CLASSES)
    aspects_deg = drawing.aspects_deg(args, count * (sensor.pulses if is_coherent else 1))
    fleet = sim.fleet(args.seed, count) if source == "ships" else {}
    targets = {name: ship.target for name, ship in fleet.items()}
    targets = targets or {name: sim.vehicle(name) for name in args.classes or sim.MSTAR_CLASSES}
    check_window(targets := sim.pad_alike(targets), sensor)
    keys = jax.random.split(jax.random.key(args.seed), len(targets))

    def observe(key: jax.Array, name: str, target: sim.Target) -> ProfileSet:
        if fleet and not is_described:
            return sim.simulate_ships(key, {name: fleet[name]._replace(target=target)}, aspects_deg)
        if args.field:
            return sim.simulate_field(key, {name: target}, aspects_deg)
        if is_coherent:
            look = sensor.aperture_deg, sensor.pulses, sensor.band, depression_deg
            echoes = np.asarray(sim.bursts(target, aspects_deg, *look, sensor.ground_reflection))
            return sim.record(key, echoes, name, aspects_deg, sensor, True)
        data = sim.simulate(key, {name: target}, aspects_deg, depression_deg, sensor)
        sizes = ("length_m", "width_m") if fleet else ()
        facts: Any = {x: np.full(len(data), float(getattr(fleet[name], x))) for x in sizes}
        return dataclasses.replace(data, **facts)

    with progress_bar(total=len(targets), unit="target") as bar:
        looks = zip(keys, targets, targets.values(), strict=True)
        yield from on_cores(lambda look: observe(*look), [*looks], bar.update)


def _ground(
    args: argparse.Namespace, source: str, sensor: sim.Sensor, depression_deg: float
) -> Any:
    """Scattering centres have no polarisation of their own, so it acts through the ground."""
    if args.polarisation in ("HV", "VH"):
        raise ValueError(f"{source} have no cross-polar echo: that needs `meshes`")
    if args.ground == "none" or not (args.ground or args.polarisation):
        return 0.0 if args.ground else sensor.ground_reflection
    ground = sim.GROUNDS[args.ground or ("sea" if source == "ships" else "soil")]
    wavenumber = 2 * np.pi * sensor.band.centre_hz / SPEED_OF_LIGHT_M_S
    both = ground.coefficients(abs(np.sin(np.radians(depression_deg))), wavenumber)
    return float(both[args.polarisation != "HH"].real)
