"""From profiles to a trained generator."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct

from hrrpjax.data import ProfileSet, Split, row_blocks
from hrrpjax.data.groups import host_generator
from hrrpjax.generative.conditions import (
    Conditions,
    Encoding,
    check_conditions,
    conditions_of,
    find_sector_deg,
    fit_encoding,
)
from hrrpjax.generative.diffusion import Diffusion, Loosened
from hrrpjax.generative.gan import Gan
from hrrpjax.generative.generator import Generator, Scale, features_of, generate
from hrrpjax.generative.paper import PaperDiffusion, PaperGan
from hrrpjax.generative.preparation import centred, hold_out
from hrrpjax.generative.recipe import GeneratorRecipe, check_recipe
from hrrpjax.generative.samplers import Sampler
from hrrpjax.metrics import nearest_rows
from hrrpjax.training import EarlyStopping, History, PyTree, train

STREAMED_FROM_BYTES = 2**26

_SCORED_ROWS, _DRAWN_ROWS, _SEARCHED_ROWS = 1024, 256, 4096
_REVIEW_SAMPLER = Sampler(steps=8)
_MOST_COPIES = 0.01
# At 0 these change nothing, and a run's checkpoints are those of a recipe without them.
_IDLE_SETTINGS = r", (held_out_share|loose_share|energy_weight|noise_channels)=0(\.0)?(?=[,)])"


class GeneratorFit(NamedTuple):
    """The generator, and each of its training's metrics as `(steps,)`."""

    generator: Generator
    history: History


class _Source(NamedTuple):
    """All rows, on the host, where they may be mapped from a file."""

    profiles: np.ndarray
    conditions: Conditions
    scale: Scale

    def shrunk(self, rows: np.ndarray) -> np.ndarray:
        magnitudes = _magnitudes(self.profiles[rows]).astype(np.float32)
        return np.asarray((magnitudes - self.scale.centre) / self.scale.unit)


class _Batches(struct.PyTreeNode):
    """Draws rows of `profiles`, and their features. To stream, `profiles` are the rows' numbers."""

    profiles: jax.Array | np.ndarray
    conditions: Conditions
    aspect_jitter_deg: float
    encoding: Encoding = struct.field(pytree_node=False)
    model: str = struct.field(pytree_node=False)
    size: int = struct.field(pytree_node=False)

    def __call__(self, key: jax.Array) -> tuple[jax.Array, jax.Array]:
        row_key, jitter_key = jax.random.split(key)
        rows = jax.random.randint(row_key, (self.size,), 0, len(self.profiles))
        given = self.conditions.take(rows)
        jitter_deg = self.aspect_jitter_deg * jax.random.normal(jitter_key, rows.shape)
        given = given._replace(aspect_deg=given.aspect_deg + jitter_deg)
        return jnp.asarray(self.profiles)[rows], features_of(self.model, self.encoding, given)


