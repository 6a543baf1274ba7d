"""Readying rows for a generator: centring them, and holding some out against copying."""

import dataclasses
from collections.abc import Sequence

import jax
import numpy as np

from hrrpjax.data import ProfileSet, Split, assign_folds, find_groups
from hrrpjax.devices import in_batches
from hrrpjax.devices.arrays import roll
from hrrpjax.generative.conditions import SIZES
from hrrpjax.signal import centring_shift, unit_length

_LEAST_TARGETS = 10
_MOST_SEARCHED, _RUN = 30_000, 100


def centred(data: ProfileSet) -> ProfileSet:
    """The magnitudes, each row rolled by whole cells so that its target is in the middle."""
    data = data.magnitudes()
    rolled = in_batches(lambda x: roll(x, np.asarray(centring_shift(x))), data.profiles)
    return dataclasses.replace(data, profiles=rolled)


def hold_out(
    key: jax.Array, data: ProfileSet, conditions: Sequence[str], share: float = 0.1
) -> Split:
    """Set aside about `share` of the rows, none of which has a near-copy among the others.

    Those of `find_related` stay together. Of the conditions, every class keeps some rows, and the
    least and the greatest size stay too.

    Raises:
        ValueError: no row can be spared.
    """
    labels = data.labelled()[0] if "class_name" in conditions else np.zeros(len(data), int)
    groups = find_related(data, conditions)
    is_held = assign_folds(key, labels, groups, max(2, round(1 / share))) == 0
    is_held &= np.isin(labels, labels[~is_held])
    for sizes in (getattr(data, name) for name in SIZES if name in conditions):
        is_held &= (sizes[~is_held].min() <= sizes) & (sizes <= sizes[~is_held].max())
    if not is_held.any():
        raise ValueError(
            "there are too few different profiles to hold any out, so a generator would only "
            "copy them"
        )
    return Split(np.flatnonzero(~is_held), np.flatnonzero(is_held))


def find_related(data: ProfileSet, conditions: Sequence[str]) -> np.ndarray:
    """A number `(rows,)` that rows share if one would give the other away.

    If size is a condition and there are ten sizes or more, those are the rows of one target.
    Otherwise they are `find_groups`, or among over 30,000 rows each run of 100.
    """
    blank = np.zeros(len(data), int)
    sizes = np.stack([blank, *(getattr(data, name) for name in SIZES if name in conditions)], 1)
    distinct, targets = np.unique(sizes, axis=0, return_inverse=True)
    if len(distinct) >= _LEAST_TARGETS:
        return targets.ravel()
    if len(data) > _MOST_SEARCHED:
        return np.arange(len(data)) // _RUN
    if data.labels is None:
        data = dataclasses.replace(data, labels=blank, class_names=("",))
    units = np.asarray(unit_length(data.magnitudes().profiles))
    return find_groups(dataclasses.replace(data, profiles=units))
