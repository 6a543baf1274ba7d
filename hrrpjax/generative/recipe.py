"""From profiles to a trained generator."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct

from hrrpjax.data import ProfileSet
from hrrpjax.generative.conditions import (
    Conditions,
    Encoding,
    check_conditions,
    conditions_of,
    encode,
    fit_encoding,
)
from hrrpjax.generative.diffusion import Diffusion
from hrrpjax.generative.gan import Gan
from hrrpjax.generative.generator import Generator, Scale
from hrrpjax.generative.layers import Size
from hrrpjax.training import History, train


class Fitted(NamedTuple):
    """The generator, and each of its training's metrics as `(steps,)`."""

    generator: Generator
    history: History


class _Batches(struct.PyTreeNode):
    profiles: jax.Array
    conditions: Conditions
    aspect_jitter_deg: float
    encoding: Encoding = struct.field(pytree_node=False)
    size: int = struct.field(pytree_node=False)

    def __call__(self, key: jax.Array) -> tuple[jax.Array, jax.Array]:
        row_key, jitter_key = jax.random.split(key)
        rows = jax.random.randint(row_key, (self.size,), 0, len(self.profiles))
        given = Conditions(*(column[rows] for column in self.conditions))
        jitter_deg = self.aspect_jitter_deg * jax.random.normal(jitter_key, rows.shape)
        given = given._replace(aspect_deg=given.aspect_deg + jitter_deg)
        return self.profiles[rows], encode(self.encoding, given)


def narrow_recipe(model: str, by_class: bool = False) -> Diffusion | Gan:
    """A `ddpm` or a `gan` that trains in minutes on two cores.

    The usual one suits long profiles with sizes as conditions. With `by_class`, most weights go to
    the conditions' embedding, for few rows of classes that each have their own pattern.
    """
    size = Size((32, 48), 1, 192, 4) if by_class else Size((24, 32, 40, 48), 1, 64, 4)
    recipes: dict[str, Diffusion | Gan] = {
        "ddpm": Diffusion(size, steps=12_000 if by_class else 8000, learning_rate=6e-3),
        "gan": Gan(size, Size((8, 16, 24), 1, 32, 4), steps=3000, learning_rate=3e-3),
    }
    return recipes[model].replace(batch_size=64, aspect_jitter_deg=float(by_class))


def fit(
    key: jax.Array,
    data: ProfileSet,
    conditions: Sequence[str],
    recipe: Diffusion | Gan = Diffusion(),
    *,
    checkpoint_dir: Path | str | None = None,
    checkpoint_every: int = 2000,
    progress: Callable[[int], object] | None = None,
) -> Fitted:
    """Train a generator of profiles like those of `data`, which should be aligned in range.

    Args:
        key: the source of the initial weights and of all batches.
        data: the training rows, of any length and scale. Complex ones count by their magnitude.
        conditions: any of `aspect_deg`, `length_m`, `width_m` and `class_name`, or none.
        recipe: which model, and its settings.
        checkpoint_dir: keeps a checkpoint, from which the same call continues.
        checkpoint_every: steps between checkpoints.
        progress: called now and then with the steps done so far.
    """
    check_recipe(recipe)
    profiles = data.magnitudes().profiles
    scale, encoding = _fit_scale(profiles), fit_encoding(data, conditions)
    given = conditions_of(data, encoding.used)
    checked = check_conditions(encoding, len(data), **given)
    batches = _Batches(
        scale.shrink(profiles), checked, recipe.aspect_jitter_deg, encoding, recipe.batch_size
    )
    init_key, train_key = jax.random.split(key)
    blank = [
        np.zeros((1, x.shape[1]), x.dtype) for x in jax.eval_shape(_Batches.__call__, batches, key)
    ]
    params = _init(recipe, init_key, *blank)
    trained = train(
        train_key,
        recipe,
        batches,
        params,
        params["generator"],
        checkpoint_dir=checkpoint_dir,
        checkpoint_every=checkpoint_every,
        identity=(repr(recipe), repr(encoding), profiles, given),
        progress=progress,
    )
    can_be_guided = isinstance(recipe, Diffusion) and recipe.unconditional_share > 0
    generator = Generator(
        trained.memory,
        scale,
        "gan" if isinstance(recipe, Gan) else "ddpm",
        recipe.size,
        encoding,
        bool(can_be_guided and encoding.used),
        None if data.range_spacing_m is None else float(data.range_spacing_m),
    )
    return Fitted(generator, trained.history)


def check_recipe(recipe: Diffusion | Gan) -> None:
    """Raise `ValueError` for settings with which nothing would be learnt."""
    for name, value in vars(recipe).items():
        if isinstance(value, Size):
            is_right = bool(value.channels) and min(*value.channels, *value[1:]) >= 1
        elif name in ("averaging", "unconditional_share"):
            is_right = 0 <= value < 1
        else:
            is_right = value >= 0 if name in ("mse_weight", "aspect_jitter_deg") else value > 0
        if not is_right:
            raise ValueError(f"{name} cannot be {value}")


_init = jax.jit(lambda recipe, *args: recipe.init(*args))


def _fit_scale(profiles: np.ndarray) -> Scale:
    if len(profiles) < 2 or not np.isfinite(profiles).all():
        raise ValueError("training needs at least two profiles, and every value finite")
    unit = 2 * np.sqrt(profiles.var(0, dtype=float).mean())
    if unit == 0:
        raise ValueError("the profiles are all the same, so there is nothing to learn")
    found = profiles.mean(0, dtype=float), unit, [profiles.min(), profiles.max()]
    return Scale(*(jnp.asarray(np.asarray(x, np.float32)) for x in found))
