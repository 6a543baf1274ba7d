"""Where the profiles come from, and which rows train and which test."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import jax
import numpy as np
from ml_collections import ConfigDict

from experiments import outside
from experiments.crofnet.settings import VIEWS
from experiments.errors import UsageError, check_choices
from experiments.mstar import is_prepared, read_view
from experiments.workdir import kept
from hrrpjax import ProfileSet, sim
from hrrpjax.data import Split, draw_episode, stratified_split

SECTOR_DEG = (10.0, 80.0)
TUNING_SECTOR_DEG = (100.0, 170.0)

Shots = int | str  # per class, or ALL
ALL = "all"

_EPISODES = "mstar/sector_episodes.json"


class Protocol(NamedTuple):
    """An experiment's data.

    Attributes:
        origin: what the rows are, in a sentence for the report.
        domain: the report's word for them: `measured`, or `field (simulated)`.
        is_measured: false when the simulator stands in for measurements.
        split: gives the training and the test set of `(view, shots, episode)`.
        simulate: makes the simulated domain, which resembles the target view.
    """

    origin: str
    domain: str
    is_measured: bool
    split: Callable[[str, Shots, int], tuple[ProfileSet, ProfileSet]]
    simulate: Callable[[], ProfileSet]


def open_protocol(config: ConfigDict, workdir: Path) -> Protocol:
    """Read and check the outside data. Simulation waits until its rows are asked for."""
    protocols = {"field": _field, "sector": _sector, "tuning": _tuning, "full": _full}
    check_choices("protocol", (config.protocol,), tuple(protocols))
    check_choices("views", config.views, VIEWS[:1] if config.protocol == "field" else VIEWS)
    return protocols[config.protocol](config, workdir)


def _field(config: ConfigDict, workdir: Path) -> Protocol:
    rows = config.simulator.field_rows_per_class
    if max((*config.shots, 1)) + 2 > rows:
        raise UsageError("config.simulator.field_rows_per_class must exceed config.shots by two")

    def make() -> ProfileSet:
        key = jax.random.fold_in(jax.random.key(config.seeds.simulator), 1)
        return sim.simulate_field(key, _vehicles(sim.SAMPLE_CLASSES), _aspects(SECTOR_DEG, rows))

    field = kept(workdir / "data" / "field.npz", make)
    return Protocol(
        "All data here is simulated. A second simulated domain, the field, stands in for "
        "measurements: the ten SAMPLE vehicles at aspects from 10° to 80°, with perturbed "
        "geometry, seen by another radar.",
        "field (simulated)",
        False,
        lambda _, shots, episode: _drawn(config, field(), shots, episode),
        _simulator(config, workdir, sim.SAMPLE_CLASSES, SECTOR_DEG, sim.Sensor()),
    )


def _sector(config: ConfigDict, workdir: Path) -> Protocol:
    # The fixed episodes number the rows of the prepared files, and would not fit other chips.
    has_files = all(is_prepared(view, 17) for view in config.views)
    if not has_files or not outside.look_for(_EPISODES):
        return _by_aspect(config, workdir, SECTOR_DEG, "")
    views = {view: read_view(view, 17) for view in config.views}
    rows, episodes = _fixed_episodes(min(map(len, views.values())))
    check_choices("shots", config.shots, tuple(episodes))
    if config.episodes > (most := min(map(len, episodes.values()))):
        raise UsageError(f"config.episodes cannot exceed the {most} fixed episodes")

    def split(view: str, shots: Shots, episode: int) -> tuple[ProfileSet, ProfileSet]:
        if shots not in episodes:
            return _drawn(config, views[view].take(rows), shots, episode)
        train = episodes[shots][episode]
        return views[view].take(train), views[view].take(np.setdiff1d(rows, train))

    origin = (
        "Measured MSTAR profiles at 17° depression and aspects from 10° to 80°, on fixed episodes."
    )
    return _on_mstar(config, workdir, origin, split, SECTOR_DEG)


def _tuning(config: ConfigDict, workdir: Path) -> Protocol:
    return _by_aspect(config, workdir, TUNING_SECTOR_DEG, " of the tuning sector")


def _by_aspect(
    config: ConfigDict, workdir: Path, sector_deg: tuple[float, float], name: str
) -> Protocol:
    low, high = sector_deg
    views = {}
    for view in config.views:
        data = read_view(view, 17, needs_aspects=True)
        aspects_deg = np.asarray(data.aspect_deg)
        views[view] = data.take((low <= aspects_deg) & (aspects_deg <= high))
        labels, names = views[view].labelled()
        fewest = np.bincount(labels, minlength=len(names)).min()
        if max(config.shots, default=0) + 2 > fewest:
            raise UsageError(f"config.shots must leave two of a class's {fewest} rows to test on")
    return _on_mstar(
        config,
        workdir,
        f"Measured MSTAR profiles{name} at 17° depression and aspects from {low:g}° to {high:g}°, "
        "on episodes drawn by seed.",
        lambda view, shots, episode: _drawn(config, views[view], shots, episode),
        sector_deg,
    )


def _full(config: ConfigDict, workdir: Path) -> Protocol:
    if config.shots:
        raise UsageError("the full protocol trains on all rows: leave config.shots empty")
    views = {view: (read_view(view, 17), read_view(view, 15)) for view in config.views}
    origin = "Measured MSTAR profiles at all aspects: trained at 17° depression, tested at 15°."
    return _on_mstar(config, workdir, origin, lambda view, *_: views[view], (0.0, 360.0))


def _on_mstar(
    config: ConfigDict,
    workdir: Path,
    origin: str,
    split: Callable[[str, Shots, int], tuple[ProfileSet, ProfileSet]],
    sector_deg: tuple[float, float],
) -> Protocol:
    sets = [data for view in config.views for data in split(view, ALL, 0)]
    if len({data.class_names for data in sets}) > 1:
        raise UsageError("the MSTAR files do not all hold the same classes")
    names = sets[0].labelled()[1]
    simulate = _simulator(config, workdir, names, sector_deg, sim.MSTAR_TARGET_SENSOR)
    return Protocol(origin, "measured", True, split, simulate)


def _drawn(
    config: ConfigDict, data: ProfileSet, shots: Shots, episode: int
) -> tuple[ProfileSet, ProfileSet]:
    key, labels = (
        jax.random.fold_in(jax.random.key(config.seeds.split), episode),
        data.labelled()[0],
    )
    if isinstance(shots, str):
        split = stratified_split(key, labels)
    elif shots == 0:
        split = Split(np.arange(0), np.arange(len(data)))
    else:
        split = draw_episode(key, labels, shots)
    return data.take(split.train), data.take(split.test)


def _simulator(
    config: ConfigDict,
    workdir: Path,
    names: tuple[str, ...],
    sector_deg: tuple[float, float],
    sensor: sim.Sensor,
) -> Callable[[], ProfileSet]:
    def make() -> ProfileSet:
        key = jax.random.fold_in(jax.random.key(config.seeds.simulator), 0)
        aspects_deg = _aspects(sector_deg, config.simulator.rows_per_class)
        return sim.simulate(key, _vehicles(names), aspects_deg, sensor=sensor)

    return kept(workdir / "data" / "simulated.npz", make)


def _vehicles(names: tuple[str, ...]) -> dict[str, sim.Target]:
    try:
        return {name: sim.vehicle(name) for name in names}
    except ValueError as error:
        raise UsageError(f"cannot simulate the data's classes: {error}") from error


def _aspects(sector_deg: tuple[float, float], rows: int) -> np.ndarray:
    low, high = sector_deg
    return low + (np.arange(rows) + 0.5) * (high - low) / rows


def _fixed_episodes(size: int) -> tuple[np.ndarray, dict[Shots, np.ndarray]]:
    """The sector's rows, and for each shot count the training rows `(episodes, rows)`."""
    (path,) = outside.find(_EPISODES)
    try:
        content = json.loads(path.read_bytes())
        rows = np.array(content["rows"], int)
        episodes: dict[Shots, np.ndarray] = {
            int(shots): np.array(lists, int) for shots, lists in content["shots"].items()
        }
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise UsageError(f"cannot read {path} ({error!r}). docs/data.md describes it") from error
    inside = all(np.isin(lists, rows).all() for lists in episodes.values())
    if not episodes or not inside or not np.isin(rows, np.arange(size)).all():
        raise UsageError(f"the episodes of {path} do not lie within the sector's rows")
    return rows, episodes
