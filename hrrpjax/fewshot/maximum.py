"""A maximum that is safe to differentiate."""

import functools

import jax
import jax.numpy as jnp


@functools.partial(jax.custom_jvp, nondiff_argnums=(1,))
def maximum(x: jax.Array, axis: int) -> jax.Array:
    """`x.max(axis)`, whose derivative is taken by index.

    The gradient of `x.max` divides by the number of entries that equal the maximum. XLA may
    compute `x` twice with different rounding, and then that number is zero and the gradient NaN.
    """
    return x.max(axis)


@maximum.defjvp
def _by_index(axis: int, primals: tuple[jax.Array], tangents: tuple[jax.Array]) -> tuple:
    index = primals[0].argmax(axis, keepdims=True)
    return tuple(jnp.take_along_axis(x, index, axis).squeeze(axis) for x in (*primals, *tangents))
