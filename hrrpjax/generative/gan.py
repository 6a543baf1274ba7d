"""A GAN with the energy score in the place of the paper's MSE, so that its profiles vary."""

from collections.abc import Callable
from typing import Any, ClassVar

import flax.linen as nn
import jax
import jax.numpy as jnp
import optax
from flax import struct

from hrrpjax.generative.layers import Decoder, Embedding, Encoder, Size
from hrrpjax.metrics import energy_score
from hrrpjax.training import Outcome, PyTree, cast, update_ema, warmup_cosine


class Upsampler(nn.Module):
    """The GAN's generator, which draws a coarse latent and upsamples it under the conditions.

    It takes a key and what `encode` gives, `(rows, features)`, and returns `(rows, cells)`. At 200
    cells, a latent of 25 cells is upsampled three times.

    Attributes:
        size: its channels, blocks and embedding.
        cells: the length of a profile.
        noise_channels: of fresh noise at every level. With 0 there is the paper's latent alone.

    Reference:
        "Conditional Generative Models for High-Resolution Range Profiles".
    """

    size: Size
    cells: int
    noise_channels: int = 0

    @nn.compact
    def __call__(self, key: jax.Array, features: jax.Array) -> jax.Array:
        """Profiles `(rows, cells)` for `(rows, features)`."""
        positions, channels = self.size.coarsest(self.cells)
        latent = jax.random.normal(key, (len(features), positions, self.noise_channels or 1))
        finer = [
            jax.random.normal(
                jax.random.fold_in(key, up), (len(features), positions << up, self.noise_channels)
            ).astype(features.dtype)
            for up in range(len(self.size.channels) - 1, 0, -1)
            if self.noise_channels
        ]
        embedding = Embedding(self.size.embedding)(features)
        x = nn.Dense(channels)(latent.astype(features.dtype))
        return Decoder(self.size, self.cells)(x, embedding, finer)


class Discriminator(nn.Module):
    """The GAN's discriminator, which tells real profiles from fakes, given their conditions.

    It takes profiles `(rows, cells)` and features `(rows, features)`, and returns the logit
    `(rows,)` that each is real.

    Attributes:
        size: its channels, blocks and embedding.
    """

    size: Size

    @nn.compact
    def __call__(self, profiles: jax.Array, features: jax.Array) -> jax.Array:
        """The logit `(rows,)` that each of `(rows, cells)` is real."""
        x = Encoder(self.size)(profiles, Embedding(self.size.embedding)(features))[-1]
        return nn.Dense(1)(nn.silu(x).reshape(len(x), -1))[:, 0]


def logistic_losses(
    discriminate: Callable[[PyTree, jax.Array], Any], weights: PyTree, real: jax.Array, fake: Any
) -> dict[str, jax.Array]:
    """The non-saturating losses of both players, each with a gradient for its own player alone.

    discriminator:  softplus(-D(real)) + softplus(D(fake))
    adversarial:    softplus(-D(fake))
    """
    hold = jax.lax.stop_gradient
    missed = nn.softplus(-discriminate(weights, real)) + nn.softplus(
        discriminate(weights, hold(fake))
    )
    caught = nn.softplus(-discriminate(hold(weights), fake))
    return {"discriminator": missed.mean(), "adversarial": caught.mean()}


def clip_discriminator(bound: float) -> optax.GradientTransformation:
    """The end of an optimiser, which keeps the discriminator's weights within ±`bound`."""

    def clip(updates: PyTree, params: PyTree) -> PyTree:
        inside = jax.tree.map(
            lambda update, weight: jnp.clip(weight + update, -bound, bound) - weight,
            updates["discriminator"],
            params["discriminator"],
        )
        return {**updates, "discriminator": inside}

    return optax.stateless(clip)


