"""Whether a profile holds a target at all.

A classifier must choose some class, even for noise. So each kind of empty row gets a logistic
detector of its own, trained against the user's targets under noise.
"""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from hrrpjax.data import in_chunks
from hrrpjax.data.groups import host_generator
from hrrpjax.recognition.noise import speckle, with_noise
from hrrpjax.signal import align, unit_length

_ROWS = 1024  # of targets, and of each empty kind
_SNR_DB = (-3.0, 35.0)
_SURE = 6.0  # the least log odds of a target, for all but the oddest training rows
_ODDEST = 0.01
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


@jax.jit
def presence(detector: Detector, profiles: jax.Array | np.ndarray) -> jax.Array:
    """From 0 for an empty row to 1 for a target, `(rows,)`, of magnitudes `(rows, cells)`."""
    features = _features(detector.outline, profiles)
    odds = jnp.matmul(features, detector.weights, precision="highest") + detector.biases
    return jnp.minimum(jax.nn.sigmoid(-jax.nn.logsumexp(odds, 1)) / _PRESENT, 1)


def fit_detector(key: jax.Array, profiles: np.ndarray, outline: np.ndarray) -> Detector:
    """Tell the magnitudes `(rows, cells)` from noise, from clutter and from a lone spike.

    A kind that the training rows themselves resemble, as a point target does a spike, is not held
    against them.
    """
    from sklearn.linear_model import LogisticRegression  # It takes a second to import.

    key, noise_key = jax.random.split(key)
    draw, shape = host_generator(key), (_ROWS, profiles.shape[1])
    own = profiles[np.resize(draw.permutation(len(profiles)), _ROWS)]
    noisy = with_noise(noise_key, own, draw.uniform(*_SNR_DB, _ROWS), is_varied=True)

    def describe(rows: np.ndarray) -> np.ndarray:
        return in_chunks(lambda x: _features(outline, x), rows.astype(np.float32))

    clean, weights, biases = describe(own), [], []
    targets = np.vstack([clean, describe(noisy)])
    for kind in _EMPTY_KINDS:
        both = np.vstack([targets, describe(kind(draw, shape))]).astype(float)
        mean, unit = both.mean(0), both.std(0) + 1e-3
        is_empty = np.arange(len(both)) >= len(targets)
        fitted = LogisticRegression(C=10.0, solver="newton-cholesky")
        weights.append(fitted.fit((both - mean) / unit, is_empty).coef_[0] / unit)
        bias = fitted.intercept_[0] - mean @ weights[-1]
        biases.append(min(bias, -_SURE - np.quantile(clean @ weights[-1], 1 - _ODDEST)))
    return Detector(outline, np.array(weights, np.float32).T, np.array(biases, np.float32))


def _noise(draw: np.random.Generator, shape: tuple[int, int]) -> np.ndarray:
    kinds = [np.sqrt(np.square(np.abs(speckle(draw, shape, True))).mean(0))] * 3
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


@jax.jit
def _features(outline: jax.Array, profiles: jax.Array) -> jax.Array:
    """How far the middle stands out, how peaked the row is, and how smooth, `(rows, features)`."""
    rows = unit_length(jax.vmap(align)(profiles))
    power, cells = jnp.square(rows), rows.shape[1]
    distances = np.abs(np.arange(cells) - cells // 2)
    peaks = jax.lax.top_k(power, min(cells, 4))[0]
    rest = jnp.minimum(rows, jnp.sqrt(peaks[:, -1:]))  # which a spike cannot sway
    contrasts = [
        jnp.log(x[:, distances <= reach].mean(1) + 0.05 * x.mean(1) + 1e-4)
        - jnp.log(x[:, distances > reach].mean(1) + 0.05 * x.mean(1) + 1e-4)
        for reach in (cells / 16, cells / 8, cells / 4)
        for x in (rows, rest)
    ]
    varying = rows - rows.mean(1, keepdims=True)
    varying *= jax.lax.rsqrt(jnp.square(varying).sum(1, keepdims=True) + 1e-6)
    lags = [(varying * jnp.roll(varying, lag, 1)).sum(1) for lag in (1, 2, 4, 8)]
    likeness = (varying * unit_length(outline - outline.mean())).sum(1)
    levels = [jnp.log(peaks[:, 0]), jnp.square(varying).max(1), peaks[:, 0], peaks.sum(1)]
    fullness = rows.mean(1) * cells**0.5
    return jnp.stack([*contrasts, *lags, likeness, *levels, fullness, jnp.log(fullness)], 1)
