"""From labelled profiles to a kernel model, in closed form."""

import dataclasses
import functools
from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from hrrpjax import signal
from hrrpjax.data import (
    CrossValidated,
    Folds,
    ProfileSet,
    assign_folds,
    check_domains,
    check_magnitudes,
    in_chunks,
)
from hrrpjax.data.groups import in_turns
from hrrpjax.kernel import ridge
from hrrpjax.kernel.frame import ONE_SHOT_DESIGN, Design, fit_frame
from hrrpjax.kernel.model import Heads, KernelModel, blend, describe_all, make_model, similarities
from hrrpjax.kernel.similarity import Kernel, init_kernel
from hrrpjax.metrics import fit_temperature

_SCALE_ROWS = 128  # from which the kernel takes its thresholds and scales
_MOST_CHECKED = 1536  # rows, by which a coarseness and the trust are chosen
_FOLDS = 10
_LEAST_TO_CHOOSE = 20  # rows of each class, with which a coarseness is chosen


@dataclasses.dataclass(frozen=True)
class KernelRecipe:
    """Everything that decides a fit, apart from the data and the key.

    Attributes:
        design: the kernel's constants.
        coarsenesses: of the frame. With enough rows, the best by cross-validation, else the first.
        noise: the ridge of a measured row.
        copies: of each measured row, occluded and hit by pulses in turn.
        most_copies: of all rows together.
        copy_noise: the ridge of a copy.
        simulated_noise: the ridge of a simulated row.
        most_centres: of the measured rows and their copies. Half as many simulated ones are added.
        one_shot_design: takes the place of `design` with under three rows a class.
    """

    design: Design = Design()
    coarsenesses: tuple[float, ...] = (1.0, 0.5, 2.0)
    noise: float = 0.02
    copies: int = 8
    most_copies: int = 6000
    copy_noise: float = 0.2
    simulated_noise: float = 0.2
    most_centres: int = 4096
    one_shot_design: Design = ONE_SHOT_DESIGN


class KernelFit(NamedTuple):
    """The model, and how it does on training rows that it is made to forget.

    Attributes:
        model: takes profiles of the training rows' cells.
        left_out: the scores `(rows, classes)` of some measured rows, each without its fold.
        labels: theirs.
        trust: the weight, from 0 to 1, that the simulated data has earned on the measured rows.
        fold_models: the model without each fold.
    """

    model: KernelModel
    left_out: np.ndarray
    labels: np.ndarray
    trust: float
    fold_models: tuple[KernelModel, ...]


class _Rows(NamedTuple):
    """Magnitudes `(rows, cells)`, one-hot labels less their mean `(rows, classes)`, and folds."""

    profiles: np.ndarray
    targets: np.ndarray
    folds: np.ndarray


class _Regression(NamedTuple):
    """Centres, and the fields of `ridge.Solved`."""

    centres: np.ndarray
    weights: np.ndarray
    left_out: np.ndarray


_Regress = Callable[..., _Regression]


def kernel_ridge(
    key: jax.Array,
    measured: ProfileSet,
    simulated: ProfileSet | None = None,
    recipe: KernelRecipe = KernelRecipe(),
    *,
    folds: Folds | None = None,
    progress: Callable[[int], object] | None = None,
) -> CrossValidated:
    """`fit` as a `data.Method`."""
    fitted = fit(key, measured, simulated, recipe, folds=folds, progress=progress)
    return CrossValidated(fitted.model, fitted.fold_models)


