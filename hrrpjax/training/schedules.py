"""What changes smoothly over a run: the learning rate, and the average of the weights."""

import jax
import jax.numpy as jnp
import optax

from hrrpjax.training.checkpoints import PyTree

WARMUP_SHARE = 0.1


def warmup_cosine(peak: float, steps: int) -> optax.Schedule:
    """A linear rise and a cosine fall. Unlike optax's own, it takes a traced number of steps.

    >>> [round(float(warmup_cosine(2.0, 1000)(step)), 2) for step in (0, 100, 550, 999)]
    [0.01, 2.0, 1.0, 0.0]
    """

    def rate(step: jax.Array) -> jax.Array:
        share = (step + 0.5) / steps
        decayed = jnp.maximum(share - WARMUP_SHARE, 0) / (1 - WARMUP_SHARE)
        return peak * jnp.minimum(share / WARMUP_SHARE, (1 + jnp.cos(jnp.pi * decayed)) / 2)

    return rate


def moving_average(average: PyTree, params: PyTree, decay: float, step: jax.Array) -> PyTree:
    """The next average. It forgets faster early on, so a short run keeps nothing of its start."""
    return optax.incremental_update(params, average, 1 - jnp.minimum(decay, step / (step + 10)))
