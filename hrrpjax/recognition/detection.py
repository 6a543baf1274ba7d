"""Whether a profile holds a target at all.

A classifier must choose some class, even for noise. So each kind of empty row gets a logistic
detector of its own, trained against the user's targets under noise.
"""

from collections.abc import Callable
from typing import NamedTuple

import jax
import numpy as np

from hrrpjax.data.groups import host_generator, split_key
from hrrpjax.devices import in_batches
from hrrpjax.devices.arrays import Array, constant, largest, logsumexp, namespace, portable, rsqrt
from hrrpjax.recognition.noise import receive, with_noise
from hrrpjax.recognition.preprocessing import LIGHT_ROWS
from hrrpjax.signal import align, unit_length

_ROWS = 1024  # of targets, and of each empty kind
_SNR_DB = (-3.0, 35.0)
_SURE = 6.0  # the least log odds of a target, for all but the oddest training rows
_ODDEST = 0.01
_PENALTY, _MOST_STEPS = 0.1, 50
_PRESENT = 0.5  # From this probability on, the calibration under noise has all the doubt in it.


class Detector(NamedTuple):
    """For each kind of empty row, its log odds against a target, as a linear function.

    Attributes:
        outline: `(cells,)`, the training targets' mean profile.
        weights: `(features, kinds)`.
        biases: `(kinds,)`.
    """

    outline: np.ndarray
    weights: np.ndarray
    biases: np.ndarray


@portable
def presence(detector: Detector, profiles: Array) -> Array:
    """From 0 for an empty row to 1 for a target, `(rows,)`, of magnitudes `(rows, cells)`."""
    xp, odds = namespace(profiles), _features(detector.outline, profiles) @ detector.weights
    return xp.minimum(xp.exp(-xp.logaddexp(0, logsumexp(odds + detector.biases))) / _PRESENT, 1)


def fit_detector(key: jax.Array, profiles: np.ndarray, outline: np.ndarray) -> Detector:
    """Tell the magnitudes `(rows, cells)` from noise, from clutter and from a lone spike.

    A kind that the training rows themselves resemble, as a point target does a spike, is not held
    against them.
    """
    key, noise_key = split_key(key, 2)
    draw, shape = host_generator(key), (_ROWS, profiles.shape[1])
    own = profiles[np.resize(draw.permutation(len(profiles)), _ROWS)]
    noisy = with_noise(noise_key, own, draw.uniform(*_SNR_DB, _ROWS), is_varied=True)

    def describe(rows: np.ndarray) -> np.ndarray:
        return in_batches(lambda x: _features(outline, x), rows, LIGHT_ROWS)

    clean, weights, biases = describe(own), [], []
    targets = np.vstack([clean, describe(noisy)])
    for kind in _EMPTY_KINDS:
        both = np.vstack([targets, describe(kind(draw, shape))]).astype(float)
        mean, unit = both.mean(0), both.std(0) + 1e-3
        is_empty = np.arange(len(both)) >= len(targets)
        fitted = logistic_regression((both - mean) / unit, is_empty, _PENALTY)
        weights.append(fitted[:-1] / unit)
        bias = fitted[-1] - mean @ weights[-1]
        biases.append(min(bias, -_SURE - np.quantile(clean @ weights[-1], 1 - _ODDEST)))
    return Detector(outline, np.array(weights, np.float32).T, np.array(biases, np.float32))


def logistic_regression(features: np.ndarray, is_true: np.ndarray, penalty: float) -> np.ndarray:
    """The weights and then the bias, by Newton's method. scikit-learn is slow to import."""
    rows, signs = np.c_[features, np.ones(len(features))], 2 * is_true - 1
    ridge, weights = np.r_[np.full(features.shape[1], penalty), 1e-9], np.zeros(rows.shape[1])

    def loss(weights: np.ndarray) -> float:
        return np.logaddexp(0, -signs * (rows @ weights)).sum() + ridge @ np.square(weights) / 2

    for _ in range(_MOST_STEPS):
        shares = (1 + np.tanh(rows @ weights / 2)) / 2
        slope = (shares - is_true) @ rows + ridge * weights
        step = np.linalg.solve((rows.T * (shares * (1 - shares))) @ rows + np.diag(ridge), slope)
        if slope @ step < 1e-6:
            break
        while loss(weights - step) > loss(weights):
            step /= 2
        weights = weights - step
    return weights


def _noise(draw: np.random.Generator, shape: tuple[int, int]) -> np.ndarray:
    kinds = [receive(draw, np.zeros(shape), np.ones(shape[0]), True)] * 3
    kinds += [np.abs(draw.normal(size=shape)), draw.random(shape), 9 + draw.random(shape)]
    return np.choose(draw.integers(len(kinds), size=(shape[0], 1)), kinds)


def _clutter(draw: np.random.Generator, shape: tuple[int, int]) -> np.ndarray:
    """K-distributed, from spiky to nearly Rayleigh."""
    texture = draw.gamma(10 ** draw.uniform(-0.2, 1, (shape[0], 1)), size=shape)
    return _noise(draw, shape) * np.sqrt(texture)


def _spike(draw: np.random.Generator, shape: tuple[int, int]) -> np.ndarray:
    """One cell, or a little more, over a floor from 15 dB under it to none."""
    offsets = np.arange(shape[1]) - shape[1] // 2 + draw.uniform(-0.5, 0.5, (shape[0], 1))
    bell = np.exp(-np.square(offsets / draw.uniform(0.1, 0.8, (shape[0], 1))))
    floors = 10 ** draw.uniform(-4, -0.75, (shape[0], 1)) * _noise(draw, shape).clip(max=3)
    return bell / bell.max(1, keepdims=True) + floors


_EMPTY_KINDS: tuple[Callable[..., np.ndarray], ...] = (_noise, _clutter, _spike)


@portable
def _features(outline: Array, profiles: Array) -> Array:
    """How far the middle stands out, how peaked the row is, and how smooth, `(rows, features)`."""
    xp, rows = namespace(profiles), unit_length(align(profiles))
    cells, peaks = rows.shape[1], largest(xp.square(rows), 4)
    is_near = np.abs(np.arange(cells) - cells // 2)[:, None] <= cells / np.array([16, 8, 4])
    near, far = (constant(x / x.sum(0) + 0.05 / cells, rows) for x in (is_near, ~is_near))
    both = xp.stack([rows, xp.minimum(rows, xp.sqrt(peaks[:, -1:]))], 1)  # A spike sways only one.
    contrasts = (xp.log(both @ near + 1e-4) - xp.log(both @ far + 1e-4)).swapaxes(1, 2)
    varying = rows - rows.mean(1, keepdims=True)
    varying *= rsqrt(xp.square(varying).sum(1, keepdims=True) + 1e-6)
    lags = [(varying * xp.roll(varying, lag, 1)).sum(1) for lag in (1, 2, 4, 8)]
    likeness = (varying * unit_length(outline - outline.mean())).sum(1)
    levels = [xp.log(peaks[:, 0]), xp.square(varying).max(1), peaks[:, 0], peaks.sum(1)]
    fullness = rows.mean(1) * cells**0.5
    others = xp.stack([*lags, likeness, *levels, fullness, xp.log(fullness)], 1)
    return xp.concatenate([contrasts.reshape(len(rows), -1), others], 1)
