"""Whether profiles of unstated scale or spacing can be taken to be like the training set's.

Being unlike the training rows proves nothing, since noise and unknown targets are too. The proof
is that another reading makes most of the rows as like them as they are like one another. Rows are
compared by features that no gain or shift changes, and by their distance to the nearest two
training rows. The limits were chosen on MSTAR's tuning sector and on simulated targets.
"""

import dataclasses
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hrrpjax.data import ProfileSet
from hrrpjax.data.groups import squared_distances
from hrrpjax.recognition.preprocessing import Window, to_window

_MOST_ROWS, _MOST_TRAINING_ROWS = 96, 1024
_LEAST_TRAINING_ROWS, _LEAST_CELLS = 10, 16
_FAR, _NEAR = 1.25, 1.2  # times the training rows' own median distance
_PROOF = 2.0  # the log of how much nearer the rows come, times the root of the number of looks
_SHARE = 0.8  # of the rows that the other reading must bring nearer
_SPACINGS = (1.25, 1.5, 2.0, 3.0, 0.8, 0.67, 0.5, 0.33)  # times the model's


class Metric(NamedTuple):
    """Distances between features, in units of the training rows' median distance.

    Attributes:
        whitening: `(features, features)`.
        points: the whitened features `(rows, features)` of some training rows.
        gaps: `(rows,)`, each one's distance to its nearest others.
    """

    whitening: np.ndarray
    points: np.ndarray
    gaps: np.ndarray

    def distances(self, features: np.ndarray) -> np.ndarray:
        """Less where training rows lie sparsely, so that a rare class is not taken for a fault."""
        between = np.sqrt(squared_distances(features @ self.whitening, self.points))
        nearest = np.argpartition(between, 1)[:, :2]
        sparsity = np.maximum(self.gaps[nearest].mean(1), 1)
        return np.take_along_axis(between, nearest, 1).mean(1) / np.sqrt(sparsity)


def describe_training(profiles: np.ndarray) -> tuple[Metric, ...]:
    """What `check_assumptions` keeps of magnitudes `(rows, cells)`: nothing, if they are few."""
    if len(profiles) < _LEAST_TRAINING_ROWS or profiles.shape[1] < _LEAST_CELLS:
        return ()
    rows = profiles[_spread(len(profiles), _MOST_TRAINING_ROWS)].astype(float)
    return _metric(_outline(rows)), _metric(_texture(rows))


def check_assumptions(data: ProfileSet, typical: tuple[Metric, ...], window: Window) -> None:
    """Refuse `data` if a scale or a spacing that it does not state is plainly another.

    Args:
        data: the profiles to be labelled.
        typical: what `describe_training` gave.
        window: the model's cells.
    """
    if not typical or ((data.scale or np.iscomplexobj(data.profiles)) and data.range_spacing_m):
        return
    data = data.take(_spread(len(data), _MOST_ROWS))
    as_read, others = to_window(data, window).astype(float), dict[str, np.ndarray]()
    for features, metric in zip((_outline, _texture), typical, strict=True):
        if (far := np.median(own := metric.distances(features(as_read)))) < _FAR:
            continue
        others = others or {how: rows.astype(float) for how, rows in _readings(data, window)}
        distances = {how: metric.distances(features(rows)) for how, rows in others.items()}
        for how in sorted(distances, key=lambda how: np.median(distances[how])):
            near, looks = (
                np.median(distances[how]),
                _looks(features(others[how]) @ metric.whitening),
            )
            is_better = near < min(max(_NEAR, far**0.3), far / _FAR)
            is_enough = far > near * np.exp(_PROOF / np.sqrt(looks))
            if is_better and is_enough and np.mean(distances[how] < own) >= _SHARE:
                raise ValueError(f"its profiles are unlike the training set's, but like them {how}")


def _spread(count: int, most: int) -> np.ndarray:
    return np.linspace(0, count - 1, min(count, most)).astype(int)


def _readings(data: ProfileSet, window: Window) -> Iterator[tuple[str, np.ndarray]]:
    """The rows in `window` by each other reading of what `data` does not state, with advice."""
    if data.scale is None and np.isrealobj(data.profiles):
        values = data.profiles.astype(float)
        peaks = values.max(1, keepdims=True)
        undone = 10 ** ((values - peaks) / 20)
        scales = {
            "if they are power": np.sqrt(values),
            "if they are in dB": undone,
            "if they are in dB above a floor": undone - 0.99 * undone.min(1, keepdims=True),
            "once squared": np.square(values / peaks),
            "once in dB": np.log(np.maximum(values, 1)) + np.finfo(np.float32).tiny,
        }
        for how, profiles in scales.items():
            other = dataclasses.replace(data, profiles=profiles)
            yield f"{how}: give their `scale`", to_window(other, window)
    if data.range_spacing_m is None:
        model_m = window.range_spacing_m or 1.0
        for ratio in _SPACINGS:
            how = f"at about {ratio * model_m:.2g} m a cell, and not {model_m:.3g} m: give their"
            if window.range_spacing_m is None:
                how = f"with cells about {ratio} times as long: fit and predict with each set's"
            other = dataclasses.replace(data, range_spacing_m=ratio * model_m)
            yield f"{how} `range_spacing_m`", to_window(other, Window(window.cells, model_m))


def _outline(rows: np.ndarray) -> np.ndarray:
    """How the sorted levels of `(rows, cells)` fall, and how their autocorrelation does."""
    cells, levels = rows.shape[1], -np.sort(-rows, 1)
    peak = np.sqrt(np.square(levels[:, : max(2, cells // 32)]).mean(1, keepdims=True))
    target = np.maximum(rows - np.quantile(rows, 0.25, 1, keepdims=True), 0) / peak
    correlation = np.fft.irfft(np.square(np.abs(np.fft.rfft(target))))
    correlation /= correlation[:, :1] + np.finfo(float).tiny
    return np.c_[levels[:, _steps(0.75 * cells, 12)] / peak, correlation[:, _steps(cells / 3, 12)]]


def _texture(rows: np.ndarray) -> np.ndarray:
    """The outline, and the log of the power in bands of the spectrum, which shows finer cells."""
    power = np.square(np.abs(np.fft.rfft(rows / np.linalg.norm(rows, axis=1, keepdims=True))))
    bands = np.add.reduceat(power, _steps(power.shape[1], 10)[:-1], 1)
    return np.c_[_outline(rows), 0.15 * np.log(bands + 1e-6)]


def _steps(last: float, count: int) -> np.ndarray:
    return np.unique(np.geomspace(1, last, count).astype(int))


def _metric(features: np.ndarray) -> Metric:
    variances, axes = np.linalg.eigh(np.cov(features.T))
    whitening = axes / np.sqrt(np.abs(variances) + 0.002 * variances.max() + 1e-12)
    points = features @ whitening
    nearest = np.sort(squared_distances(points, points), 1)[:, 1:3]
    unit = np.median(gaps := np.sqrt(nearest).mean(1) + 1e-12)
    return Metric(whitening / unit, points / unit, gaps / unit)


def _looks(points: np.ndarray) -> int:
    """How many points are no near copies of earlier ones, as the pulses of a burst are."""
    is_near = np.tril(np.sqrt(squared_distances(points, points)) < 1, -1)
    return int((~is_near.any(1)).sum())
