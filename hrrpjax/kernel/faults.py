"""Copies of the training rows, occluded or hit by pulses."""

import functools

import jax
import jax.numpy as jnp
import numpy as np

from hrrpjax import signal
from hrrpjax.data import in_chunks
from hrrpjax.kernel.frame import above_floor


def faulty_copies(key: jax.Array, profiles: np.ndarray, originals: np.ndarray) -> np.ndarray:
    """A copy of each of the rows `originals`. A row's successive copies differ in kind."""
    if not len(originals):
        return profiles[:0]
    numbers = np.arange(len(originals))
    is_occluded = (originals + numbers // len(profiles)) % 2 == 0
    return in_chunks(lambda x: _spoil(key, x, profiles[originals[x]], is_occluded[x]), numbers)


@jax.jit
@functools.partial(jax.vmap, in_axes=(None, 0, 0, 0))
def _spoil(
    key: jax.Array, number: jax.Array, profile: jax.Array, is_occluded: jax.Array
) -> jax.Array:
    """Hide 10 to 40 % of the target, or add pulses 12 to 3 dB under it."""
    strength_key, key = jax.random.split(jax.random.fold_in(key, number))
    profile = signal.align_circular(above_floor(profile))
    strength = jax.random.uniform(strength_key)
    hidden = signal.occlude(key, profile, signal.target_span(profile), 0.1 + 0.3 * strength)
    hidden = jnp.where(hidden.any(), hidden, profile)
    return jnp.where(is_occluded, hidden, signal.pulse_noise(key, profile, 12 - 9 * strength))
