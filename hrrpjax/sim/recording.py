"""Echoes from anywhere, such as a mesh, a solver or a chamber, as one radar would record them."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import jax
import numpy as np
from numpy.typing import ArrayLike

from hrrpjax.data import ProfileSet, concatenate, in_chunks
from hrrpjax.devices import in_batches
from hrrpjax.signal import SPEED_OF_LIGHT_M_S, Band, align_circular, taylor_window, to_profile
from hrrpjax.sim.mesh import UNITS_M, Mesh
from hrrpjax.sim.sensor import Sensor, detect, receive
from hrrpjax.sim.tracing import check_job, trace

MESH_SENSOR = Sensor(pulses=1, snr_db=30.0)

_LEAST_BAND = 0.8  # of the sensor's, that a sweep must span
_MOST_LOST = 0.1  # of a sweep's power, outside the sensor's window


def record(
    key: jax.Array,
    echoes: np.ndarray,
    name: str,
    aspects_deg: ArrayLike | None,
    sensor: Sensor,
    is_coherent: bool = False,
) -> ProfileSet:
    """Pass one target's clean echoes through a sensor.

    Args:
        key: the source of the noise and clutter.
        echoes: `(looks, pulses, samples)`, at the frequencies of the sensor's band.
        name: of the class.
        aspects_deg: `(looks,)`, if they are known.
        sensor: the radar.
        is_coherent: whether each look gives a burst of complex profiles, or one of magnitudes.
    """
    looks, pulses, _ = echoes.shape
    found = in_chunks(lambda x: _record(key, x, echoes[x], sensor, is_coherent), np.arange(looks))
    owners = np.repeat(np.arange(looks), pulses if is_coherent else 1)
    return ProfileSet(
        found.reshape(len(owners), sensor.cells),
        labels=np.zeros(len(owners), int),
        class_names=(name,),
        aspect_deg=None if aspects_deg is None else np.ravel(aspects_deg).astype("f")[owners],
        range_spacing_m=sensor.range_spacing_m,
        burst=owners if is_coherent else None,
    )


def simulate_meshes(
    key: jax.Array,
    meshes: Mapping[str, Mesh],
    aspects_deg: ArrayLike,
    depression_deg: float = 15.0,
    sensor: Sensor = MESH_SENSOR,
    *,
    is_coherent: bool = False,
    **options: Any,
) -> ProfileSet:
    """Trace each mesh in the middle of the range window, and record it as a class.

    Args:
        key: the source of the noise.
        meshes: by the names of their classes.
        aspects_deg: `(aspects,)`. Each takes a trace for every one of the sensor's pulses.
        depression_deg: the radar's angle above the horizon.
        sensor: the radar, such as `sensor_like` gives. Its `ground_reflection` is not used.
        is_coherent: as for `record`.
        **options: those of `trace`, such as `polarisation`, `ground` and `progress`.

    Raises:
        ValueError: a mesh's size does not suit the range window, or its job is over the limit.
    """
    if not meshes:
        raise ValueError("give at least one mesh")
    aspects = np.ravel(aspects_deg)
    job = sensor.band.frequencies_hz, (aspects[:, None] + sensor.turns_deg).ravel(), depression_deg
    for name, mesh in meshes.items():
        try:
            _check_size(mesh, sensor)
            check_job(mesh, *job, **{k: x for k, x in options.items() if k != "progress"})
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from error
    parts = []
    for own, (name, mesh) in zip(jax.random.split(key, len(meshes)), meshes.items(), strict=True):
        middle_m, ground = mesh.bounds_m.mean(0), options.get("ground")
        if ground is not None and ground.height_m is not None:
            ground = ground._replace(height_m=ground.height_m - middle_m[2])
        moved: dict[str, Any] = options | {"ground": ground}
        echoes = trace(mesh.moved(-middle_m), *job, **moved)
        echoes = echoes.reshape(len(aspects), sensor.pulses, -1)
        parts.append(record(own, echoes, name, aspects, sensor, is_coherent))
    data = concatenate(parts).with_classes(list(meshes))
    return dataclasses.replace(data, elevation_deg=np.full(len(data), float(depression_deg)))


def simulate_sweeps(key: jax.Array, data: ProfileSet, sensor: Sensor = MESH_SENSOR) -> ProfileSet:
    """Record complex, unwindowed profiles, as `load` makes of sweeps, by another sensor.

    Each is centred, cut to the range window, and taken at the middle of its band. It gives one row
    of magnitudes, with all that was known of it.

    Raises:
        ValueError: they are not complex, their band is narrower than the sensor's, or their
            target is longer than its window.
    """
    if np.isrealobj(data.profiles) or data.range_spacing_m is None:
        raise ValueError("it must hold sweeps, or complex profiles of a known range spacing")
    band, cells = sensor.band, data.profiles.shape[1]
    own = Band(band.centre_hz, SPEED_OF_LIGHT_M_S / (2 * data.range_spacing_m), cells)
    if own.bandwidth_hz < _LEAST_BAND * band.bandwidth_hz:
        raise ValueError(
            f"it spans {own.bandwidth_hz / 1e6:.4g} MHz, and the radar "
            f"{band.bandwidth_hz / 1e6:.4g} MHz: sweep a wider band, or lower `bandwidth_hz`"
        )
    profiles = in_batches(align_circular, data.profiles)
    ranges_m = (np.arange(cells) - cells // 2) * data.range_spacing_m
    is_inside = np.abs(ranges_m) <= sensor.window_m / 2
    power = np.square(np.abs(profiles))
    power = np.maximum(power - 4 * np.median(power, 1, keepdims=True), 0)
    if (power * ~is_inside).sum() > _MOST_LOST * power.sum():
        raise ValueError(f"its target is longer than the range window of {sensor.window_m:.3g} m")
    # `to_profile` counts frequencies from the lowest, so those of the sensor are counted so too.
    steps_hz = band.frequencies_hz - own.frequencies_hz[0]
    waves = np.exp(-4j * np.pi * np.outer(ranges_m, steps_hz) / SPEED_OF_LIGHT_M_S)
    waves *= is_inside[:, None] & (steps_hz >= 0) & (steps_hz < own.bandwidth_hz)
    found = record(key, (profiles @ waves.astype(np.complex64))[:, None], "", None, sensor)
    return dataclasses.replace(
        data, profiles=found.profiles, range_spacing_m=sensor.range_spacing_m, file_row=None
    )


def _check_size(mesh: Mesh, sensor: Sensor) -> None:
    if not sensor.range_spacing_m <= (size_m := mesh.size_m.max()) <= sensor.window_m:
        mends = [x for x, unit in UNITS_M.items() if 0.1 < size_m * unit / sensor.window_m < 1]
        raise ValueError(
            f"it is {size_m:.4g} m across, and the range window has {sensor.cells} cells of "
            f"{sensor.range_spacing_m:.3g} m: give its `units`"
            f"{f' (perhaps {mends[0]})' if mends else ''} or `length_m`, or other `cells`"
        )


@jax.jit(static_argnames=("sensor", "is_coherent"))
def _record(
    key: jax.Array, numbers: jax.Array, echoes: jax.Array, sensor: Sensor, is_coherent: bool
) -> jax.Array:
    def look(number: jax.Array, spectra: jax.Array) -> jax.Array:
        own = jax.random.fold_in(key, number)
        if not is_coherent:
            return detect(own, spectra, sensor)
        window = taylor_window(sensor.band.samples, sensor.sidelobe_db)
        return to_profile(receive(own, spectra, sensor) * window, sensor.cells)

    return jax.vmap(look)(numbers, echoes)
