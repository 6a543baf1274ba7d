"""Rows that are not independent, and folds that never part them. These run on the host.

Successive pulses are near-copies. A row that is held out while its copies are trained on looks far
easier than a new target is, so every held-out score would flatter.
"""

from typing import Any, NamedTuple

import jax
import numpy as np
import scipy

from hrrpjax.data.profile_set import ProfileSet

_MOST_COPIES = 256
_ROWS_AT_ONCE = 4096
# Jumps in squared distance, from a row's copies to its other neighbours: one that proves them, and
# one that will do if most rows have it, or have the last at one rank.
_SURE_JUMP, _LEAST_JUMP, _USUAL_JUMP, _REGULAR_JUMP = 8.0, 1.3, 3.0, 1.55
_FARTHEST, _USUAL_GAP = 0.8, 0.3  # of the squared distance to another class
_MOST_RIVALS = 4096


class Closest(NamedTuple):
    """For each row, the nearest of some others, and the squared distance to it."""

    rows: np.ndarray
    distances: np.ndarray


def signature(profiles: Any) -> Any:
    """What near-copies share, even if noise has moved their centres apart.

    It is the root of the magnitude spectrum of `(..., cells)`, at unit length, in NumPy or JAX.
    """
    xp = profiles.__array_namespace__()
    spectrum = xp.abs(xp.fft.rfft(profiles)) + 1e-4
    return xp.sqrt(spectrum / spectrum.sum(-1, keepdims=True))


