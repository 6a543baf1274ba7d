"""A DDPM's sampler, distilled into one call of its network.

The deterministic sampler turns each array of noise into one profile. A copy of the network learns
that map by regression, as in Luhman and Luhman, "Knowledge Distillation in Iterative Generative
Models for Improved Sampling Speed".
"""

from collections.abc import Callable

import jax
import numpy as np
import optax
from flax import struct

from hrrpjax.data import ProfileSet, in_chunks
from hrrpjax.data.groups import draw_rows
from hrrpjax.generative.conditions import Conditions, check_conditions, conditions_of, encode
from hrrpjax.generative.diffusion import Diffusion
from hrrpjax.generative.fitting import GeneratorFit
from hrrpjax.generative.generator import Generator, rows_at_once
from hrrpjax.generative.recipe import check_recipe
from hrrpjax.generative.samplers import Sampler
from hrrpjax.training import Outcome, PyTree, train, update_ema


class Distillation(struct.PyTreeNode):
    """How to distil a DDPM.

    Attributes:
        pairs: of noise and profile, which the DDPM draws first.
        teacher_steps: of the `dpm-ode` sampler, for each pair.
        steps: how many updates to make.
        batch_size: pairs in each.
        learning_rate: Adam's peak rate.
    """

    pairs: int = 30_000
    teacher_steps: int = 24
    steps: int = 6000
    batch_size: int = 64
    learning_rate: float = 6e-3


class _Student(struct.PyTreeNode):
    """The task for the shared loop, whose state is the weights' EMA."""

    generator: Generator
    steps: int
    learning_rate: float

    def optimizer(self) -> optax.GradientTransformation:
        return Diffusion(steps=self.steps, learning_rate=self.learning_rate).optimizer()

    def loss(
        self, weights: PyTree, ema: PyTree, batch: PyTree, key: jax.Array, step: jax.Array
    ) -> tuple[jax.Array, Outcome]:
        noise, conditions, wanted = batch
        features = encode(self.generator.encoding, conditions)
        made = self.generator.replace(weights=weights).leap(noise, features)
        error = optax.safe_norm(made - wanted, 0.0, axis=-1).mean()
        return error, Outcome(update_ema(ema, weights, 0.999, step), {})


class _Pairs(struct.PyTreeNode):
    pairs: PyTree
    size: int = struct.field(pytree_node=False)

    def __call__(self, key: jax.Array) -> PyTree:
        rows = jax.random.randint(key, (self.size,), 0, len(self.pairs[0]))
        return jax.tree.map(lambda x: x[rows], self.pairs)


def distil(
    key: jax.Array,
    generator: Generator,
    like: ProfileSet,
    recipe: Distillation = Distillation(),
    *,
    progress: Callable[[int], object] | None = None,
) -> GeneratorFit:
    """Make a generator that draws what a DDPM draws, in one step.

    Args:
        key: the source of the noise and of all batches.
        generator: a `ddpm`.
        like: rows with the conditions that it will be asked for, such as those it was trained on.
            Their profiles are not read.
        recipe: the settings.
        progress: called now and then with the updates done so far.

    Returns:
        The `distilled` generator, which ignores any sampler, and its loss by step.

    Reference:
        "Knowledge Distillation in Iterative Generative Models for Improved Sampling Speed".
    """
    check_recipe(recipe)
    if generator.model != "ddpm":
        raise ValueError(f"only a ddpm can be distilled, and this is a {generator.model}")
    used, sampler = generator.encoding.used, Sampler("dpm-ode", recipe.teacher_steps)
    given = check_conditions(generator.encoding, len(like), **conditions_of(like, used))
    rows_key, noise_key, train_key = jax.random.split(key, 3)
    rows = draw_rows(rows_key, len(like), recipe.pairs)

    def teach(numbers: np.ndarray) -> PyTree:
        conditions = given.take(rows[numbers])
        return _teach(jax.random.fold_in(noise_key, numbers[0]), generator, conditions, sampler)

    pairs = in_chunks(teach, np.arange(recipe.pairs), rows_at_once(generator))
    student = generator.replace(model="distilled", can_be_guided=False, can_restore=False)
    trained = train(
        train_key,
        _Student(student.replace(weights=None), recipe.steps, recipe.learning_rate),
        _Pairs(pairs, recipe.batch_size),
        generator.weights,
        generator.weights,
        progress=progress,
    )
    return GeneratorFit(student.replace(weights=trained.model_state), trained.history)


@jax.jit(static_argnames="sampler")
def _teach(
    key: jax.Array, generator: Generator, conditions: Conditions, sampler: Sampler
) -> tuple[jax.Array, Conditions, jax.Array]:
    features = encode(generator.encoding, conditions)
    noise = jax.random.normal(key, (len(features), generator.scale.centre.size))
    return noise, conditions, generator.reverse(key, features, sampler, noise)
