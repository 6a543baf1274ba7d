"""A maximum that is safe to differentiate."""

import jax
import jax.numpy as jnp


def maximum(x: jax.Array, axis: int) -> jax.Array:
    """`x.max(axis)`, taken by index.

    The gradient of `x.max` divides by the number of entries that equal the maximum. XLA may
    compute `x` twice with different rounding, and then that number is zero and the gradient NaN.
    """
    return jnp.take_along_axis(x, x.argmax(axis, keepdims=True), axis).squeeze(axis)
