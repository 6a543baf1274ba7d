"""Looking at a profile through a frame that follows its target to a fraction of a cell."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.typing import ArrayLike
from scipy import ndimage

from hrrpjax.signal import unit_length


class Frame(NamedTuple):
    """How many samples are taken, and their `step` and the deviation of their `blur`, in cells."""

    width: int
    step: float
    blur: float


def centre_of(profile: jax.Array, frame: Frame) -> jax.Array:
    """The circular mean of the magnitudes `(cells,)`, as a cell number with a fraction.

    One glint moves it less than it moves the centroid of power. Cells count by how bright their
    wider surroundings are, so that stray pulses far from the target do not move it either.

    >>> round(float(centre_of(jnp.array([1.0, 1, 5, 5, 1, 1, 1, 1]), Frame(8, 1.0, 0.5))), 3)
    2.5
    """
    cells = profile.size
    angles = 2 * np.pi * np.arange(cells) / cells
    bell = np.exp(-np.square(angles[: cells // 2 + 1] * frame.width * frame.step / 5) / 2)
    weights = profile * jnp.square(jnp.fft.irfft(jnp.fft.rfft(profile) * bell, cells))
    mean = jnp.arctan2((weights * np.sin(angles)).sum(), (weights * np.cos(angles)).sum())
    return mean * cells / (2 * np.pi)


def samples(width: int) -> np.ndarray:
    """The offsets of `width` samples from their centre."""
    return np.arange(width) - width // 2


def look(values: jax.Array, centre: jax.Array, offsets: ArrayLike) -> jax.Array:
    """Circular `values` `(cells,)` at `centre + offsets` `(..., width)`, at unit length.

    Between cells it follows the Catmull-Rom spline.
    """
    places = centre + offsets
    below = jnp.floor(places)
    t = places - below
    a, b, c, d = (values[(below.astype(int) + k) % values.size] for k in (-1, 0, 1, 2))
    cubic = b + t / 2 * (c - a + t * (2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a)))
    return unit_length(cubic)


def blur(profile: jax.Array, deviation: float) -> jax.Array:
    """Smooth circular `(cells,)` by a Gaussian whose `deviation` is in cells."""
    reach = int(np.ceil(2.5 * deviation))
    bell = np.exp(-np.square(np.arange(-reach, reach + 1) / deviation) / 2)
    around = profile[
        (np.arange(profile.size)[:, None] + np.arange(-reach, reach + 1)) % profile.size
    ]
    return (around * (bell / bell.sum())).sum(1)


def above_floor(profiles: ArrayLike) -> jax.Array:
    """Take away each profile's least value, but for a trace, so that a flat one remains."""
    profiles = jnp.asarray(profiles)
    return profiles - 0.999 * profiles.min(-1, keepdims=True)


def calm(profile: jax.Array, frame: Frame) -> jax.Array:
    """Damp lone spikes on an empty background, which are seldom the target's."""
    profile = unit_length(above_floor(profile))
    around = jnp.stack([jnp.roll(profile, round(k * frame.step)) for k in range(-2, 3)])
    level = blur(jnp.sort(around, 0)[2], frame.step) + 1e-3
    return unit_length(profile * level / (level + 0.06 * level.max()))


def fit_frame(profiles: np.ndarray, coarseness: float = 1.0) -> Frame:
    """A frame for these centred targets `(rows, cells)`, scaled to their extent.

    So a target spans about as many samples on any radar, and detail that is finer than that, which
    is mostly speckle, is blurred. A `coarseness` of 2 takes half as many.
    """
    cells = profiles.shape[1]
    envelope = np.quantile(profiles / profiles.max(1, keepdims=True), 0.9, axis=0)
    envelope = ndimage.gaussian_filter1d(envelope, cells / 128, mode="wrap")
    floor = np.quantile(envelope, 0.15)
    lit = np.flatnonzero(envelope >= floor + 0.12 * (envelope.max() - floor))
    extent = max(8, 2 * int(np.abs(lit - cells // 2).max()))
    step = max(1.0, coarseness * extent / 48)
    width = min(8 * int(np.ceil(1.35 * extent / step / 8)), int(cells / step))
    return Frame(width, step, coarseness * extent / 60)
