"""The denoising diffusion model: its schedule, its U-Net and its loss."""

import math
from typing import ClassVar

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax
from flax import struct

from hrrpjax.data import is_on_cpu
from hrrpjax.generative.layers import Decoder, Embedding, Encoder, ResBlock, Size
from hrrpjax.signal import phasor, random_gain, random_shift
from hrrpjax.training import Outcome, PyTree, accumulate_gradients, cast, update_ema, warmup_cosine

TIMESTEPS = 800
LOOSE = -1.0  # the first feature of a row whose place and gain are in doubt

_LOOSE_CELLS, _LOOSE_DB = 2, 2.0
_VALUES_AT_ONCE = 110_000  # in a feature map, on a CPU: with more, a step outgrows the cache


def cosine_schedule(offset: float = 0.008, largest_beta: float = 0.999) -> np.ndarray:
    """The cosine noise schedule: the share of the signal's power that is left at each timestep.

        alpha_bar(t) = f(t) / f(0),    f(t) = cos((t / 800 + offset) / (1 + offset) * pi / 2)²

    Returns:
        `alpha_bar` `(801,)`, for timesteps 0 to 800. No step takes over `largest_beta` of what is
        left.

    Reference:
        "Improved Denoising Diffusion Probabilistic Models".
    """
    power = np.cos((np.arange(TIMESTEPS + 1) / TIMESTEPS + offset) / (1 + offset) * np.pi / 2) ** 2
    return np.cumprod([1, *np.maximum(power[1:] / power[:-1], 1 - largest_beta)])


def signal_and_noise(alpha_bar: np.ndarray, timesteps: jax.Array) -> tuple[jax.Array, jax.Array]:
    """`alpha` and `sigma` at `timesteps`, each with a last axis of 1 for the cells."""
    alpha, sigma = (jnp.asarray(np.sqrt(x))[timesteps, None] for x in (alpha_bar, 1 - alpha_bar))
    return alpha, sigma


def diffuse(
    clean: jax.Array, noise: jax.Array, timesteps: jax.Array, alpha_bar: np.ndarray
) -> tuple[jax.Array, jax.Array]:
    """The forward process `alpha * clean + sigma * noise` of `(rows, cells)`, and its `v`."""
    alpha, sigma = signal_and_noise(alpha_bar, timesteps)
    return alpha * clean + sigma * noise, alpha * noise - sigma * clean


class UNet(nn.Module):
    """The DDPM's denoiser: a 1-D U-Net, given the timestep and the conditions in every block.

    From `alpha * clean + sigma * noise` it predicts `v = alpha * noise - sigma * clean`. It takes
    noisy profiles `(rows, cells)`, timesteps `(rows,)` and what `encode` gives, and returns
    `(rows, cells)`.

    Attributes:
        size: its channels, blocks and embedding.

    Reference:
        "Conditional Generative Models for High-Resolution Range Profiles".
    """

    size: Size = Size()

    @nn.compact
    def __call__(self, noisy: jax.Array, timesteps: jax.Array, features: jax.Array) -> jax.Array:
        """`(rows, cells)`, `(rows,)` from 1 to 800 and `(rows, features)` give `(rows, cells)`."""
        clock = phasor(jnp.sqrt(timesteps[:, None] / TIMESTEPS) * np.geomspace(0.25, 8, 8)) / 2
        inputs = jnp.concatenate([features, clock.real, clock.imag], -1)
        embedding = Embedding(self.size.embedding)(inputs.astype(noisy.dtype))
        *skips, x = Encoder(self.size)(noisy, embedding)
        for _ in range(self.size.blocks - 1):
            x = ResBlock()(x, embedding)
        return Decoder(self.size, noisy.shape[1])(x, embedding, skips)


