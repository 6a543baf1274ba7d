"""The SPA-IN Conformer of CROF-Net's Table 1. Channels are last: `(batch, cells, channels)`."""

import flax.linen as nn
import jax
import jax.numpy as jnp
from einops import einsum, rearrange

from hrrpjax.fewshot.maximum import maximum

LAYERS = ("stem", "stem_norm", "block1", "block2", "encoder")


def instance_norm(x: jax.Array, epsilon: float = 1e-5) -> jax.Array:
    """Standardise each channel of each row of `(batch, cells, channels)` over its cells."""
    centred = x - _mean_over_cells(x)
    return centred * jax.lax.rsqrt(_mean_over_cells(jnp.square(centred)) + epsilon)


def _mean_over_cells(x: jax.Array) -> jax.Array:
    # As a product: on a CPU, a reduction over the middle axis materialises its broadcasts.
    weights = jnp.full(x.shape[1], 1 / x.shape[1], x.dtype)
    return jnp.einsum("l,blc->bc", weights, x, precision="highest")[:, None]


def _conv(x: jax.Array, features: int, width: int, stride: int, name: str) -> jax.Array:
    """A zero-padded convolution, with no bias since instance norm would remove it.

    The norm removes its scale too, so the initial scale only sets how fast training turns it.
    Three times the usual one keeps the paper's learning rate from being too fast.
    """
    init = nn.initializers.variance_scaling(3.0**2, "fan_in", "normal")
    return nn.Conv(
        features, (width,), stride, width // 2, use_bias=False, kernel_init=init, name=name
    )(x)


def _dense(x: jax.Array, features: int, name: str) -> jax.Array:
    """A dense layer on `x` flattened to a matrix, which spares the gradient its transposes."""
    y = nn.Dense(features, name=name)(x.reshape(-1, x.shape[-1]))
    return y.reshape(*x.shape[:-1], features)


class InstanceNorm(nn.Module):
    """`instance_norm` with a learnt scale and offset per channel."""

    @nn.compact
    def __call__(self, x: jax.Array) -> jax.Array:
        """Map `(batch, cells, channels)` to the same shape."""
        scale = self.param("scale", nn.initializers.ones, x.shape[-1:])
        offset = self.param("offset", nn.initializers.zeros, x.shape[-1:])
        return instance_norm(x) * scale + offset


class PeakAttention(nn.Module):
    """Channel attention that sees each channel's mean and its strongest peak."""

    reduction: int = 16

    @nn.compact
    def __call__(self, x: jax.Array) -> jax.Array:
        """Gate `(batch, cells, channels)` by `sigmoid(mlp(mean) + mlp(max))`."""
        channels = x.shape[-1]
        pooled = jnp.stack([_mean_over_cells(x)[:, 0], maximum(x, 1)])
        hidden = nn.gelu(_dense(pooled, max(1, channels // self.reduction), "squeeze"))
        return x * nn.sigmoid(_dense(hidden, channels, "excite").sum(0))[:, None]


class ResidualBlock(nn.Module):
    """Two convolutions with instance norm and peak attention, beside a projected shortcut."""

    features: int
    width: int

    @nn.compact
    def __call__(self, x: jax.Array) -> jax.Array:
        """Map `(batch, cells, channels)` to `(batch, ceil(cells / 2), features)`."""
        y = InstanceNorm(name="norm1")(_conv(x, self.features, self.width, 2, "conv1"))
        y = InstanceNorm(name="norm2")(_conv(nn.gelu(y), self.features, self.width, 1, "conv2"))
        shortcut = _conv(x[:, ::2], self.features, 1, 1, "shortcut")
        return nn.gelu(PeakAttention(name="attention")(y) + InstanceNorm(name="norm3")(shortcut))


class Encoder(nn.Module):
    """One pre-norm Transformer encoder layer, with no positional encoding."""

    heads: int
    feed_forward: int

    @nn.compact
    def __call__(self, x: jax.Array) -> jax.Array:
        """Map `(batch, cells, channels)` to the same shape."""
        channels = x.shape[-1]
        qkv = _dense(nn.LayerNorm(name="norm1")(x), 3 * channels, "qkv")
        q, k, v = rearrange(qkv, "b l (n h d) -> n b h l d", n=3, h=self.heads)
        weights = nn.softmax(einsum(q, k, "b h i d, b h j d -> b h i j") / q.shape[-1] ** 0.5)
        x = x + _dense(rearrange(weights @ v, "b h l d -> b l (h d)"), channels, "merge")
        hidden = nn.gelu(_dense(nn.LayerNorm(name="norm2")(x), self.feed_forward, "expand"))
        return x + _dense(hidden, channels, "contract")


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
        x = _conv(profiles[..., None], self.channels[0], self.stem_width, 2, "stem")
        x = nn.gelu(InstanceNorm(name="stem_norm")(x))
        x = ResidualBlock(self.channels[1], self.block_width, name="block1")(x)
        x = ResidualBlock(self.channels[2], self.block_width, name="block2")(x)
        return Encoder(self.heads, self.feed_forward, name="encoder")(x).mean(1)
