"""Where a target lies in its range window, and moving it to the middle.

`align` is what every recogniser gets. The others move a profile by whole cells, and so lose
nothing of it.
"""

import jax
import jax.numpy as jnp
import numpy as np
from jax.typing import ArrayLike

from hrrpjax.devices.arrays import Array, constant, namespace, portable, relu, roll, take
from hrrpjax.signal.geometry import unit_length

_SURROUNDINGS = 0.08  # of the window, from MSTAR's tuning sector and simulated vehicles and ships


@portable
def align(profile: Array) -> Array:
    """Centre the target of a magnitude profile to a fraction of a cell.

    Its `target_centre` goes to `cells // 2`. Every circular shift and gain of a profile gives the
    same result, but for that gain.

    Args:
        profile: magnitudes `(..., cells)`, with the target anywhere.

    Returns:
        Magnitudes `(..., cells)`, read between the cells by `interpolate`.

    >>> align(jnp.array([1.0, 1, 0, 0, 0, 0])).round(3).tolist()
    [0.0, 0.0, 0.5, 1.125, 0.5, 0.0]
    """
    profile = align_circular(profile)
    cells = profile.shape[-1]
    centre = target_centre(unit_length(above_floor(profile)), _SURROUNDINGS * cells)
    return relu(
        interpolate(profile, centre[..., None] + constant(np.arange(cells) - cells // 2, centre))
    )


@portable
def centring_shift(profile: Array) -> Array:
    """By how many whole cells to roll each of `(..., cells)`, to come nearest to `align`.

    >>> int(centring_shift(jnp.array([0.0, 1, 0, 0, 0, 0])))
    2
    """
    peak, cells = profile.argmax(-1), profile.shape[-1]  # From there, so that rounding falls alike.
    centre = target_centre(unit_length(above_floor(roll(profile, -peak))), _SURROUNDINGS * cells)
    return cells // 2 - peak - _whole(centre)


@portable
def align_circular(profile: Array) -> Array:
    """Roll each of `(..., cells)` by whole cells, its circular mean of power to `cells // 2`.

    Every circular shift of a profile gives the same result, across the window's edge too. An even
    floor of noise does not pull on this mean, as it does on the centroid.

    >>> align_circular(jnp.array([2.0, 1, 0, 0, 0, 1])).tolist()
    [0.0, 0.0, 1.0, 2.0, 1.0, 0.0]
    """
    # From the peak, so that rounding falls alike wherever the target began.
    profile = namespace(profile).asarray(profile)
    profile = roll(profile, -abs(profile).argmax(-1))
    mean = _circular_mean(abs(unit_length(profile)) ** 2)
    return roll(profile, profile.shape[-1] // 2 - _whole(mean))


def align_centroid(profile: ArrayLike) -> jax.Array:
    """Roll one profile `(cells,)` by whole cells, its centroid of power to `cells // 2`.

    MSTAR's target view is defined so, and the simulator follows it. The target must not straddle
    the window's edge.
    """
    profile = jnp.asarray(profile)
    centroid = (jnp.abs(unit_length(profile)) ** 2 * jnp.arange(profile.size)).sum()
    return jnp.roll(profile, profile.size // 2 - jnp.round(centroid).astype(int))


def target_centre(profile: Array, surroundings: float) -> Array:
    """The circular mean of the magnitudes `(..., cells)`, as a cell number with a fraction.

    One glint moves it less than it moves the centroid of power. Each cell counts by the squared
    brightness around it, under a Gaussian whose deviation is `surroundings` cells, so stray pulses
    far from the target do not move it either.

    >>> round(float(target_centre(jnp.array([1.0, 1, 5, 5, 1, 1, 1, 1]), 1.6)), 3)
    2.5
    """
    xp, cells = namespace(profile), profile.shape[-1]
    bell = np.exp(-np.square(2 * np.pi * np.fft.rfftfreq(cells) * surroundings) / 2)
    around = xp.fft.irfft(xp.fft.rfft(profile) * constant(bell, profile), cells)
    return _circular_mean(profile * xp.square(around))


def interpolate(values: Array, places: Array) -> Array:
    """Read circular `values` `(..., cells)` at fractional `places`, along the Catmull-Rom spline.

    The places' first axes are the values' own, and any others may follow.
    """
    xp, cells = namespace(values, places), values.shape[-1]
    below = xp.floor(flat := places.reshape(*values.shape[:-1], -1))
    t, cell = flat - below, below.astype(np.int32) % cells
    around = values.take(np.arange(-1, cells + 2) % cells, -1)
    a, b, c, d = (take(around, cell + k) for k in range(4))
    found = b + t / 2 * (c - a + t * (2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a)))
    return found.reshape(places.shape)


def above_floor(profiles: ArrayLike) -> Array:
    """Take from each of `(..., cells)` its least value, but for a trace, so a flat one remains."""
    profiles = namespace(profiles).asarray(profiles)
    return profiles - 0.999 * profiles.min(-1, keepdims=True)


def _circular_mean(weights: Array) -> Array:
    cells = weights.shape[-1]
    angles = 2 * np.pi * np.arange(cells) / cells
    sine, cosine = ((weights * constant(f(angles), weights)).sum(-1) for f in (np.sin, np.cos))
    return namespace(weights).arctan2(sine, cosine) * cells / (2 * np.pi)


def _whole(cells: Array) -> Array:
    """A symmetric target's mean is a half cell, which must not round by the gain's last bit."""
    return namespace(cells).floor(cells + 0.49).astype(np.int32)
