"""The two halves of a 1-D U-Net, from which all three networks are made.

Feature maps are `(rows, positions, channels)`. Each level has half the positions of the one above.
"""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from einops import rearrange


class Size(NamedTuple):
    """The size of a network.

    Attributes:
        channels: of each level, from the finest.
        blocks: residual blocks in a level.
        embedding: the width of the conditions' embedding.
        patch: cells to a position at the finest level. More is faster and coarser.
    """

    channels: tuple[int, ...] = (16, 32, 48, 64)
    blocks: int = 3
    embedding: int = 128
    patch: int = 1

    @property
    def stride(self) -> int:
        """Cells to a position at the coarsest level."""
        return self.patch << (len(self.channels) - 1)

    def coarsest(self, cells: int) -> tuple[int, int]:
        """The positions and channels of the coarsest level."""
        return -(-cells // self.stride), self.channels[-1]


class Conv(nn.Module):
    """A zero-padded convolution of width 3, whose gradient a CPU runs fast inside a loop too."""

    channels: int
    starts_at_zero: bool = False

    @nn.compact
    def __call__(self, x: jax.Array) -> jax.Array:
        """The positions stay. The weights are those of a dense layer on three positions."""
        init = nn.initializers.zeros if self.starts_at_zero else nn.initializers.lecun_normal()
        return _Taps(self.channels, init, name="Dense_0")(x)


class _Taps(nn.Module):
    channels: int
    kernel_init: nn.initializers.Initializer

    @nn.compact
    def __call__(self, x: jax.Array) -> jax.Array:
        kernel = self.param("kernel", self.kernel_init, (3 * x.shape[-1], self.channels))
        bias = self.param("bias", nn.initializers.zeros, (self.channels,))
        x, kernel, bias = nn.dtypes.promote_dtype(x, kernel, bias)
        return convolve(x, kernel.reshape(3, -1, self.channels)) + bias


@jax.custom_jvp
def convolve(x: jax.Array, kernel: jax.Array) -> jax.Array:
    """Feature maps under a kernel `(taps, in, out)` of odd width, with zeros at both ends."""
    layout = "NWC", "WIO", "NWC"
    return jax.lax.conv_general_dilated(x, kernel, (1,), "SAME", dimension_numbers=layout)


@convolve.defjvp
def _convolve_tangent(inputs: tuple, tangents: tuple) -> tuple:
    """The transpose of `_convolve_back`, so that reverse mode transposes it into that again."""
    y = convolve(*inputs)
    return y, *jax.linear_transpose(functools.partial(_convolve_back, inputs), y)(tangents)


def _convolve_back(inputs: tuple[jax.Array, jax.Array], given: jax.Array) -> tuple[jax.Array, ...]:
    """Both gradients, from one table of taps. In a loop, XLA's own are ten times slower."""
    (x, kernel), width = inputs, len(inputs[1])
    padded = jnp.pad(given, ((0, 0), (width // 2, width // 2), (0, 0)))
    taps = _flat(jnp.concatenate([padded[:, k : k + x.shape[1]] for k in range(width)[::-1]], -1))
    of_x = taps @ rearrange(kernel, "k i o -> (k o) i")
    return of_x.reshape(x.shape), rearrange(_flat(x).T @ taps, "i (k o) -> k i o", k=width)


def _flat(x: jax.Array) -> jax.Array:
    return x.reshape(-1, x.shape[-1])


class ResBlock(nn.Module):
    """Two convolutions, with the conditions' embedding added between them."""

    @nn.compact
    def __call__(self, x: jax.Array, embedding: jax.Array) -> jax.Array:
        """It starts as the identity, which is what lets the networks do without normalisation."""
        channels = x.shape[-1]
        h = Conv(channels)(nn.silu(x)) + nn.Dense(channels)(embedding)[:, None]
        return x + Conv(channels, starts_at_zero=True)(nn.silu(h))


class Embedding(nn.Module):
    """Two linear layers."""

    width: int

    @nn.compact
    def __call__(self, features: jax.Array) -> jax.Array:
        """`(rows, features)` to `(rows, width)`."""
        hidden = nn.silu(nn.Dense(self.width)(features))
        return nn.silu(nn.Dense(self.width)(hidden))


class Encoder(nn.Module):
    """The contracting half of a U-Net: residual blocks at each level, and a halving between."""

    size: Size

    @nn.compact
    def __call__(self, profiles: jax.Array, embedding: jax.Array) -> list[jax.Array]:
        """The feature maps of each level, for `(rows, cells)` padded to a whole stride."""
        x = jnp.pad(profiles, ((0, 0), (0, -profiles.shape[1] % self.size.stride)))[..., None]
        levels: list[jax.Array] = []
        for channels in self.size.channels:
            x = rearrange(x, "r (p k) c -> r p (k c)", k=2 if levels else self.size.patch)
            x = nn.Dense(channels)(x) if levels else Conv(channels)(x)
            for _ in range(self.size.blocks):
                x = ResBlock()(x, embedding)
            levels.append(x)
        return levels


class Decoder(nn.Module):
    """The expanding half of a U-Net, which is also the GAN's generator when it has no skips."""

    size: Size
    cells: int

    @nn.compact
    def __call__(
        self, x: jax.Array, embedding: jax.Array, skips: Sequence[jax.Array] = ()
    ) -> jax.Array:
        """From the coarsest level to `(rows, cells)`, joining `skips` at the finer ones."""
        # A convolution is the same at every range, so this is what tells it where the target ends.
        layout = nn.Dense(x.shape[1] * x.shape[2])(embedding)
        x = x + layout.reshape(x.shape)
        for level, channels in reversed(list(enumerate(self.size.channels))):
            if level < len(self.size.channels) - 1:
                x = rearrange(nn.Dense(2 * channels)(x), "r p (k c) -> r (p k) c", k=2)
                x = x + nn.Dense(channels)(skips[level]) if skips else x
            for _ in range(self.size.blocks):
                x = ResBlock()(x, embedding)
        x = Conv(self.size.patch, starts_at_zero=True)(x)
        return x.reshape(len(x), -1)[:, : self.cells]