def fit(
    key: jax.Array,
    measured: ProfileSet,
    simulated: ProfileSet | None = None,
    recipe: KernelRecipe = KernelRecipe(),
    *,
    folds: Folds | None = None,
    progress: Callable[[int], object] | None = None,
) -> KernelFit:
    """Fit kernel ridge regression to the classes. It uses no aspects, and needs no alignment.

    A model of the simulated rows alone is the prior mean, as far as it explains the measured ones.
    So a poor simulator is ignored.

    Args:
        key: the source of the filters, the copies and the choice of centres.
        measured: the training rows.
        simulated: rows with the same class names and cells.
        recipe: the settings.
        folds: of the cross-validation. By default there are ten, and each row is a group.
        progress: called with the number of rows compared since the last call.
    """
    check_domains(measured, simulated)
    kernel_key, copy_key, order_key = jax.random.split(key, 3)
    if folds is None:
        owners = assign_folds(order_key, measured.labelled()[0], np.arange(len(measured)), _FOLDS)
        folds = Folds(owners, np.full(len(simulated or ()), -1))
    rows = _shuffled(order_key, measured, folds.measured)
    count, checked = len(rows.targets), _Rows(*(x[:_MOST_CHECKED] for x in rows))
    regress = functools.partial(
        _regress,
        folds=folds.measured.max() + 1,
        most_centres=recipe.most_centres,
        progress=progress,
    )
    kernel = _choose_kernel(kernel_key, checked, recipe, regress)

    originals = np.arange(min(recipe.copies * count, recipe.most_copies)) % count
    sources = np.append(np.arange(count), originals)
    is_copy = np.arange(len(sources)) >= count
    profiles = np.vstack([rows.profiles, corrupted_copies(copy_key, rows.profiles, originals)])
    targets, owners = rows.targets[sources], rows.folds[sources]
    nothing = np.zeros((folds.measured.max() + 2, 0, targets.shape[1]))
    prior, trust = _Regression(profiles[:0], nothing, targets[:0]), 0.0
    expected = unseen = np.zeros_like(targets)
    if simulated is not None:
        drawn = _shuffled(order_key, simulated, folds.simulated)
        prior = regress(
            kernel, drawn, recipe.simulated_noise, most_centres=recipe.most_centres // 2
        )
        by_fold = _predict(kernel, prior, profiles)
        expected, unseen = by_fold[:, 0], by_fold[np.arange(len(owners)), owners + 1]
        trust = _trust(kernel, checked, unseen[: len(checked.folds)], recipe.noise, regress)

    rest = targets - trust * expected
    clean = regress(kernel, rows._replace(targets=rest[:count]), recipe.noise)
    noise = np.where(is_copy, recipe.copy_noise, recipe.noise)
    robust = regress(kernel, _Rows(profiles, np.c_[rest, is_copy], owners), noise)

    def heads(clean: np.ndarray, robust: np.ndarray) -> Heads:
        return Heads(clean, robust[:, :-1], robust[:, -1:])

    def weights(fold: int) -> Heads:
        # The clean head's centres are the first of the robust head's.
        missing, trusted = len(robust.centres) - len(clean.centres), trust * prior.weights[fold]
        own = heads(np.pad(clean.weights[fold], ((0, missing), (0, 0))), robust.weights[fold])
        both = zip(own, heads(trusted, np.pad(trusted, ((0, 0), (0, 1)))), strict=True)
        return Heads(*(np.vstack(x).astype(np.float32) for x in both))

    centres = np.vstack([robust.centres, prior.centres])
    is_measured = np.arange(len(centres)) < len(clean.centres)
    model = make_model(kernel, centres, weights(0), is_measured)
    others = tuple(
        model.replace(
            weights=weights(fold + 1),
            is_measured=is_measured & (np.resize(rows.folds, len(centres)) != fold),
        )
        for fold in range(len(prior.weights) - 1)
    )
    scores = np.asarray(blend(heads(clean.left_out, robust.left_out[:count])))
    held = rows.folds >= 0
    left_out = (scores + trust * unseen[:count])[held]
    return KernelFit(model, left_out, rows.targets[held].argmax(1), trust, others)


def _trust(
    kernel: Kernel, rows: _Rows, expected: np.ndarray, noise: float, regress: _Regress
) -> float:
    """The weight of the prior that makes left-out errors least, less its standard error."""
    # The fit is linear in its targets, so one solve serves every weight.
    both = np.hstack([rows.targets, expected])
    missed = both - regress(kernel, rows._replace(targets=both), noise).left_out
    errors, prior_errors = np.split(missed[rows.folds >= 0], 2, axis=1)
    energy = np.square(prior_errors).sum() + np.finfo(float).tiny
    best = (errors * prior_errors).sum() / energy
    doubt = np.linalg.norm(((errors - best * prior_errors) * prior_errors).sum(1)) / energy
    return float(np.clip(best - doubt, 0, 1))