def fit(
    key: jax.Array,
    data: ProfileSet,
    conditions: Sequence[str],
    recipe: GeneratorRecipe = Diffusion(),
    *,
    align: bool = False,
    checkpoint_dir: Path | str | None = None,
    checkpoint_every: int = 2000,
    progress: Callable[[int], object] | None = None,
) -> GeneratorFit:
    """Train a generator of profiles like those of `data`.

    The recipe's `held_out_share` of the rows is set aside by `hold_out`. Training stops when their
    loss has ceased to fall, or the generator has begun to copy the others.

    Args:
        key: the source of the initial weights and of all batches.
        data: the training rows, of any length and scale. Complex ones count by their magnitude.
            Over 64 MB of them are read a batch at a time, so they may be mapped from a file.
        conditions: any of `aspect_deg`, `length_m`, `width_m` and `class_name`, or none.
        recipe: which model, and its settings.
        align: whether to centre each target first, by whole cells and in memory. Without it, the
            generator imitates any misalignment.
        checkpoint_dir: keeps checkpoints, from which the same call continues.
        checkpoint_every: steps between checkpoints.
        progress: called now and then with the steps done so far.

    Returns:
        The generator at the step of least held-out loss, of those at which at most 1 % of its
        draws were copies, and the metrics by step.

    Reference:
        "Conditional Generative Models for High-Resolution Range Profiles".
    """
    check_recipe(recipe)
    data = centred(data) if align else data
    profiles, is_papers = data.profiles, isinstance(recipe, PaperDiffusion | PaperGan)
    scale, encoding = _fit_scale(profiles, is_papers), fit_encoding(data, conditions)
    if is_papers and "class_name" in conditions:
        raise ValueError("the paper's networks take no class_name")
    given = conditions_of(data, encoding.used)
    ddpm = recipe if isinstance(recipe, Diffusion) else None
    generator = Generator(
        None,
        scale,
        recipe.model,
        recipe.size,
        encoding,
        can_be_guided=bool(ddpm and ddpm.unconditional_share and encoding.used),
        range_spacing_m=None if data.range_spacing_m is None else float(data.range_spacing_m),
        noise_channels=recipe.noise_channels if isinstance(recipe, Gan) else 0,
        can_restore=bool(ddpm and ddpm.loose_share),
        is_centred=align,
        sector_deg=find_sector_deg(given.get("aspect_deg", np.arange(360))),
    )
    source = _Source(
        profiles, check_conditions(encoding, len(data), **given), jax.device_get(scale)
    )
    init_key, train_key = jax.random.split(key)
    rows, early_stopping = np.arange(len(data)), None
    if recipe.held_out_share:
        split_key, review_key = jax.random.split(jax.random.fold_in(key, 2))
        split = hold_out(split_key, data, encoding.used, recipe.held_out_share)
        rows, early_stopping = split.train, _reviewer(review_key, recipe, generator, source, split)
    is_streamed = profiles.nbytes > STREAMED_FROM_BYTES
    batches = _Batches(
        rows if is_streamed else source.shrunk(rows),
        source.conditions.take(rows),
        getattr(recipe, "aspect_jitter_deg", 0.0),
        encoding,
        recipe.model,
        recipe.batch_size,
    )
    _, features = jax.eval_shape(_Batches.__call__, batches, key)
    blank = [np.zeros((1, x.shape[1]), np.float32) for x in (profiles, features)]
    params = _init(recipe, init_key, *blank)
    trained = train(
        train_key,
        Loosened(ddpm, scale.shrink(0.0)) if ddpm and ddpm.loose_share else recipe,
        batches,
        params,
        params["generator"],
        fetch=(lambda drawn: (source.shrunk(drawn[0]), drawn[1])) if is_streamed else None,
        checkpoint_dir=checkpoint_dir,
        checkpoint_every=checkpoint_every,
        identity=(re.sub(_IDLE_SETTINGS, "", repr(recipe)), repr(encoding), profiles, given),
        progress=progress,
        early_stopping=early_stopping,
    )
    return GeneratorFit(generator.replace(weights=trained.model_state), trained.history)


def _reviewer(
    key: jax.Array, recipe: GeneratorRecipe, generator: Generator, source: _Source, split: Split
) -> EarlyStopping:
    """Weights score their held-out loss, or infinity if they copy training rows.

    That loss alone is not enough: a DDPM still gains on fine detail while it learns rows by heart.
    """
    order = host_generator(key).permutation
    held, searched = np.resize(order(split.test), _SCORED_ROWS), order(split.train)[:_SEARCHED_ROWS]
    features = features_of(recipe.model, generator.encoding, source.conditions.take(held))
    batch, rows = (source.shrunk(held), features), source.shrunk(searched)
    at_home = source.conditions.take(np.resize(searched, _DRAWN_ROWS))

    def score(weights: PyTree) -> float:
        loss, copies = _review(
            key, recipe, generator.replace(weights=weights), batch, at_home, rows
        )
        return float(loss) if copies <= _MOST_COPIES else math.inf

    return EarlyStopping(score, recipe.patience)


@jax.jit
def _review(
    key: jax.Array,
    recipe: GeneratorRecipe,
    generator: Generator,
    held_out: PyTree,
    conditions: Conditions,
    training: jax.Array,
) -> tuple[jax.Array, jax.Array]:
    drawn = generator.scale.shrink(generate(key, generator, conditions, _REVIEW_SAMPLER))
    copies = nearest_rows(drawn, training).is_copy.mean()
    return recipe.held_out_loss(generator.weights, held_out, key), copies


# It runs once, for milliseconds, so optimising it would only add seconds.
_init = jax.jit(
    lambda recipe, *args: recipe.init(*args), compiler_options={"xla_backend_optimization_level": 0}
)


def _magnitudes(rows: np.ndarray) -> np.ndarray:
    return np.abs(rows) if np.iscomplexobj(rows) else rows


def _fit_scale(profiles: np.ndarray, from_minus_one_to_one: bool) -> Scale:
    def blocks() -> Iterator[np.ndarray]:
        return map(_magnitudes, row_blocks(profiles))

    extremes = np.array([(x.min(), x.max()) for x in blocks()], float)
    if len(profiles) < 2 or not np.isfinite(extremes).all():
        raise ValueError("training needs at least two profiles, and every value finite")
    centre = sum(x.sum(0, dtype=float) for x in blocks()) / len(profiles)
    unit = 2 * np.sqrt(sum(np.square(x - centre).sum() for x in blocks()) / profiles.size)
    if unit == 0:
        raise ValueError("the profiles are all the same, so there is nothing to learn")
    if from_minus_one_to_one:
        least = min(extremes.min(), 0)
        unit = (extremes.max() - least) / 2
        centre = np.full_like(centre, least + unit)
    found = centre, unit, [extremes.min(), extremes.max()]
    return Scale(*(jnp.asarray(np.asarray(x, np.float32)) for x in found))
