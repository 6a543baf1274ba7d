"""The two halves of a 1-D U-Net, from which all three networks are made.

Feature maps are `(rows, positions, channels)`. Each level has half the positions of the one above.
"""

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
    """A convolution of width 3, as one matrix product, which a CPU runs fast inside a loop too."""

    channels: int
    starts_at_zero: bool = False

    @nn.compact
    def __call__(self, x: jax.Array) -> jax.Array:
        """Zero padded, so the positions stay."""
        padded = jnp.pad(x, ((0, 0), (1, 1), (0, 0)))
        taps = jnp.concatenate([padded[:, :-2], x, padded[:, 2:]], -1)
        init = nn.initializers.zeros if self.starts_at_zero else nn.initializers.lecun_normal()
        return nn.Dense(self.channels, kernel_init=init)(taps)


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
    """The way down."""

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
    """The way up."""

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
