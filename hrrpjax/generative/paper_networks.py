"""The three networks as the paper's authors built them, with PyTorch's initial weights.

They differ from ours in most details, which the manual lists. Feature maps are
`(rows, positions, channels)`.
"""

import functools
from collections.abc import Sequence

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np

from hrrpjax.generative.conditions import SIZES, Conditions, Encoding
from hrrpjax.generative.layers import Size, convolve

GROUPS = 8

# The discriminator only ever runs in training, so its batch norm needs no running statistics.
_batch_norm = functools.partial(nn.LayerNorm, epsilon=1e-5, reduction_axes=(0, 1))


def paper_scalars(encoding: Encoding, conditions: Conditions) -> jax.Array:
    """The conditions in use, `(rows, 0 to 3)`: aspect in radians, and sizes over the largest."""
    scalars = {name: getattr(conditions, name) / getattr(encoding, name)[1] for name in SIZES}
    scalars["aspect_deg"] = jnp.radians(conditions.aspect_deg % 360)
    columns = [scalars[name] for name in encoding.used]
    return jnp.reshape(jnp.array(columns), (len(columns), len(conditions.labels))).T


class _Layer(nn.Module):
    """A zero-padded convolution, or with one tap a dense layer, drawn within 1 / sqrt(fan-in)."""

    channels: int
    taps: int = 1
    stride: int = 1

    @nn.compact
    def __call__(self, x: jax.Array) -> jax.Array:
        bound = (self.taps * x.shape[-1]) ** -0.5
        init = functools.partial(jax.random.uniform, minval=-bound, maxval=bound)
        kernel = self.param("kernel", init, (self.taps, x.shape[-1], self.channels))
        bias = self.param("bias", init, (self.channels,))
        if self.taps == 1:
            return x @ kernel[0] + bias
        return convolve(x, kernel)[:, :: self.stride] + bias


