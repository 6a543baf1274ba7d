"""The DDPM and the GAN as the paper's authors train them, as tasks for the shared loop.

Both take profiles that run from -1 to 1. Neither averages its weights: the loop's state is the
generator's latest, and that with the least loss on held-out rows is kept.
"""

import math
from typing import ClassVar

import jax
import jax.numpy as jnp
import numpy as np
import optax
from flax import struct

from hrrpjax.generative.diffusion import TIMESTEPS, cosine_schedule, diffuse
from hrrpjax.generative.gan import clip_discriminator, logistic_losses
from hrrpjax.generative.layers import Size
from hrrpjax.generative.paper_networks import PaperDiscriminator, PaperUNet, PaperUpsampler
from hrrpjax.training import Outcome, PyTree

EPOCHS = 25

_STEPS = EPOCHS * 819_200 // 128


def paper_schedule() -> np.ndarray:
    """The authors' `alpha_bar` `(801,)`, with an offset of 0.1 and no step over 98 %."""
    return cosine_schedule(offset=0.1, largest_beta=0.98)


class PaperDiffusion(struct.PyTreeNode):
    """How the authors train their DDPM. The defaults are theirs.

    Attributes:
        size: the U-Net's. Its channels are multiples of 8. It has 730,035 parameters.
        steps: how many updates to make. The default is 25 epochs of their training set.
        batch_size: rows in each.
        learning_rate: Adam's first rate, which falls as a cosine in 25 stairs.
        dropout: the rate in each residual block.
        condition_noise: the deviation added to the conditions' embedding in training.
        held_out_share: of the rows, which choose the weights that are kept.

    Reference:
        "Conditional Generative Models for High-Resolution Range Profiles".
    """

    model: ClassVar[str] = "ddpm-paper"
    patience: ClassVar[float] = math.inf

    size: Size = struct.field(pytree_node=False, default=Size((16, 32, 48, 64), 3, 64))
    steps: int = _STEPS
    batch_size: int = 128
    learning_rate: float = 1e-3
    dropout: float = struct.field(pytree_node=False, default=0.1)
    condition_noise: float = struct.field(pytree_node=False, default=0.05)
    held_out_share: float = 0.05

    def init(self, key: jax.Array, profiles: jax.Array, scalars: jax.Array) -> PyTree:
        """The first weights, for a batch of this shape."""
        return {"generator": PaperUNet(self.size).init(key, profiles, profiles[:, 0], scalars)}

    def optimizer(self) -> optax.GradientTransformation:
        """Adam, at a rate that changes once in each of 25 epochs."""

        def rate(step: jax.Array) -> jax.Array:
            epoch = jnp.floor(step / self.steps * EPOCHS)
            return self.learning_rate * (1 + jnp.cos(jnp.pi * epoch / EPOCHS)) / 2

        return optax.adam(rate)

    def loss(
        self, params: PyTree, _: PyTree, batch: PyTree, key: jax.Array, step: jax.Array
    ) -> tuple[jax.Array, Outcome]:
        """The mean square error of the predicted noise, at a random timestep for each row."""
        network = PaperUNet(self.size, self.dropout, self.condition_noise)
        return _error(network, params["generator"], batch, key), Outcome(params["generator"], {})

    def held_out_loss(self, weights: PyTree, batch: PyTree, key: jax.Array) -> jax.Array:
        """The same error, with no dropout."""
        return _error(PaperUNet(self.size), weights, batch, key)


def _error(network: PaperUNet, weights: PyTree, batch: PyTree, key: jax.Array) -> jax.Array:
    (clean, scalars), keys = batch, jax.random.split(key, 3)
    timesteps = jax.random.randint(keys[0], (len(clean),), 1, TIMESTEPS + 1)
    noise = jax.random.normal(keys[1], clean.shape)
    noisy, _ = diffuse(clean, noise, timesteps, paper_schedule())
    found = network.apply(weights, noisy, timesteps, scalars, rngs={"dropout": keys[2]})
    return jnp.square(jnp.asarray(found) - noise).mean()


class PaperGan(struct.PyTreeNode):
    """How the authors train their GAN. The defaults are theirs.

    Attributes:
        size: the generator's, with channels from the coarsest level, in multiples of 8. It has
            550,530 parameters, and at 200 cells the discriminator has 146,849.
        steps: how many updates to make. The default is 25 epochs of their training set.
        batch_size: rows in each.
        learning_rate: Adam's, which is constant.
        dropout: the rate in each of the generator's residual blocks.
        mse_weight: of the distance to the real profile whose conditions were used.
        clip: the bound on the discriminator's weights, its batch norms' among them.
        held_out_share: of the rows, which choose the weights that are kept.

    Reference:
        "Conditional Generative Models for High-Resolution Range Profiles".
    """

    model: ClassVar[str] = "gan-paper"
    patience: ClassVar[float] = math.inf

    size: Size = struct.field(pytree_node=False, default=Size((32, 64, 96, 128), 2, 128))
    steps: int = _STEPS
    batch_size: int = 128
    learning_rate: float = 1e-4
    dropout: float = struct.field(pytree_node=False, default=0.1)
    mse_weight: float = 100.0
    clip: float = 0.05
    held_out_share: float = 0.05

    def init(self, key: jax.Array, profiles: jax.Array, scalars: jax.Array) -> PyTree:
        """The first weights, for a batch of this shape."""
        keys = jax.random.split(key)
        judging = PaperDiscriminator().init(keys[1], profiles)
        return {
            "generator": PaperUpsampler(self.size, profiles.shape[1]).init(keys[0], key, scalars),
            "discriminator": jax.tree.map(lambda x: x.clip(-self.clip, self.clip), judging),
        }

    def optimizer(self) -> optax.GradientTransformation:
        """Adam, after which the discriminator is put back inside its bound."""
        return optax.chain(optax.adam(self.learning_rate), clip_discriminator(self.clip))

    def loss(
        self, params: PyTree, _: PyTree, batch: PyTree, key: jax.Array, step: jax.Array
    ) -> tuple[jax.Array, Outcome]:
        """Both players' logistic losses, and for the generator `mse_weight` times the MSE."""
        (real, scalars), keys = batch, jax.random.split(key)
        network = PaperUpsampler(self.size, real.shape[1], self.dropout)
        fake = network.apply(params["generator"], keys[0], scalars, rngs={"dropout": keys[1]})
        terms = logistic_losses(PaperDiscriminator().apply, params["discriminator"], real, fake)
        terms["mse"] = jnp.square(fake - real).mean()
        total = terms["discriminator"] + terms["adversarial"] + self.mse_weight * terms["mse"]
        return total, Outcome(params["generator"], terms)

    def held_out_loss(self, weights: PyTree, batch: PyTree, key: jax.Array) -> jax.Array:
        """The MSE, with no dropout."""
        real, scalars = batch
        fake = PaperUpsampler(self.size, real.shape[1]).apply(weights, key, scalars)
        return jnp.square(fake - real).mean()
