"""Random faults of one magnitude profile `(cells,)`. Batch them with `jax.vmap`."""

import jax
import jax.numpy as jnp
from jax.typing import ArrayLike

from hrrpjax.signal.geometry import Span, unit_length


def random_shift(key: jax.Array, profile: jax.Array, max_cells: int | jax.Array) -> jax.Array:
    """Roll by a whole number of cells, uniform in `[-max_cells, max_cells]`: range-gate jitter."""
    return jnp.roll(profile, jax.random.randint(key, (), -max_cells, max_cells + 1))


def random_gain(key: jax.Array, profile: jax.Array, max_db: float | jax.Array) -> jax.Array:
    """Scale by one gain, uniform in `[-max_db, max_db]`: a fluctuating cross-section."""
    return profile * 10 ** (jax.random.uniform(key, minval=-max_db, maxval=max_db) / 20)


def add_pulses(
    key: jax.Array, profile: jax.Array, span: Span, rate: ArrayLike, amplitude: ArrayLike
) -> jax.Array:
    """Hit each cell of `span` with probability `rate` by a pulse uniform in `[0, amplitude)`."""
    hit_key, height_key = jax.random.split(key)
    hit = span.mask(profile.size) & (jax.random.uniform(hit_key, profile.shape) < rate)
    return profile + hit * amplitude * jax.random.uniform(height_key, profile.shape)


def occlude(key: jax.Array, profile: jax.Array, span: Span, share: ArrayLike) -> jax.Array:
    """Zero one run of cells at a random place inside `span`, `share` of its length."""
    length = jnp.round(share * (span.stop - span.first)).astype(int)
    first = jax.random.randint(key, (), span.first, span.stop - length + 1)
    return jnp.where(Span(first, first + length).mask(profile.size), 0, profile)


def pulse_noise(
    key: jax.Array, profile: jax.Array, snr_db: ArrayLike, rate: ArrayLike = 0.1
) -> jax.Array:
    """Add Gaussian pulses to about `rate` of all cells, their energy `snr_db` under the rest."""
    hit_key, height_key = jax.random.split(key)
    hit = jax.random.uniform(hit_key, profile.shape) < rate
    pulses = unit_length(hit * jax.random.normal(height_key, profile.shape))
    return jnp.abs(profile + pulses * jnp.linalg.norm(profile) * 10 ** (-jnp.asarray(snr_db) / 20))
