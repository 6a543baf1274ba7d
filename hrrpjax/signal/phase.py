"""Phases counted in cycles, fast and exact in 32 bits."""

import jax
import jax.numpy as jnp
from jax.typing import ArrayLike


def sine(cycles: jax.Array) -> jax.Array:
    """`sin(2 pi cycles)` to 1e-7, by a series that a CPU vectorises, as it does not `jnp.sin`."""
    half_cycles = jnp.round(2 * cycles)
    angle = jnp.pi * (2 * cycles - half_cycles)
    series = jnp.ones_like(angle)
    for order in (11, 9, 7, 5, 3):
        series = 1 - series * jnp.square(angle) * (1 / (order * (order - 1)))
    is_odd = half_cycles - 2 * jnp.floor(half_cycles / 2)
    return (1 - 2 * is_odd) * angle * series


def phasor(cycles: jax.Array) -> jax.Array:
    """`exp(2j pi cycles)`."""
    return jax.lax.complex(sine(cycles + 0.25), sine(cycles))


def ramp(frequencies: ArrayLike, steps: ArrayLike) -> jax.Array:
    """`frequencies * steps` less whole cycles, without the rounding error of the long product.

    Frequencies are in cycles per step and at most 1 in size. Steps are whole, up to 8,192.

    >>> round(float(ramp(0.25, 4001)), 6)
    0.25
    """
    coarse = jnp.round(jnp.multiply(frequencies, 2048)) / 2048
    turns = coarse * steps  # exact, since each factor has few digits
    return turns - jnp.round(turns) + (frequencies - coarse) * steps
