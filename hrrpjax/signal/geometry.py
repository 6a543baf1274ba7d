"""Scale, spacing and extent of a profile, and the distance between aspects."""

from typing import NamedTuple

import numpy as np
from jax.typing import ArrayLike

from hrrpjax.devices.arrays import (
    Array,
    constant,
    correlate,
    namespace,
    portable,
    relu,
    rsqrt,
    stop_gradient,
)

SPAN_BOX_CELLS = 11


class Span(NamedTuple):
    """The cells `first <= cell < stop`."""

    first: Array
    stop: Array

    def mask(self, cells: int) -> Array:
        """Which of a profile's cells `(..., cells)` lie in the span."""
        first, stop = (namespace(*self).asarray(x)[..., None] for x in self)
        return (first <= np.arange(cells)) & (np.arange(cells) < stop)


@portable
def unit_length(x: Array) -> Array:
    """Scale `(..., n)`, real or complex, to unit L2 norm along the last axis.

    Any gain gives the same result. A zero row stays zero, with a finite gradient.

    >>> [round(x, 3) for x in unit_length(np.array([3e-20, 4e-20])).tolist()]
    [0.6, 0.8]
    """
    xp = namespace(x)
    peak = stop_gradient(xp.abs(x).max(-1, keepdims=True))
    x = x / xp.where(peak > 0, peak, 1)
    energy = xp.real(x * x.conj()).sum(-1, keepdims=True)
    return x * rsqrt(xp.where(peak > 0, energy, 1))


@portable
def target_span(profile: ArrayLike) -> Span:
    """Find the cells that the target occupies in each profile of `(..., cells)`.

    The magnitude is smoothed by an 11-cell box, zero padded. The span runs from the first to
    the last cell above half of the smoothed maximum. An all-zero profile gives `(0, 0)`.

    >>> first, stop = target_span(np.repeat([0.0, 1, 0], [20, 20, 24]))
    >>> int(first), int(stop)
    (20, 40)
    """
    xp = namespace(profile)
    magnitude = xp.abs(xp.asarray(profile)) * 1.0
    margin = xp.zeros((*magnitude.shape[:-1], SPAN_BOX_CELLS // 2), magnitude.dtype)
    smooth = correlate(xp.concatenate([margin, magnitude, margin], -1), np.ones(SPAN_BOX_CELLS))
    kept = smooth > smooth.max(-1, keepdims=True) / 2
    return Span(kept.argmax(-1), kept.any(-1) * (kept.shape[-1] - kept[..., ::-1].argmax(-1)))


def resample(profiles: ArrayLike, step: ArrayLike, cells: int) -> Array:
    """Magnitudes `(rows, n)` on `cells` new cells, each `step` old ones wide, about the middle.

    Coarser cells average over the finer ones. Past the old window's ends lies each profile's
    floor, its lower quartile.

    >>> resample(np.array([[1.0, 1, 5, 1]]), 1.0, 6).round(3).tolist()
    [[1.0, 1.0, 1.0, 5.0, 1.0, 1.0]]
    """
    return _resample(profiles, step, np.arange(cells, dtype=float) - cells // 2)


@portable
def _resample(profiles: Array, step: Array, offsets: Array) -> Array:
    """By the three-lobed Lanczos kernel, as in `jax.image`."""
    xp = namespace(offsets)
    profiles = xp.asarray(profiles) * 1.0
    floor, count = xp.quantile(profiles, 0.25, axis=1, keepdims=True), profiles.shape[1]
    places = count // 2 + step * offsets
    gaps = (constant(np.arange(count), places)[:, None] - places) / xp.maximum(step, 1)
    weights = xp.sinc(gaps) * xp.sinc(gaps / 3) * (xp.abs(gaps) < 3)
    is_inside = xp.abs(places - (count - 1) / 2) <= count / 2
    weights = weights * is_inside / xp.where(is_inside, weights.sum(0), 1)
    return relu(floor + (profiles - floor) @ weights)


@portable
def aspect_distance_deg(a_deg: Array, b_deg: Array) -> Array:
    """The angle between two aspects, from 0 to 180.

    >>> float(aspect_distance_deg(359.0, 2.0))
    3.0
    """
    return abs((a_deg - b_deg + 180) % 360 - 180)
