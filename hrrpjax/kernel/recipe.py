"""From labelled profiles to a kernel model, in closed form."""

import dataclasses
import functools
from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from hrrpjax import signal
from hrrpjax.data import ProfileSet, check_magnitudes, in_chunks
from hrrpjax.kernel import ridge
from hrrpjax.kernel.frame import above_floor, fit_frame
from hrrpjax.kernel.model import Model, make_model, scores, similarities
from hrrpjax.kernel.similarity import Design, Kernel, init_kernel
from hrrpjax.metrics import fit_sharpness

_SCALE_ROWS = 128  # from which the kernel takes its thresholds and scales
_MOST_LEFT_OUT = 1536
_LEAST_TO_CHOOSE = 20  # rows of each class, with which a coarseness is chosen


@dataclasses.dataclass(frozen=True)
class Recipe:
    """Everything that decides a fit, apart from the data and the key.

    Attributes:
        design: the kernel's constants.
        coarsenesses: of the frame. With enough rows, the best by leave-one-out, else the first.
        noise: the ridge of a measured row.
        copies: of each measured row, occluded and hit by pulses in turn.
        most_copies: of all rows together.
        copy_noise: the ridge of a copy. It is high, so that copies do not blur the clean rows.
        simulated_noise: the ridge of a simulated row.
        most_centres: of the measured rows and their copies. Half as many simulated ones are added.
    """

    design: Design = Design()
    coarsenesses: tuple[float, ...] = (1.0, 0.5, 2.0)
    noise: float = 0.02
    copies: int = 8
    most_copies: int = 6000
    copy_noise: float = 1.5
    simulated_noise: float = 0.2
    most_centres: int = 4096


class Fitted(NamedTuple):
    """The model, and how it does on training rows that it is made to forget.

    Attributes:
        model: takes profiles of the training rows' cells.
        left_out: the scores `(rows, classes)` of some measured rows, each with its copies left out.
        labels: theirs.
        trust: the weight, from 0 to 1, that the simulated data has earned on the measured rows.
    """

    model: Model
    left_out: np.ndarray
    labels: np.ndarray
    trust: float


