"""The SPA-IN Conformer of CROF-Net's Table 1. Feature maps are `(cells, batch, channels)`."""

import flax.linen as nn
import jax
import jax.numpy as jnp
from einops import einsum, rearrange

from hrrpjax.fewshot.layers import Conv, InstanceNorm, dense, mean_over_cells
from hrrpjax.fewshot.maximum import maximum

LAYERS = ("stem", "stem_norm", "block1", "block2", "encoder")


class PeakAttention(nn.Module):
    """Channel attention that sees each channel's mean and its strongest peak."""

    reduction: int = 16

    @nn.compact
    def __call__(self, x: jax.Array) -> jax.Array:
        """Gate `(cells, batch, channels)` by `sigmoid(mlp(mean) + mlp(max))`."""
        channels = x.shape[-1]
        pooled = jnp.stack([mean_over_cells(x), maximum(x, 0)])
        hidden = nn.gelu(dense(pooled, max(1, channels // self.reduction), "squeeze"))
        return x * nn.sigmoid(dense(hidden, channels, "excite").sum(0))


class ResidualBlock(nn.Module):
    """Two convolutions with instance norm and peak attention, beside a projected shortcut."""

    features: int
    width: int

    @nn.compact
    def __call__(self, x: jax.Array) -> jax.Array:
        """Map `(cells, batch, channels)` to `(ceil(cells / 2), batch, features)`."""
        y = InstanceNorm(name="norm1")(Conv(self.features, self.width, 2, name="conv1")(x))
        y = InstanceNorm(name="norm2")(Conv(self.features, self.width, 1, name="conv2")(nn.gelu(y)))
        shortcut = InstanceNorm(name="norm3")(Conv(self.features, 1, 2, name="shortcut")(x))
        return nn.gelu(PeakAttention(name="attention")(y) + shortcut)


class Encoder(nn.Module):
    """A pre-norm Transformer encoder layer with no positional encoding, and a mean over range."""

    heads: int
    feed_forward: int

    @nn.compact
    def __call__(self, x: jax.Array) -> jax.Array:
        """Map `(cells, batch, channels)` to `(batch, channels)`."""
        channels = x.shape[-1]
        qkv = jnp.split(dense(nn.LayerNorm(name="norm1")(x), 3 * channels, "qkv"), 3, -1)
        q, k, v = (rearrange(part, "l b (h d) -> b h l d", h=self.heads) for part in qkv)
        weights = nn.softmax(einsum(q, k, "b h i d, b h j d -> b h i j") / q.shape[-1] ** 0.5)
        x = x + dense(rearrange(weights @ v, "b h l d -> l b (h d)"), channels, "merge")
        hidden = nn.gelu(dense(nn.LayerNorm(name="norm2")(x), self.feed_forward, "expand"))
        # The last layer is linear, so the mean may come before it.
        return mean_over_cells(x) + dense(mean_over_cells(hidden), channels, "contract")


class Conformer(nn.Module):
    """A stem, two residual blocks, a Transformer encoder and a mean over range.

    Attributes:
        channels: after the stem and after each block. Table 1 fixes these.
        stem_width: the stem's kernel size, odd.
        block_width: the blocks' kernel size, odd.
        heads: attention heads.
        feed_forward: the encoder's hidden width.
    """

    channels: tuple[int, int, int] = (64, 128, 256)
    stem_width: int = 127
    block_width: int = 3
    heads: int = 4
    feed_forward: int = 256

    def __post_init__(self) -> None:
        """Refuse sizes that do not give the shapes of Table 1."""
        if len(self.channels) != 3 or min(*self.channels, self.heads, self.feed_forward) < 1:
            raise ValueError("give three channel counts, and make every size positive")
        if any(width < 1 or width % 2 == 0 for width in (self.stem_width, self.block_width)):
            raise ValueError("stem_width and block_width must be positive and odd")
        if self.channels[-1] % self.heads:
            raise ValueError(f"{self.heads} heads do not divide {self.channels[-1]} channels")
        super().__post_init__()

    @nn.compact
    def __call__(self, profiles: jax.Array) -> jax.Array:
        """Map unit-length profiles `(batch, cells)` to features `(batch, channels[-1])`."""
        x = Conv(self.channels[0], self.stem_width, 2, name="stem")(profiles.T[..., None])
        x = nn.gelu(InstanceNorm(name="stem_norm")(x))
        x = ResidualBlock(self.channels[1], self.block_width, name="block1")(x)
        x = ResidualBlock(self.channels[2], self.block_width, name="block2")(x)
        return Encoder(self.heads, self.feed_forward, name="encoder")(x)