class Diffusion(struct.PyTreeNode):
    """How to train the DDPM, as a task for the shared loop, whose state is the weights' EMA.

    Attributes:
        size: the U-Net's. The default has the paper's 730 k parameters at 200 cells.
        steps: how many updates to make.
        batch_size: rows in each.
        learning_rate: Adam's peak rate.
        averaging: the decay of the weights' exponential moving average (EMA).
        aspect_jitter_deg: the deviation added to training aspects, against learning rows by heart.
        unconditional_share: of rows whose conditions are hidden, so that sampling can be guided.
        dtype: what the network computes in. The weights and the loss stay in 32 bits.
        held_out_share: of the rows, which stop training before it learns the others by heart.
        loose_share: of rows that are moved and scaled a little, and marked so. They teach the
            prior that `restore` needs, since a damaged profile cannot be placed exactly.
    """

    model: ClassVar[str] = "ddpm"
    patience: ClassVar[float] = 1.0

    size: Size = struct.field(pytree_node=False, default=Size())
    steps: int = 12_000
    batch_size: int = 128
    learning_rate: float = 1e-3
    averaging: float = 0.999
    aspect_jitter_deg: float = 0.0
    unconditional_share: float = 0.1
    dtype: str = struct.field(pytree_node=False, default="float32")
    held_out_share: float = 0.1
    loose_share: float = 0.25

    def init(self, key: jax.Array, profiles: jax.Array, features: jax.Array) -> PyTree:
        """The first weights, for a batch of this shape."""
        return {"generator": UNet(self.size).init(key, profiles, profiles[:, 0], features)}

    def optimizer(self) -> optax.GradientTransformation:
        """Adam on clipped gradients."""
        rate = warmup_cosine(self.learning_rate, self.steps)
        return optax.chain(optax.clip_by_global_norm(1.0), optax.adam(rate, b2=0.99))

    def loss(
        self, params: PyTree, ema: PyTree, batch: PyTree, key: jax.Array, step: jax.Array
    ) -> tuple[jax.Array, Outcome]:
        """The mean square error of `v`, at a random timestep for each row.

        Args:
            params: the weights, from `init`.
            ema: their exponential moving average so far.
            batch: scaled profiles `(rows, cells)`, and their conditions' features.
            key: the source of the noise.
            step: how many updates have been made.

        Returns:
            The loss, and beside it the next EMA.
        """
        (clean, features), keys = batch, jax.random.split(key, 3)
        timesteps = jax.random.randint(keys[0], (len(clean),), 1, TIMESTEPS + 1)
        noise = jax.random.normal(keys[1], clean.shape)
        noisy, v = diffuse(clean, noise, timesteps, cosine_schedule())
        is_told = jax.random.uniform(keys[2], (len(clean), 1)) >= self.unconditional_share
        features *= is_told | (features[:, :1] == LOOSE)
        rows = noisy, timesteps, features, v
        weights, at_once = params["generator"], len(clean)
        if is_on_cpu():
            values = clean.shape[1] * self.size.channels[0] / self.size.patch
            at_once = math.ceil(_VALUES_AT_ONCE / values)
        error = accumulate_gradients(self._error, weights, rows, at_once)
        return error, Outcome(update_ema(ema, weights, self.averaging, step), {})

    def held_out_loss(self, weights: PyTree, batch: PyTree, key: jax.Array) -> jax.Array:
        """The same error, at evenly spread timesteps and with every row's conditions."""
        clean, features = batch
        timesteps = jnp.ceil((jnp.arange(len(clean)) + 0.5) / len(clean) * TIMESTEPS).astype(int)
        noisy, v = diffuse(clean, jax.random.normal(key, clean.shape), timesteps, cosine_schedule())
        return self._error(weights, (noisy, timesteps, features, v))

    def _error(self, weights: PyTree, rows: tuple[jax.Array, ...]) -> jax.Array:
        *inputs, target = rows
        v = UNet(self.size).apply(*cast((weights, *inputs), self.dtype))
        return jnp.square(jnp.asarray(v) - target).mean()


class Loosened(struct.PyTreeNode):
    """A `Diffusion` task, with its `loose_share` of rows moved and scaled.

    Half of those lose their conditions. `zero` `(cells,)` is a blank row as the network sees it.
    """

    recipe: Diffusion
    zero: jax.Array

    @property
    def steps(self) -> int:
        """The recipe's."""
        return self.recipe.steps

    def optimizer(self) -> optax.GradientTransformation:
        """The recipe's."""
        return self.recipe.optimizer()

    def loss(
        self, params: PyTree, ema: PyTree, batch: PyTree, key: jax.Array, step: jax.Array
    ) -> tuple[jax.Array, Outcome]:
        """The recipe's, on the changed batch."""

        def loosen(key: jax.Array, clean: jax.Array, features: jax.Array) -> PyTree:
            keys = jax.random.split(key, 3)
            moved = random_shift(keys[0], clean - self.zero, _LOOSE_CELLS)
            draw, share = jax.random.uniform(keys[1]), self.recipe.loose_share
            loose = (
                random_gain(keys[2], moved, _LOOSE_DB) + self.zero,
                (features * (draw < share / 2)).at[0].set(LOOSE),
            )
            return optax.tree.where(draw < share, loose, (clean, features))

        keys = jax.random.split(jax.random.fold_in(key, 3), len(batch[0]))
        return self.recipe.loss(params, ema, jax.vmap(loosen)(keys, *batch), key, step)