class Gan(struct.PyTreeNode):
    """How to train the GAN, as a task for the shared loop, whose state is the generator's EMA.

    Attributes:
        size: the generator's. The default has about the paper's 551 k parameters at 200 cells.
        discriminator: its size. The default has about the paper's 146 k.
        steps: how many updates to make. Each moves both networks.
        batch_size: rows in each.
        learning_rate: Adam's peak rate.
        averaging: the decay of the generator's exponential moving average (EMA).
        aspect_jitter_deg: the deviation added to training aspects, against learning rows by heart.
        mse_weight: of the distance to the real profile whose conditions were used. It draws
            every profile toward the mean.
        clip: the bound on the discriminator's weights.
        dtype: what the networks compute in. The weights and the losses stay in 32 bits.
        held_out_share: of the rows, which stop training before it learns the others by heart.
        energy_weight: of the energy score of two draws against that real profile.
        noise_channels: of the generator's noise at each level.
    """

    model: ClassVar[str] = "gan"
    patience: ClassVar[float] = 1.0

    size: Size = struct.field(pytree_node=False, default=Size((24, 48, 72, 96), 2, 104))
    discriminator: Size = struct.field(pytree_node=False, default=Size((16, 32, 48, 64), 2, 88))
    steps: int = 12_000
    batch_size: int = 128
    learning_rate: float = 1e-4
    averaging: float = 0.999
    aspect_jitter_deg: float = 0.0
    mse_weight: float = 0.0
    clip: float = 0.2
    dtype: str = struct.field(pytree_node=False, default="float32")
    held_out_share: float = 0.1
    energy_weight: float = 10.0
    noise_channels: int = struct.field(pytree_node=False, default=8)

    def init(self, key: jax.Array, profiles: jax.Array, features: jax.Array) -> PyTree:
        """The first weights, for a batch of this shape."""
        keys = jax.random.split(key)
        return {
            "generator": self._network(profiles).init(keys[0], key, features),
            "discriminator": Discriminator(self.discriminator).init(keys[1], profiles, features),
        }

    def optimizer(self) -> optax.GradientTransformation:
        """Adam, after which the discriminator is put back inside its bound."""
        rate = warmup_cosine(self.learning_rate, self.steps)
        return optax.chain(optax.adam(rate, b1=0.5, b2=0.99), clip_discriminator(self.clip))

    def loss(
        self, params: PyTree, ema: PyTree, batch: PyTree, key: jax.Array, step: jax.Array
    ) -> tuple[jax.Array, Outcome]:
        """The sum of both players' losses, each of which has a gradient only for its own player.

            discriminator:  softplus(-D(real)) + softplus(D(fake))
            generator:      softplus(-D(fake)) + energy_weight * energy + mse_weight * MSE
            energy:         (|fake - real| + |fake' - real| - |fake - fake'|) / 2 / sqrt(cells)

        The MSE is least for the mean profile, and the energy score for the true distribution.

        Args:
            params: the weights, from `init`.
            ema: their exponential moving average so far.
            batch: scaled profiles `(rows, cells)`, and their conditions' features.
            key: the source of the noise.
            step: how many updates have been made.

        Returns:
            The loss, and beside it the next EMA and each term by its name.
        """
        (real, features), weights = batch, params["generator"]

        def discriminate(judging: PyTree, profiles: jax.Array) -> jax.Array:
            return self._run(Discriminator(self.discriminator), judging, profiles, features)

        fakes = self._draw_twice(weights, batch, key)
        terms = logistic_losses(discriminate, params["discriminator"], real, fakes[0])
        terms["mse"] = jnp.square(fakes[0] - real).mean()
        total = terms["discriminator"] + terms["adversarial"] + self.mse_weight * terms["mse"]
        total += self.energy_weight * _energy(fakes, real)
        return total, Outcome(update_ema(ema, weights, self.averaging, step), terms)

    def held_out_loss(self, weights: PyTree, batch: PyTree, key: jax.Array) -> jax.Array:
        """The energy score, for each cell."""
        return _energy(self._draw_twice(weights, batch, key), batch[0])

    def _network(self, profiles: jax.Array) -> Upsampler:
        return Upsampler(self.size, profiles.shape[1], self.noise_channels)

    def _draw_twice(self, weights: PyTree, batch: PyTree, key: jax.Array) -> jax.Array:
        real, features = batch
        fakes = self._run(self._network(real), weights, key, jnp.tile(features, (2, 1)))
        return fakes.reshape(2, *real.shape)

    def _run(self, network: nn.Module, *inputs: PyTree) -> jax.Array:
        return jnp.asarray(network.apply(*cast(inputs, self.dtype)), jnp.float32)


def _energy(fakes: jax.Array, real: jax.Array) -> jax.Array:
    return energy_score(fakes, real).mean() / real.shape[1] ** 0.5
