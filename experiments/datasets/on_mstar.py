"""MSTAR's sector, tuning and full protocols, with our own simulator as the simulated domain."""

import json
from collections.abc import Callable
from pathlib import Path

import numpy as np
from ml_collections import ConfigDict

from experiments.configuration import UsageError, check_choices
from experiments.datasets import outside
from experiments.datasets.on_simulator import simulated_vehicles
from experiments.datasets.outside import is_prepared, read_view
from experiments.datasets.protocol import ALL, SECTOR_DEG, Protocol, Shots, check_shots, drawn
from hrrpjax import ProfileSet, sim

TUNING_SECTOR_DEG = (100.0, 170.0)

_EPISODES = "mstar/sector_episodes.json"


def sector(config: ConfigDict, workdir: Path) -> Protocol:
    """Shots and test rows from the aspects of the CROF-Net paper."""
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
            return drawn(config, views[view].take(rows), shots, episode)
        train = episodes[shots][episode]
        return views[view].take(train), views[view].take(np.setdiff1d(rows, train))

    origin = (
        "Measured MSTAR profiles at 17° depression and aspects from 10° to 80°, on fixed episodes."
    )
    return _on_mstar(config, workdir, origin, split, SECTOR_DEG)


def tuning(config: ConfigDict, workdir: Path) -> Protocol:
    """The same on other aspects, which are kept for choosing settings."""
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
        check_shots(config, views[view])
    return _on_mstar(
        config,
        workdir,
        f"Measured MSTAR profiles{name} at 17° depression and aspects from {low:g}° to {high:g}°, "
        "on episodes drawn by seed.",
        lambda view, shots, episode: drawn(config, views[view], shots, episode),
        sector_deg,
    )


def full(config: ConfigDict, workdir: Path) -> Protocol:
    """All rows at 17° to train, and all at 15° to test."""
    if config.shots:
        raise UsageError("the full protocol trains on all rows: leave config.shots empty")
    needs_aspects = config.study == "tracks"
    views = {
        view: (read_view(view, 17, needs_aspects), read_view(view, 15, needs_aspects))
        for view in config.views
    }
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
    simulate = simulated_vehicles(config, workdir, names, sector_deg, sim.MSTAR_TARGET_SENSOR)
    return Protocol(
        origin, True, len(names), split, simulate, has_test_set=config.protocol == "full"
    )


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
        raise UsageError(
            f"cannot read {path} ({error!r}). docs/experiments.md describes it"
        ) from error
    inside = all(np.isin(lists, rows).all() for lists in episodes.values())
    if not episodes or not inside or not np.isin(rows, np.arange(size)).all():
        raise UsageError(f"the episodes of {path} do not lie within the sector's rows")
    return rows, episodes
