"""Telling a row that repeats another from one that is merely of the same class."""

from typing import NamedTuple

import numpy as np

from hrrpjax.data.groups import nearest, signature

_SIZE = 32
_REPEAT = 0.3  # of the squared distance between independent neighbours
_DERIVED, _COPIED = 0.75, 0.3  # likewise, for simulated rows in the median, and one by one
_MOST_ROWS = 1024


class Sketches(NamedTuple):
    """What is kept of the training rows' `signature`s, which have no phase.

    Attributes:
        projection: `(frequencies, 32)`, random, which roughly keeps distances.
        rows: `(rows, 32)`, their projections.
        radius: the squared distance under which one signature repeats another.
    """

    projection: np.ndarray
    rows: np.ndarray
    radius: float

    def repeats(self, profiles: np.ndarray) -> np.ndarray:
        """Whether each of some prepared rows `(rows, cells)` repeats a training row."""
        return nearest(signature(profiles) @ self.projection, self.rows).distances < self.radius / 2


def sketch(profiles: np.ndarray, groups: np.ndarray) -> Sketches:
    """Of prepared rows `(rows, cells)`, given their `find_groups`."""
    points, some = signature(profiles), slice(None, None, -(-len(profiles) // _MOST_ROWS))
    size = points.shape[1]
    axes, _ = np.linalg.qr(np.random.default_rng(0).normal(size=(size, min(size, _SIZE))))
    projection = (axes * np.sqrt(size / axes.shape[1])).astype(np.float32)
    gaps = nearest(points[some], points, (groups[some], groups)).distances
    return Sketches(projection, points @ projection, _REPEAT * float(np.median(gaps)) + 1e-5)


def find_originals(simulated: np.ndarray, measured: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The measured row `(rows,)` from which each simulated one seems to be made, or -1.

    A generator that was trained on the measured rows hands them back, changed a little. Its rows
    then lie nearer to them than they lie to one another.
    """
    found = nearest(signature(simulated), measured := signature(measured))
    rows, owners = np.unique(found.rows, return_inverse=True)
    gaps = nearest(measured[rows], measured, (groups[rows], groups)).distances[owners]
    ratios = found.distances / (gaps + 1e-12)
    return np.where((ratios < _COPIED) | (np.median(ratios) < _DERIVED), found.rows, -1)
