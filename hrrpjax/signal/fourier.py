"""FFTs along the last axis that are safe to run side by side.

On a CPU, jaxlib 0.11 shares the rows of a large FFT out over its threads, and waits for them on one
of those threads. As many such FFTs at once as there are cores then wait for ever. These take the
rows in blocks that are too small to be shared out.
"""

from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax.typing import ArrayLike

from hrrpjax.data import is_on_cpu

_MOST_VALUES = 32767


def fft(x: ArrayLike, n: int | None = None) -> jax.Array:
    """As `jax.numpy.fft.fft`."""
    return _in_blocks(jnp.fft.fft, jnp.asarray(x), n)


def ifft(x: ArrayLike, n: int | None = None) -> jax.Array:
    """As `jax.numpy.fft.ifft`."""
    return _in_blocks(jnp.fft.ifft, jnp.asarray(x), n)


def rfft(x: ArrayLike) -> jax.Array:
    """As `jax.numpy.fft.rfft`."""
    return _in_blocks(jnp.fft.rfft, jnp.asarray(x), None)


def irfft(x: ArrayLike, n: int | None = None) -> jax.Array:
    """As `jax.numpy.fft.irfft`."""
    return _in_blocks(jnp.fft.irfft, jnp.asarray(x), n or 2 * jnp.shape(x)[-1] - 2)


def _in_blocks(transform: Callable[..., jax.Array], x: jax.Array, n: int | None) -> jax.Array:
    most = max(1, _MOST_VALUES // max(n or 1, x.shape[-1]))
    if x.size <= most * x.shape[-1] or not is_on_cpu():
        return transform(x, n)
    rows = _map_rows(transform, x.reshape(-1, x.shape[-1]), n, most)
    return jnp.reshape(rows, (*x.shape[:-1], -1))


@jax.jit(static_argnums=(0, 2, 3))
def _map_rows(
    transform: Callable[..., jax.Array], x: jax.Array, n: int | None, most: int
) -> jax.Array:
    return jnp.asarray(jax.lax.map(lambda row: transform(row, n), x, batch_size=most))