def find_groups(data: ProfileSet, least_marked: int = 3) -> np.ndarray:
    """A number `(rows,)` that rows share if they are of one track, burst or file, or near-copies.

    Near-copies need no mark. They show as a jump in a row's sorted distances to its class.

    Args:
        data: labelled magnitudes of unit length.
        least_marked: the tracks, bursts or files of a class, under which they are ignored, since
            holding one out would leave too little to train on.

    >>> rows = np.repeat(np.random.default_rng(0).random((6, 64)), 2, axis=0)
    >>> find_groups(ProfileSet(rows, np.arange(12) // 6, ("a", "b"))).tolist()
    [0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5]
    """
    labels, _ = data.labelled()
    links, blocks = [np.zeros((2, 0), int)], []
    for label in np.unique(labels):
        rows = np.flatnonzero(labels == label)
        for marks in (x[rows] for x in (data.track, data.burst, data.source) if x is not None):
            _, firsts, owners = np.unique(marks, return_index=True, return_inverse=True)
            links += [np.stack([rows, rows[firsts[owners]]])] * (len(firsts) >= least_marked)
        blocks += np.array_split(rows, -(-len(rows) // _ROWS_AT_ONCE)) * (len(rows) > 3)
    points, some = signature(data.profiles), slice(None, None, -(-len(data) // _MOST_RIVALS))
    rivals = nearest(points, points[some], (labels, labels[some])).distances
    links += [rows[_near_copies(points[rows], rivals[rows])] for rows in blocks]
    pairs = np.hstack(links)
    graph = scipy.sparse.csr_array((np.ones(pairs.shape[1]), tuple(pairs)), (len(data), len(data)))
    return scipy.sparse.csgraph.connected_components(graph, directed=False)[1]


def _near_copies(profiles: np.ndarray, rivals: np.ndarray) -> np.ndarray:
    """The pairs `(2, pairs)` among rows of one class. `rivals` are their distances to another."""
    distances, count = squared_distances(profiles, profiles), min(_MOST_COPIES, len(profiles) // 2)
    # Under this, one copy's being nearer than another is no jump.
    negligible = 0.03 * np.minimum(rivals, np.median(distances, 1))[:, None] + 1e-6
    np.fill_diagonal(distances, np.inf)
    order = np.argpartition(distances, count)[:, :count]
    order = np.take_along_axis(order, np.take_along_axis(distances, order, 1).argsort(), 1)
    ranked = np.take_along_axis(distances, order, 1)
    jumps = (ranked[:, 1:] + negligible) / (ranked[:, :-1] + negligible)
    is_usual = np.median(ranked[:, 0] / (rivals + 1e-6)) < _USUAL_GAP and (
        np.median(jumps, 0).max() > _REGULAR_JUMP or np.median(jumps.max(1)) > _USUAL_JUMP
    )
    least = max(_LEAST_JUMP, np.median(jumps.max(1)) ** 0.3) if is_usual else _SURE_JUMP
    jumps *= ranked[:, :-1] < _FARTHEST * rivals[:, None]
    has_copies = jumps.max(1, keepdims=True) > least
    rows, ranks = np.nonzero(has_copies & (np.arange(count) <= jumps.argmax(1)[:, None]))
    pairs = np.stack([rows, order[rows, ranks]])
    is_mutual = np.isin(pairs[0] * len(order) + pairs[1], pairs[1] * len(order) + pairs[0])
    return pairs[:, is_mutual | (is_usual & (jumps.max(1)[rows] > _REGULAR_JUMP))]


def nearest(
    rows: np.ndarray, others: np.ndarray, groups: tuple[np.ndarray, np.ndarray] | None = None
) -> Closest:
    """The nearest of `others` to each of `rows`. With the `groups` of both, of another group."""
    size, found = max(1, _ROWS_AT_ONCE**2 // len(others)), []
    for first in range(0, len(rows), size):
        distances = squared_distances(rows[first : first + size], others)
        if groups is not None:
            distances[groups[0][first : first + size, None] == groups[1]] = np.inf
        found.append((distances.argmin(1), distances.min(1)))
    return Closest(*map(np.concatenate, zip(*found, strict=True)))


def squared_distances(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Between each row of `a` and each of `b`."""
    return np.maximum(np.square(a).sum(1)[:, None] + np.square(b).sum(1) - 2 * a @ b.T, 0)


def assign_folds(key: jax.Array, labels: np.ndarray, groups: np.ndarray, folds: int) -> np.ndarray:
    """A fold `(rows,)` for each row, from 0. A group stays whole, and a class is spread evenly.

    >>> labels = np.repeat([0, 1], 4)
    >>> np.bincount(assign_folds(jax.random.key(0), labels, np.arange(8) // 2, 2)).tolist()
    [4, 4]
    """
    _, firsts, owners = np.unique(groups, return_index=True, return_inverse=True)
    order = host_generator(key).permutation(len(firsts))
    return (np.argsort(order[np.argsort(labels[firsts][order], kind="stable")]) % folds)[owners]


def in_turns(labels: np.ndarray, order: np.ndarray) -> np.ndarray:
    """The rows `order`, rearranged so that the classes take turns and the first rows hold them all.

    >>> in_turns(np.array([1, 1, 1, 0, 0]), np.arange(5)).tolist()
    [3, 0, 4, 1, 2]
    """
    order = order[np.argsort(labels[order], kind="stable")]
    turns = np.arange(len(order)) - np.searchsorted(labels[order], labels[order])
    return order[np.argsort(turns, kind="stable")]


def draw_rows(key: jax.Array, rows: int, count: int) -> np.ndarray:
    """`count` of the numbers under `rows`, at random. None recurs until all have been taken.

    >>> sorted(draw_rows(jax.random.key(0), 3, 6).tolist())
    [0, 0, 1, 1, 2, 2]
    """
    return np.resize(host_generator(key).permutation(rows), count)


def split_key(key: jax.Array, count: int) -> list[jax.Array]:
    """The keys of `jax.random.split`, which would compile anew for each `count`."""
    return [jax.random.fold_in(key, number) for number in range(count)]


def host_generator(key: jax.Array) -> np.random.Generator:
    """NumPy's generator from a key, for draws whose shapes would each need a compilation."""
    return np.random.default_rng(np.asarray(jax.random.key_data(key)))
