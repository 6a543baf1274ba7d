"""The layers that CROF-Net's backbone is made of, on feature maps `(cells, batch, channels)`.

With the cells first, a convolution's taps are contiguous, and a mean over cells is a sum of whole
planes. A CPU is faster at both than with the batch first.
"""

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np

_EPSILON = 1e-5


class Conv(nn.Module):
    """A zero-padded convolution as one matrix product, with no bias, which a norm would remove.

    The norm removes its scale too, so the initial scale only sets how fast training turns it.
    Three times the usual one keeps the paper's learning rate from being too fast.
    """

    features: int
    width: int
    stride: int

    @nn.compact
    def __call__(self, x: jax.Array) -> jax.Array:
        """Map `(cells, batch, channels)` to `(ceil(cells / stride), batch, features)`."""
        (cells, batch, channels), half = x.shape, self.width // 2
        init = nn.initializers.variance_scaling(3.0**2, "fan_in", "normal")
        kernel = self.param("kernel", init, (self.width, channels, self.features))
        x = jnp.pad(x, ((half, half), (0, 0), (0, 0)))
        if channels == 1:  # the stem, whose many taps are quicker to gather than to join
            taps = x[np.arange(0, cells, self.stride)[:, None] + np.arange(self.width), :, 0].mT
        else:
            shifted = [
                jax.lax.slice_in_dim(x, k, k + cells, self.stride) for k in range(self.width)
            ]
            taps = jnp.concatenate(shifted, -1)
        y = taps.reshape(-1, self.width * channels) @ kernel.reshape(-1, self.features)
        return y.reshape(-1, batch, self.features)


class InstanceNorm(nn.Module):
    """Standardises each channel of each row over its cells, then scales it and adds an offset."""

    @nn.compact
    def __call__(self, x: jax.Array) -> jax.Array:
        """Keep the shape and the dtype. The statistics are in 32 bits at least."""
        scale = self.param("scale", nn.initializers.ones, x.shape[-1:])
        offset = self.param("offset", nn.initializers.zeros, x.shape[-1:])
        wide = jnp.promote_types(x.dtype, jnp.float32)
        return _normalise(*(a.astype(wide) for a in (x, scale, offset))).astype(x.dtype)


@jax.custom_vjp
def _normalise(x: jax.Array, scale: jax.Array, offset: jax.Array) -> jax.Array:
    return _forward(x, scale, offset)[0]


def _forward(x: jax.Array, scale: jax.Array, offset: jax.Array) -> tuple[jax.Array, tuple]:
    centred = x - mean_over_cells(x)
    gain = jax.lax.rsqrt(mean_over_cells(jnp.square(centred)) + _EPSILON)
    return centred * (gain * scale) + offset, (centred, gain, scale)


def _backward(kept: tuple, given: jax.Array) -> tuple[jax.Array, jax.Array, jax.Array]:
    """Two means over cells serve all three gradients."""
    centred, gain, scale = kept
    level, slope = mean_over_cells(given), mean_over_cells(given * centred) * gain
    of_x = (given - level - centred * (gain * slope)) * (gain * scale)
    return of_x, len(given) * slope.sum(0), len(given) * level.sum(0)


_normalise.defvjp(_forward, _backward)


def mean_over_cells(x: jax.Array) -> jax.Array:
    """`x.mean(0)`, as a product: on a CPU, a reduction materialises the broadcasts that feed it."""
    weights = jnp.full(len(x), 1 / len(x), x.dtype)
    return jnp.matmul(weights, x.reshape(len(x), -1), precision="highest").reshape(x.shape[1:])


def dense(x: jax.Array, features: int, name: str) -> jax.Array:
    """A dense layer on `x` flattened to a matrix, which spares the gradient its transposes."""
    y = nn.Dense(features, name=name)(x.reshape(-1, x.shape[-1]))
    return y.reshape(*x.shape[:-1], features)