def fit(
    key: jax.Array,
    measured: ProfileSet,
    simulated: ProfileSet | None = None,
    recipe: Recipe = Recipe(),
    *,
    progress: Callable[[int], object] | None = None,
) -> Fitted:
    """Fit kernel ridge regression to the classes. It uses no aspects, and needs no alignment.

    A model of the simulated rows alone is the prior mean, as far as it explains the measured ones.
    So a poor simulator is ignored.

    Args:
        key: the source of the filters, the copies and the choice of centres.
        measured: the training rows.
        simulated: rows with the same class names and cells.
        recipe: the settings.
        progress: called with the number of rows compared since the last call.
    """
    kernel_key, copy_key, order_key = jax.random.split(key, 3)
    profiles, labels = _shuffled(order_key, measured)
    classes = len(measured.labelled()[1])
    targets = np.eye(classes)[labels] - 1 / classes
    regress = functools.partial(_regress, progress=progress)
    kernel = _choose_kernel(kernel_key, profiles, targets, recipe, regress)

    left_out = min(len(labels), _MOST_LEFT_OUT)
    originals = np.arange(min(recipe.copies * len(labels), recipe.most_copies)) % len(labels)
    groups = np.append(np.arange(len(labels)), originals)
    noise = np.where(np.arange(len(groups)) < len(labels), recipe.noise, recipe.copy_noise)
    rows, targets = np.vstack([profiles, _corrupt(copy_key, profiles, originals)]), targets[groups]
    if simulated is None:
        model, predicted = regress(
            kernel, rows, targets, noise, recipe.most_centres, groups, left_out
        )
        return Fitted(model, predicted, labels[:left_out], 0.0)

    if (simulated.class_names, simulated.profiles.shape[1]) != (
        measured.class_names,
        rows.shape[1],
    ):
        raise ValueError("the simulated rows must have the measured ones' class names and cells")
    drawn, drawn_labels = _shuffled(order_key, simulated)
    wanted, its_noise = (
        np.eye(classes)[drawn_labels] - 1 / classes,
        np.full(len(drawn), recipe.simulated_noise),
    )
    prior, _ = regress(kernel, drawn, wanted, its_noise, recipe.most_centres // 2)
    # The fit is linear in its targets, so one solve serves every weight of the prior.
    both = np.hstack([targets, in_chunks(functools.partial(scores, prior), rows)])
    model, predicted = regress(kernel, rows, both, noise, recipe.most_centres, groups, left_out)
    missed, missed_prior = np.split(both[:left_out] - predicted, 2, axis=1)
    trust = _trust(missed, missed_prior)
    own, explained = np.split(np.asarray(model.weights), 2, axis=1)
    weights = np.vstack([own - trust * explained, trust * prior.weights])
    model = make_model(kernel, np.vstack([model.profiles, prior.profiles]), weights)
    return Fitted(
        model, targets[:left_out] - missed + trust * missed_prior, labels[:left_out], trust
    )


def _trust(errors: np.ndarray, prior_errors: np.ndarray) -> float:
    """The weight of the prior that makes left-out errors least, less its standard error."""
    energy = np.square(prior_errors).sum() + np.finfo(float).tiny
    best = (errors * prior_errors).sum() / energy
    doubt = np.linalg.norm(((errors - best * prior_errors) * prior_errors).sum(1)) / energy
    return float(np.clip(best - doubt, 0, 1))


def _shuffled(key: jax.Array, data: ProfileSet) -> tuple[np.ndarray, np.ndarray]:
    """Magnitudes and labels, the classes taking turns, so that the first rows hold them all."""
    check_magnitudes(data)
    labels = data.labelled()[0]
    order = np.asarray(jax.random.permutation(key, len(labels)))
    order = order[np.argsort(labels[order], kind="stable")]
    turns = np.arange(len(order)) - np.searchsorted(labels[order], labels[order])
    order = order[np.argsort(turns, kind="stable")]
    magnitudes = np.abs(data.profiles[order])
    return (magnitudes / magnitudes.max(1, keepdims=True)).astype(np.float32), labels[order]


def _choose_kernel(
    key: jax.Array,
    profiles: np.ndarray,
    targets: np.ndarray,
    recipe: Recipe,
    regress: Callable[..., tuple[Model, np.ndarray]],
) -> Kernel:
    profiles, targets = profiles[:_MOST_LEFT_OUT], targets[:_MOST_LEFT_OUT]
    centred, labels = in_chunks(_align, profiles), targets.argmax(1)
    some = np.resize(centred, (_SCALE_ROWS, centred.shape[1]))

    def draw(coarseness: float) -> Kernel:
        return init_kernel(key, some, recipe.design, fit_frame(centred, coarseness))

    def surprise(kernel: Kernel) -> float:
        count = len(labels)
        _, predicted = regress(
            kernel, profiles, targets, np.full(count, recipe.noise), count, None, count
        )
        return fit_sharpness(predicted, labels).surprise

    if len(labels) < _LEAST_TO_CHOOSE * targets.shape[1] or len(recipe.coarsenesses) == 1:
        return draw(recipe.coarsenesses[0])
    return min(map(draw, recipe.coarsenesses), key=surprise)


def _regress(
    kernel: Kernel,
    rows: np.ndarray,
    targets: np.ndarray,
    noise: np.ndarray,
    most_centres: int,
    groups: np.ndarray | None = None,
    left_out: int = 0,
    *,
    progress: Callable[[int], object] | None,
) -> tuple[Model, np.ndarray]:
    centres = rows[:most_centres]
    model = make_model(kernel, centres, np.zeros((len(centres), 0)))

    def compare(chunk: np.ndarray) -> jax.Array:
        if progress is not None:
            progress(len(chunk))
        return similarities(model, chunk)

    groups = np.arange(len(rows)) if groups is None else groups
    problem = ridge.Problem(
        lambda chosen: in_chunks(compare, rows[chosen]), len(centres), targets, noise, groups
    )
    solved = ridge.solve(problem, left_out)
    return model.replace(weights=jnp.asarray(solved.weights, jnp.float32)), solved.left_out


def _corrupt(key: jax.Array, profiles: np.ndarray, originals: np.ndarray) -> np.ndarray:
    """A faulty copy of each of the rows `originals`. A row's successive copies differ in kind."""
    numbers = np.arange(len(originals))
    is_occluded = (originals + numbers // len(profiles)) % 2 == 0
    if not len(originals):
        return profiles[:0]
    return in_chunks(lambda x: _spoil(key, x, profiles[originals[x]], is_occluded[x]), numbers)


@jax.jit
@functools.partial(jax.vmap, in_axes=(None, 0, 0, 0))
def _spoil(
    key: jax.Array, number: jax.Array, profile: jax.Array, is_occluded: jax.Array
) -> jax.Array:
    """Hide 10 to 40 % of the target, or add pulses 12 to 3 dB under it."""
    strength_key, key = jax.random.split(jax.random.fold_in(key, number))
    profile, strength = (
        signal.align_circular(above_floor(profile)),
        jax.random.uniform(strength_key),
    )
    hidden = signal.occlude(key, profile, signal.target_span(profile), 0.1 + 0.3 * strength)
    hidden = jnp.where(hidden.any(), hidden, profile)
    return jnp.where(is_occluded, hidden, signal.pulse_noise(key, profile, 12 - 9 * strength))


_align = jax.jit(jax.vmap(signal.align_circular))