class _GroupNorm(nn.Module):
    """Flax's group norm, but summed over positions first, which trains 1.5 times as fast."""

    @nn.compact
    def __call__(self, x: jax.Array) -> jax.Array:
        def group_mean(x: jax.Array) -> jax.Array:
            means = x.mean(1).reshape(len(x), GROUPS, -1).mean(-1)
            return jnp.repeat(means, x.shape[-1] // GROUPS, -1)[:, None]

        mean = group_mean(x)
        scale = self.param("scale", nn.initializers.ones, x.shape[-1:])
        scale *= jax.lax.rsqrt(nn.relu(group_mean(x * x) - mean * mean) + 1e-5)
        return x * scale + (self.param("bias", nn.initializers.zeros, x.shape[-1:]) - mean * scale)


class _Embedding(nn.Module):
    """Sinusoids of each scalar, a linear layer, a gain that starts at 0, and layer norm."""

    size: Size
    longest_period: float

    @nn.compact
    def __call__(self, scalars: jax.Array) -> jax.Array:
        rates = self.longest_period ** -np.linspace(0, 1, self.size.channels[0] // 2, False)
        angles = scalars[..., None] * rates.astype(scalars.dtype)
        waves = jnp.concatenate([jnp.cos(angles), jnp.sin(angles)], -1).reshape(len(scalars), -1)
        gain = self.param("gain", nn.initializers.zeros, ())
        return nn.LayerNorm(epsilon=1e-5)(gain * _Layer(self.size.embedding)(waves))


class _ResBlock(nn.Module):
    """Two convolutions behind group norms, with each embedding added between them."""

    channels: int
    dropout: float

    @nn.compact
    def __call__(self, x: jax.Array, embeddings: Sequence[jax.Array]) -> jax.Array:
        h = _Layer(self.channels, 3)(nn.silu(_GroupNorm()(x)))
        h += sum(_Layer(self.channels)(nn.silu(embedding))[:, None] for embedding in embeddings)
        h = nn.Dropout(self.dropout, deterministic=not self.dropout)(nn.silu(_GroupNorm()(h)))
        h = _Layer(self.channels, 3)(h)
        return h + (x if x.shape == h.shape else _Layer(self.channels)(x))


def _upsample(x: jax.Array) -> jax.Array:
    return _Layer(x.shape[-1], 3)(jnp.repeat(x, 2, axis=1))


class PaperUNet(nn.Module):
    """The authors' denoiser, which predicts the noise.

    Attributes:
        size: its channels, blocks and embedding.
        dropout: the rate in training.
        condition_noise: the deviation that training adds to the conditions' embedding.
    """

    size: Size
    dropout: float = 0.0
    condition_noise: float = 0.0

    @nn.compact
    def __call__(self, noisy: jax.Array, timesteps: jax.Array, scalars: jax.Array) -> jax.Array:
        """`(rows, cells)`, `(rows,)` and what `paper_scalars` gives make `(rows, cells)`."""
        size, block = self.size, functools.partial(_ResBlock, dropout=self.dropout)
        embeddings = [_Embedding(size, 10_000)(timesteps[:, None].astype(noisy.dtype))]
        if scalars.size:
            given = _Embedding(size, 10)(scalars)
            if self.condition_noise:
                noise = jax.random.normal(self.make_rng("dropout"), given.shape, given.dtype)
                given += self.condition_noise * noise
            embeddings.append(given)
        padded = jnp.pad(noisy, ((0, 0), (0, -noisy.shape[1] % size.stride)))
        skips = [_Layer(size.channels[0], 3)(padded[..., None])]
        for level, channels in enumerate(size.channels):
            if level:
                skips.append(_Layer(size.channels[level - 1], 3, stride=2)(skips[-1]))
            for _ in range(size.blocks):
                skips.append(block(channels)(skips[-1], embeddings))
        x = skips[-1]
        for _ in range(2):
            x = block(size.channels[-1])(x, embeddings)
        for level, channels in reversed(list(enumerate(size.channels))):
            for _ in range(size.blocks + 1):
                x = block(channels)(jnp.concatenate([x, skips.pop()], -1), embeddings)
            x = _upsample(x) if level else x
        return _Layer(1, 3)(nn.silu(_GroupNorm()(x)))[:, : noisy.shape[1], 0]


class PaperUpsampler(nn.Module):
    """The authors' generator, which widens as it upsamples a latent of one channel.

    Attributes:
        size: its channels, from the coarsest level, its blocks and its embedding.
        cells: the length of a profile.
        dropout: the rate in training.
    """

    size: Size
    cells: int
    dropout: float = 0.0

    @nn.compact
    def __call__(self, key: jax.Array, scalars: jax.Array) -> jax.Array:
        """Profiles `(rows, cells)` for what `paper_scalars` gives."""
        embeddings = [_Embedding(self.size, 10)(scalars)] if scalars.size else []
        shape = len(scalars), self.size.coarsest(self.cells)[0], 1
        x = _Layer(self.size.channels[0], 3)(jax.random.normal(key, shape, scalars.dtype))
        for level, channels in enumerate(self.size.channels):
            for _ in range(self.size.blocks):
                x = _ResBlock(channels, self.dropout)(x, embeddings)
            x = _upsample(x) if level else x
        return _Layer(1, 3)(x)[:, : self.cells, 0]


class PaperDiscriminator(nn.Module):
    """The authors' discriminator, which has batch norm and does not see the conditions."""

    @nn.compact
    def __call__(self, profiles: jax.Array) -> jax.Array:
        """The logit `(rows,)` that each of `(rows, cells)` is real."""
        x = nn.leaky_relu(_Layer(16, 5)(profiles[..., None]), 0.2)
        for channels, stride in ((32, 2), (64, 2), (64, 2), (32, 1)):
            x = nn.leaky_relu(_batch_norm()(_Layer(channels, 5, stride)(x)), 0.2)
        return _Layer(1)(nn.leaky_relu(_Layer(128)(x.reshape(len(x), -1)), 0.2))[:, 0]
