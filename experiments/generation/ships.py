"""The simulated fleet, split by ship."""

import functools
from collections.abc import Callable
from pathlib import Path

import jax
import numpy as np
from ml_collections import ConfigDict

from experiments.workdir import kept
from hrrpjax import ProfileSet, generative, sim
from hrrpjax.data import Partition, split_groups

ORIGIN = (
    "All data here is simulated: a coastal radar's profiles of a fleet, split 90/5/5 by ship. The "
    "paper's data is private."
)


def open_fleet(config: ConfigDict, workdir: Path) -> Callable[[], generative.Reference]:
    """The training ships and those that are scored. They are simulated when first asked for."""
    fleet = functools.cache(lambda: list(sim.fleet(config.seeds.data, config.ships.count).items()))

    def simulate(part: str, rows: int) -> ProfileSet:
        split = split_groups(jax.random.key(config.seeds.split), np.arange(config.ships.count))
        ships = dict(fleet()[index] for index in getattr(split, part))
        key = jax.random.fold_in(jax.random.key(config.seeds.data), Partition._fields.index(part))
        aspect_key, sea_key = jax.random.split(key)
        aspects_deg = jax.random.uniform(aspect_key, (len(ships), rows), maxval=360)
        return sim.simulate_ships(sea_key, ships, aspects_deg)

    sizes = {"train": config.ships.training_rows, config.scored_on: config.ships.held_out_rows}
    sets = [
        kept(workdir / "data" / f"{part}.npz", functools.partial(simulate, part, rows))
        for part, rows in sizes.items()
    ]

    @functools.cache
    def reference() -> generative.Reference:
        training, held_out = (get() for get in sets)
        key = jax.random.key(config.seeds.split)
        return generative.reference(jax.random.fold_in(key, 1), training, held_out, config.queries)

    return reference
