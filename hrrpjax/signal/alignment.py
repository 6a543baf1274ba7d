"""Where a target lies in its range window, and moving it to the middle.

`align` is what every recogniser gets. The others move a profile by whole cells, and so lose
nothing of it.
"""

import jax
import jax.numpy as jnp
import numpy as np
from jax.typing import ArrayLike

from hrrpjax.signal.geometry import unit_length

_SURROUNDINGS = 0.08  # of the window, from MSTAR's tuning sector and simulated vehicles and ships


def align(profile: ArrayLike) -> jax.Array:
    """Centre the target of one magnitude profile to a fraction of a cell.

    Its `target_centre` goes to `cells // 2`. Every circular shift and gain of a profile gives the
    same result, but for that gain.

    Args:
        profile: magnitudes `(cells,)`, with the target anywhere.

    Returns:
        Magnitudes `(cells,)`, read between the cells by `interpolate`.

    >>> align(jnp.array([1.0, 1, 0, 0, 0, 0])).round(3).tolist()
    [0.0, 0.0, 0.5, 1.125, 0.5, 0.0]
    """
    profile = align_circular(profile)
    cells = profile.size
    centre = target_centre(unit_length(above_floor(profile)), _SURROUNDINGS * cells)
    return jax.nn.relu(interpolate(profile, centre + (np.arange(cells) - cells // 2)))


def centring_shift(profile: ArrayLike) -> jax.Array:
    """By how many whole cells to roll one profile `(cells,)`, to come nearest to `align`.

    >>> int(centring_shift(jnp.array([0.0, 1, 0, 0, 0, 0])))
    2
    """
    profile = jnp.asarray(profile, float)
    peak, cells = profile.argmax(), profile.size  # From there, so that rounding falls alike.
    lifted = unit_length(above_floor(jnp.roll(profile, -peak)))
    centre = target_centre(lifted, _SURROUNDINGS * cells)
    return cells // 2 - peak - jnp.floor(centre + 0.49).astype(int)


def align_circular(profile: ArrayLike) -> jax.Array:
    """Roll one profile `(cells,)` by whole cells, its circular mean of power to `cells // 2`.

    Every circular shift of a profile gives the same result, across the window's edge too. An even
    floor of noise does not pull on this mean, as it does on the centroid.

    >>> align_circular(jnp.array([2.0, 1, 0, 0, 0, 1])).tolist()
    [0.0, 0.0, 1.0, 2.0, 1.0, 0.0]
    """
    # From the peak, so that rounding falls alike wherever the target began.
    profile = jnp.roll(jnp.asarray(profile), -jnp.abs(profile).argmax())
    mean = _circular_mean(jnp.abs(unit_length(profile)) ** 2)
    # A symmetric target's mean is a half cell, which must not round by the gain's last bit.
    return jnp.roll(profile, profile.size // 2 - jnp.floor(mean + 0.49).astype(int))


def align_centroid(profile: ArrayLike) -> jax.Array:
    """Roll one profile `(cells,)` by whole cells, its centroid of power to `cells // 2`.

    MSTAR's target view is defined so, and the simulator follows it. The target must not straddle
    the window's edge.
    """
    profile = jnp.asarray(profile)
    centroid = (jnp.abs(unit_length(profile)) ** 2 * jnp.arange(profile.size)).sum()
    return jnp.roll(profile, profile.size // 2 - jnp.round(centroid).astype(int))


def target_centre(profile: jax.Array, surroundings: float) -> jax.Array:
    """The circular mean of the magnitudes `(cells,)`, as a cell number with a fraction.

    One glint moves it less than it moves the centroid of power. Each cell counts by the squared
    brightness around it, under a Gaussian whose deviation is `surroundings` cells, so stray pulses
    far from the target do not move it either.

    >>> round(float(target_centre(jnp.array([1.0, 1, 5, 5, 1, 1, 1, 1]), 1.6)), 3)
    2.5
    """
    bell = np.exp(-np.square(2 * np.pi * np.fft.rfftfreq(profile.size) * surroundings) / 2)
    around = jnp.fft.irfft(jnp.fft.rfft(profile) * bell, profile.size)
    return _circular_mean(profile * jnp.square(around))


def interpolate(values: jax.Array, places: jax.Array) -> jax.Array:
    """Read circular `values` `(cells,)` at fractional `places`, along the Catmull-Rom spline."""
    below = jnp.floor(places)
    t = places - below
    a, b, c, d = (values[(below.astype(int) + k) % values.size] for k in (-1, 0, 1, 2))
    return b + t / 2 * (c - a + t * (2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a)))


def above_floor(profiles: ArrayLike) -> jax.Array:
    """Take from each of `(..., cells)` its least value, but for a trace, so a flat one remains."""
    profiles = jnp.asarray(profiles)
    return profiles - 0.999 * profiles.min(-1, keepdims=True)


def _circular_mean(weights: jax.Array) -> jax.Array:
    angles = 2 * np.pi * np.arange(weights.size) / weights.size
    mean = jnp.arctan2((weights * np.sin(angles)).sum(), (weights * np.cos(angles)).sum())
    return mean * weights.size / (2 * np.pi)