def _shuffled(key: jax.Array, data: ProfileSet, folds: np.ndarray) -> _Rows:
    check_magnitudes(data)
    labels, names = data.labelled()
    order = in_turns(labels, np.asarray(jax.random.permutation(key, len(labels))))
    magnitudes = np.abs(data.profiles[order])
    profiles = (magnitudes / magnitudes.max(1, keepdims=True)).astype(np.float32)
    return _Rows(profiles, np.eye(len(names))[labels[order]] - 1 / len(names), folds[order])


def _choose_kernel(key: jax.Array, rows: _Rows, recipe: KernelRecipe, regress: _Regress) -> Kernel:
    centred, (count, classes) = in_chunks(_align, rows.profiles), rows.targets.shape
    some = np.resize(centred, (_SCALE_ROWS, centred.shape[1]))
    design = recipe.design if count >= 3 * classes else recipe.one_shot_design

    def draw(coarseness: float) -> Kernel:
        return init_kernel(key, some, design, fit_frame(centred, coarseness))

    def negative_log_likelihood(kernel: Kernel) -> float:
        predicted, held = regress(kernel, rows, recipe.noise).left_out, rows.folds >= 0
        labels = rows.targets[held].argmax(1)
        return fit_temperature(predicted[held], labels).negative_log_likelihood

    if count < _LEAST_TO_CHOOSE * classes or len(recipe.coarsenesses) == 1:
        return draw(recipe.coarsenesses[0])
    return min(map(draw, recipe.coarsenesses), key=negative_log_likelihood)


def _regress(
    kernel: Kernel,
    rows: _Rows,
    noise: np.ndarray | float,
    *,
    folds: int,
    most_centres: int,
    progress: Callable[[int], object] | None,
) -> _Regression:
    centres, count = rows.profiles[:most_centres], len(rows.profiles)
    compare = functools.partial(similarities, kernel, describe_all(kernel, centres))
    problem = ridge.RidgeProblem(
        lambda chosen: in_chunks(compare, rows.profiles[chosen], progress=progress),
        len(centres),
        rows.targets,
        np.broadcast_to(noise, count),
        rows.folds,
    )
    return _Regression(centres, *ridge.solve(problem, folds))


def _predict(kernel: Kernel, fitted: _Regression, profiles: np.ndarray) -> np.ndarray:
    compare = functools.partial(similarities, kernel, describe_all(kernel, fitted.centres))
    return in_chunks(lambda x: (np.asarray(compare(x)) @ fitted.weights).swapaxes(0, 1), profiles)


_align = jax.jit(jax.vmap(signal.align_circular))


def corrupted_copies(key: jax.Array, profiles: np.ndarray, originals: np.ndarray) -> np.ndarray:
    """A copy of each of the rows `originals`. A row's successive copies differ in kind."""
    if not len(originals):
        return profiles[:0]
    numbers = np.arange(len(originals))
    is_occluded = (originals + numbers // len(profiles)) % 2 == 0
    return in_chunks(lambda x: _corrupt(key, x, profiles[originals[x]], is_occluded[x]), numbers)


@jax.jit
@functools.partial(jax.vmap, in_axes=(None, 0, 0, 0))
def _corrupt(
    key: jax.Array, number: jax.Array, profile: jax.Array, is_occluded: jax.Array
) -> jax.Array:
    """Hide 10 to 40 % of the target, or add pulses 12 to 3 dB under it."""
    strength_key, key = jax.random.split(jax.random.fold_in(key, number))
    profile = signal.align_circular(signal.above_floor(profile))
    strength = jax.random.uniform(strength_key)
    hidden = signal.occlude(key, profile, signal.target_span(profile), 0.1 + 0.3 * strength)
    hidden = jnp.where(hidden.any(), hidden, profile)
    return jnp.where(is_occluded, hidden, signal.pulse_noise(key, profile, 12 - 9 * strength))
