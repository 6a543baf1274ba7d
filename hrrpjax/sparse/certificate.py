"""A proof of how far a sum of atoms is from the optimum.

The dual of the atomic norm is the peak over all frequencies of `|sum_l q_l exp(-2j pi f l)|`. Any
`q` whose peak is at most 1 gives a lower bound on the objective. A grid would miss the peak and
flatter the gap, so the peak is bounded from above between the grid's points.
"""

import math
from typing import NamedTuple

import jax
import jax.numpy as jnp

from hrrpjax.signal import fourier


class Periodogram(NamedTuple):
    """A residual's correlation with the atoms of a fine grid `(points,)`.

    Attributes:
        spectrum: the complex correlation at each point.
        ceiling: no frequency within half a step of the point has a greater squared modulus.
        offset: where near the point that modulus is greatest, in steps.
        is_peak: whether the point stands above both its neighbours.
    """

    spectrum: jax.Array
    ceiling: jax.Array
    offset: jax.Array
    is_peak: jax.Array

    @property
    def dual_norm(self) -> jax.Array:
        """An upper bound on the modulus at any frequency."""
        return jnp.sqrt(self.ceiling.max())


def periodogram(residual: jax.Array, tolerance: float) -> Periodogram:
    """Survey `residual` `(L,)`, so finely that the bound wastes under a tenth of `tolerance`.

    Of several pulses `(pulses, L)` it adds the powers, and keeps the first pulse's `spectrum`.
    """
    samples = residual.shape[-1]
    points = 2 ** math.ceil(math.log2(8 * samples))
    while _remainder(samples, points) > tolerance / 5:
        points *= 2
    spectrum = fourier.fft(residual, points)
    power = jnp.square(spectrum.real) + jnp.square(spectrum.imag)
    if residual.ndim == 2:
        spectrum, power = spectrum[0], power.sum(0)
    ring = jnp.concatenate([power[-2:], power, power[:2]])
    far_left, left, middle, right, far_right = (ring[i : i + points] for i in range(5))

    # The quartic through five points, in steps from the middle one.
    odd, far_odd = right - left, far_right - far_left
    even, far_even = right + left - 2 * middle, far_right + far_left - 2 * middle
    c1, c2 = (8 * odd - far_odd) * (1 / 12), (16 * even - far_even) * (1 / 24)
    c3, c4 = (far_odd - 2 * odd) * (1 / 12), (far_even - 4 * even) * (1 / 24)
    # Within half a step it lies under the parabola that touches it at `t`, near its top, and has
    # its greatest curvature.
    t = jnp.clip(c1 / jnp.maximum(-2 * c2, 1e-30), -0.5, 0.5)
    value = middle + t * (c1 + t * (c2 + t * (c3 + t * c4)))
    slope = c1 + t * (2 * c2 + t * (3 * c3 + t * 4 * c4))
    bend = 2 * c2 + 3 * jnp.abs(c3) + 3 * jnp.maximum(c4, 0)
    step = jnp.clip(slope / jnp.maximum(-bend, 1e-30), -0.5 - t, 0.5 - t)
    top = value + slope * step + jnp.where(bend < 0, bend * step * step, bend) / 2
    ceiling = jnp.maximum(top, 0) * (1 / (1 - _remainder(samples, points)))
    return Periodogram(spectrum, ceiling, t, (middle > left) & (middle >= right))


def _remainder(samples: int, points: int) -> float:
    """The quartic's greatest error, as a share of the peak power.

    The power less half its peak is a trigonometric polynomial of degree `samples - 1`, so
    Bernstein's inequality bounds the fifth derivative in Lagrange's remainder.
    """
    return (2 * math.pi * (samples - 1) / points) ** 5 * (0.5 * 0.75 * 3.75) / 120 / 2


def duality_gap(
    y: jax.Array, tau: jax.Array, fit: jax.Array, norm: jax.Array, dual: jax.Array
) -> jax.Array:
    """`(primal - dual) / primal`, arranged so that no large terms cancel.

    Args:
        y: the samples `(..., L)`, with 0 for missing ones, as in `fit` and `dual`.
        tau: the weight. At 0 the objective is the atomic norm, and the misfit is charged at its
            length, which is at least the atomic norm of what would complete the fit.
        fit: the sum of the atoms.
        norm: the sum of their moduli.
        dual: any vector of dual norm at most 1.
    """
    misfit = y - fit
    is_exact = tau == 0
    cost = jnp.where(is_exact, jnp.sqrt(energy(misfit)), energy(misfit) / (2 * tau))
    excess = jnp.where(
        is_exact, cost - _inner(dual, misfit), energy(misfit - tau * dual) / (2 * tau)
    )
    primal = cost + norm
    return jnp.where(primal == 0, 0, jnp.maximum(excess + norm - _inner(dual, fit), 0) / primal)


def energy(x: jax.Array) -> jax.Array:
    """The squared length of a real or complex array."""
    return _inner(x, x)


def _inner(a: jax.Array, b: jax.Array) -> jax.Array:
    return (a.real * b.real + a.imag * b.imag).sum()
