"""The baselines' networks. Each maps unit-length profiles `(rows, cells)` to `(rows, features)`.

Batch norm uses the batch's statistics while `batch_stats` is mutable, and else the stored ones.
"""

import flax.linen as nn
import jax
import jax.numpy as jnp
from einops import rearrange


class ConvNorm(nn.Module):
    """A convolution and batch norm, or else a norm over each row's cells and channels."""

    features: int
    width: int
    stride: int = 1
    has_batch_norm: bool = True

    @nn.compact
    def __call__(self, x: jax.Array) -> jax.Array:
        """Map `(rows, cells, channels)` to `(rows, ceil(cells / stride), features)`."""
        x = nn.Conv(self.features, (self.width,), self.stride, use_bias=False)(x)
        if not self.has_batch_norm:
            return nn.LayerNorm(reduction_axes=(1, 2))(x)
        return nn.BatchNorm(not self.is_mutable_collection("batch_stats"), momentum=0.95)(x)


class Cnn(nn.Module):
    """Convolutions that each halve the cells, then a dense layer on all that is left of them.

    With `is_pooled`, the dense layer sees only each channel's mean over range.
    """

    channels: tuple[int, ...] = (32, 64, 64)
    stem_width: int = 63
    is_pooled: bool = False
    has_batch_norm: bool = True

    @nn.compact
    def __call__(self, profiles: jax.Array) -> jax.Array:
        """128 features for each row."""
        x = profiles[..., None]
        for index, features in enumerate(self.channels):
            x = nn.relu(
                ConvNorm(features, 5 if index else self.stem_width, 2, self.has_batch_norm)(x)
            )
        return nn.relu(nn.Dense(128)(_summary(x, self.is_pooled)))


class ResNet(nn.Module):
    """A stem and basic blocks, after "Deep Residual Learning for Image Recognition"."""

    channels: tuple[int, ...] = (32, 48, 64, 96)
    stem_width: int = 15
    is_pooled: bool = True

    @nn.compact
    def __call__(self, profiles: jax.Array) -> jax.Array:
        """The last block's channels: their means over range, or with no pooling all their cells."""
        x = nn.relu(ConvNorm(self.channels[0], self.stem_width, 2)(profiles[..., None]))
        for features in self.channels[1:]:
            change = ConvNorm(features, 3)(nn.relu(ConvNorm(features, 3, 2)(x)))
            x = nn.relu(change + ConvNorm(features, 1)(x[:, ::2]))
        return _summary(x, self.is_pooled)


class Vit(nn.Module):
    """A Transformer on runs of `patch` cells, after "An Image is Worth 16x16 Words"."""

    patch: int = 16
    features: int = 64
    layers: int = 3
    heads: int = 4

    @nn.compact
    def __call__(self, profiles: jax.Array) -> jax.Array:
        """The features of the class token."""
        cells = profiles.shape[1]
        # Half a patch of padding keeps a centred target from being cut in its middle.
        padding = (self.patch // 2, -(cells + self.patch // 2) % self.patch)
        x = jnp.pad(profiles * cells**0.5, ((0, 0), padding))
        x = nn.Dense(self.features)(rearrange(x, "b (n p) -> b n p", p=self.patch))
        x = jnp.pad(x, ((0, 0), (1, 0), (0, 0)))
        x += self.param("places", nn.initializers.normal(0.5), x.shape[1:])
        for _ in range(self.layers):
            x += nn.MultiHeadAttention(self.heads)(nn.LayerNorm()(x))
            hidden = nn.gelu(nn.Dense(2 * self.features)(nn.LayerNorm()(x)))
            x += nn.Dense(self.features)(hidden)
        return nn.LayerNorm()(x[:, 0])


class Softmax(nn.Module):
    """A linear head on any such network."""

    network: nn.Module
    classes: int

    @nn.compact
    def __call__(self, profiles: jax.Array) -> tuple[jax.Array, jax.Array]:
        """Logits `(rows, classes)`, and the features that they come from."""
        features = self.network(profiles)
        return nn.Dense(self.classes, kernel_init=nn.initializers.zeros)(features), features


def _summary(x: jax.Array, is_pooled: bool) -> jax.Array:
    return x.mean(1) if is_pooled else x.reshape(len(x), -1)
