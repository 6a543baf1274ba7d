"""Training and test rows, drawn class by class or group by group. These run on the host."""

from collections.abc import Callable
from typing import NamedTuple

import jax
import numpy as np


class Split(NamedTuple):
    """Sorted, disjoint row indices."""

    train: np.ndarray
    test: np.ndarray


class Partition(NamedTuple):
    """Sorted, disjoint row indices."""

    train: np.ndarray
    validation: np.ndarray
    test: np.ndarray


def draw_episode(key: jax.Array, labels: np.ndarray, shots: int) -> Split:
    """Train on `shots` rows of each class and test on the rest.

    With one key, a larger `shots` adds to the rows of a smaller one.

    >>> split = draw_episode(jax.random.key(0), np.repeat([0, 1], 5), shots=2)
    >>> len(split.train), len(split.test)
    (4, 6)
    """
    return _split_classes(key, labels, lambda _: shots)


def stratified_split(key: jax.Array, labels: np.ndarray, train_share: float = 0.8) -> Split:
    """Train on `train_share` of each class, rounded down, and test on the rest."""
    return _split_classes(key, labels, lambda size: int(train_share * size))


def split_groups(key: jax.Array, groups: np.ndarray, held_out_share: float = 0.05) -> Partition:
    """Hold out whole groups, such as ships: that share of them to validate, and as many to test.

    >>> [len(rows) for rows in split_groups(jax.random.key(0), np.repeat(np.arange(40), 3))]
    [108, 6, 6]
    """
    names = np.unique(groups)
    held = max(1, round(held_out_share * len(names)))
    if 2 * held >= len(names):
        raise ValueError(f"holding out {held} of {len(names)} groups twice leaves none to train on")
    names = names[np.asarray(jax.random.permutation(key, len(names)))]
    test, validation, train = np.split(names, [held, 2 * held])
    return Partition(*(np.flatnonzero(np.isin(groups, part)) for part in (train, validation, test)))


def _split_classes(key: jax.Array, labels: np.ndarray, count: Callable[[int], int]) -> Split:
    order = np.asarray(jax.random.permutation(key, len(labels)))
    is_train = np.zeros(len(labels), bool)
    for label in np.unique(labels):
        rows = order[labels[order] == label]
        wanted = count(len(rows))
        if not 0 < wanted < len(rows):
            raise ValueError(
                f"class {label} has {len(rows)} rows: cannot train on {wanted} and test on the rest"
            )
        is_train[rows[:wanted]] = True
    return Split(np.flatnonzero(is_train), np.flatnonzero(~is_train))
