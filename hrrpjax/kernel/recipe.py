"""From labelled profiles to a kernel model, in closed form."""

import dataclasses
import functools
from collections.abc import Callable
from typing import NamedTuple, TypeVar

import jax
import numpy as np

from hrrpjax import signal
from hrrpjax.data import (
    CrossValidated,
    Folds,
    ProfileSet,
    assign_folds,
    check_domains,
    check_magnitudes,
    is_on_cpu,
)
from hrrpjax.data.groups import host_generator, in_turns, split_key
from hrrpjax.devices import in_batches
from hrrpjax.kernel import ridge
from hrrpjax.kernel.copies import corrupted_copies
from hrrpjax.kernel.frame import ONE_SHOT_DESIGN, Design, fit_frame
from hrrpjax.kernel.model import Heads, KernelModel, blend, describe_all, make_model
from hrrpjax.kernel.similarity import Description, Kernel, init_kernel, similarity, template_scales
from hrrpjax.metrics import fit_temperature

_SCALE_ROWS = 128  # from which the kernel takes its thresholds and scales
_MOST_CHECKED = 1536  # rows, by which a coarseness and the trust are chosen
_FOLDS = 10
_LEAST_TO_CHOOSE = 20  # rows of each class, with which a coarseness is chosen
_MOST_STRETCHED = 64  # rows of each class. With more, another lies nearer than a stretch comes.

_Tree = TypeVar("_Tree")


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
        most_centres: of a head. If rows and copies are more, the robust head takes two thirds as
            many. The simulated rows get half as many.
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
        features: the textures `(rows, features)` of all measured rows.
    """

    model: KernelModel
    left_out: np.ndarray
    labels: np.ndarray
    trust: float
    fold_models: tuple[KernelModel, ...]
    features: np.ndarray


class _Rows(NamedTuple):
    """Magnitudes `(rows, cells)`, one-hot labels less their mean `(rows, classes)`, and folds."""

    profiles: np.ndarray
    targets: np.ndarray
    folds: np.ndarray


class _Regression(NamedTuple):
    """The numbers of the rows that are centres, and the fields of `ridge.Solved`."""

    centres: np.ndarray
    weights: np.ndarray
    left_out: np.ndarray


class _Pool(NamedTuple):
    """Rows as one kernel describes them, of which any may be fitted."""

    kernel: Kernel
    described: Description
    folds: np.ndarray
    progress: Callable[[int], object] | None

    def compare(self, centres: np.ndarray, weights: np.ndarray | None = None) -> Callable:
        """From row numbers to their similarities to those `centres`, or to sums by `weights`."""
        others = _take(self.described, centres)
        others = others if is_on_cpu() else jax.device_put(others)
        scales = template_scales(self.kernel, others.templates)

        def some(rows: np.ndarray) -> np.ndarray:
            seen = similarity(self.kernel, _take(self.described, rows), others, scales)
            return seen if weights is None else (np.asarray(seen) @ weights).swapaxes(0, 1)

        return functools.partial(in_batches, some, progress=self.progress)

    def gram(self, centres: np.ndarray) -> np.ndarray:
        """`compare` of `centres` with themselves. NumPy takes any shapes, so it does half."""
        if not is_on_cpu():
            return self.compare(centres)(centres)
        own = _take(self.described, centres)
        both = own, template_scales(self.kernel, own.templates)

        def onward(rows: np.ndarray) -> np.ndarray:
            seen = similarity(self.kernel, _take(own, rows), *_take(both, slice(rows[0], None)))
            return np.pad(seen, ((0, 0), (rows[0], 0)))

        upper = in_batches(onward, np.arange(len(centres)), progress=self.progress)
        return np.maximum(upper, upper.T)

    def regress(
        self, rows: np.ndarray, targets: np.ndarray, noise: np.ndarray | float, centres: int
    ) -> _Regression:
        """Fit `targets` at those `rows`, of which the first are centres."""
        compare, noise = self.compare(chosen := rows[:centres]), np.broadcast_to(noise, len(rows))
        problem = ridge.RidgeProblem(
            lambda some: compare(rows[some]), self.gram(chosen), targets, noise, self.folds[rows]
        )
        return _Regression(chosen, *ridge.solve(problem, self.folds.max() + 1))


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
    return CrossValidated(fitted.model, fitted.fold_models, fitted.features)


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
    kernel_key, copy_key, order_key = split_key(key, 3)
    if folds is None:
        owners = assign_folds(order_key, measured.labelled()[0], np.arange(len(measured)), _FOLDS)
        folds = Folds(owners, np.full(len(simulated or ()), -1))
    order, rows = _shuffled(order_key, measured, folds.measured)
    count, classes = rows.targets.shape
    originals = np.arange(min(recipe.copies * count, recipe.most_copies)) % count
    copies = _take(rows, originals)._replace(
        profiles=corrupted_copies(copy_key, rows.profiles, originals)
    )
    drawn = [] if simulated is None else [_shuffled(order_key, simulated, folds.simulated)[1]]
    profiles, targets, owners = map(np.concatenate, zip(rows, copies, *drawn, strict=True))
    own, theirs = np.split(np.arange(len(profiles)), [count + len(originals)])
    checked = _choose_kernel(kernel_key, rows, recipe, progress)
    described = checked.described
    if len(fresh := profiles[len(checked.folds) :]):
        parts = zip(described, describe_all(checked.kernel, fresh), strict=True)
        described = Description(*map(np.concatenate, parts))
    pool = checked._replace(described=described, folds=owners)

    prior = _Regression(theirs, np.zeros((owners.max() + 2, 0, classes)), targets[:0])
    trust, expected = 0.0, np.zeros((len(own), 1, classes))
    unseen = expected[:, 0]
    if simulated is not None:
        prior = pool.regress(
            theirs, targets[theirs], recipe.simulated_noise, recipe.most_centres // 2
        )
        expected = pool.compare(prior.centres, prior.weights)(own)
        unseen = expected[own, owners[own] + 1]
        trust = _trust(checked, targets, unseen, recipe)

    rest = targets[own] - trust * expected[:, 0]
    clean = pool.regress(own[:count], rest[:count], recipe.noise, recipe.most_centres)
    robust = _fit_robust(pool, rest, count, recipe)
    centres = np.unique(np.concatenate([x.centres for x in (clean, robust, prior)]))

    def heads(clean: np.ndarray, robust: np.ndarray) -> Heads:
        return Heads(clean, robust[:, :-1], robust[:, -1:])

    def weights(fold: int) -> Heads:
        spread = np.zeros((3, len(centres), classes + 1), np.float32)
        for table, x in zip(spread, (clean, robust, prior), strict=True):
            table[np.searchsorted(centres, x.centres), : x.weights.shape[2]] = x.weights[fold]
        both = spread[:2] + trust * spread[2]
        return heads(both[0, :, :-1], both[1])

    is_measured = centres < count
    model = make_model(
        pool.kernel, profiles[centres], weights(0), is_measured, _take(described, centres)
    )
    others = tuple(
        model.replace(
            weights=weights(fold + 1), is_measured=is_measured & (owners[centres] != fold)
        )
        for fold in range(owners.max() + 1)
    )
    scores, held = blend(heads(clean.left_out, robust.left_out[:count])), rows.folds >= 0
    left_out = (scores + trust * unseen[:count])[held]
    features = described.texture[np.argsort(order)]
    return KernelFit(model, left_out, rows.targets[held].argmax(1), trust, others, features)


def _fit_robust(pool: _Pool, targets: np.ndarray, count: int, recipe: KernelRecipe) -> _Regression:
    """To the classes and to being a copy, from the first `count` rows and their copies."""
    rows = np.arange(len(targets))
    targets = np.c_[targets, rows >= count]
    if len(rows) <= recipe.most_centres:
        noise = np.where(rows < count, recipe.noise, recipe.copy_noise)
        return pool.regress(rows, targets, noise, len(rows))
    # Too few centres could not follow the rows closely and their copies too, so all count alike.
    most = max(1, 2 * recipe.most_centres // 3)
    rows = np.roll(rows, min(len(rows) - count, most - min(count, most // 2)))  # the last copies
    found = pool.regress(rows, targets[rows], recipe.copy_noise, most)
    return found._replace(left_out=found.left_out[np.argsort(rows)])


def _trust(pool: _Pool, targets: np.ndarray, expected: np.ndarray, recipe: KernelRecipe) -> float:
    """The weight of the prior that makes left-out errors least, less its standard error."""
    # The fit is linear in its targets, so one solve serves every weight.
    rows = np.arange(len(pool.folds))
    both = np.hstack([targets[rows], expected[rows]])
    missed = both - pool.regress(rows, both, recipe.noise, recipe.most_centres).left_out
    errors, prior_errors = np.split(missed[pool.folds >= 0], 2, axis=1)
    energy = np.square(prior_errors).sum() + np.finfo(float).tiny
    best = (errors * prior_errors).sum() / energy
    doubt = np.linalg.norm(((errors - best * prior_errors) * prior_errors).sum(1)) / energy
    return float(np.clip(best - doubt, 0, 1))


def _shuffled(key: jax.Array, data: ProfileSet, folds: np.ndarray) -> tuple[np.ndarray, _Rows]:
    """A random order in which the classes take turns, and the rows in it."""
    check_magnitudes(data)
    labels, names = data.labelled()
    order = in_turns(labels, host_generator(key).permutation(len(labels)))
    magnitudes = np.abs(data.profiles[order])
    profiles = (magnitudes / magnitudes.max(1, keepdims=True)).astype(np.float32)
    return order, _Rows(profiles, np.eye(len(names))[labels[order]] - 1 / len(names), folds[order])


def _choose_kernel(
    key: jax.Array, rows: _Rows, recipe: KernelRecipe, progress: Callable[[int], object] | None
) -> _Pool:
    """The first rows, as the kernel of the best coarseness describes them."""
    (count, classes), rows = rows.targets.shape, _take(rows, slice(_MOST_CHECKED))
    centred, held = in_batches(signal.align_circular, rows.profiles), rows.folds >= 0
    some = np.resize(centred, (_SCALE_ROWS, centred.shape[1]))
    design = recipe.design if count >= 3 * classes else recipe.one_shot_design
    if count > _MOST_STRETCHED * classes:
        design = design._replace(stretches=(1.0,))

    def draw(coarseness: float) -> _Pool:
        kernel = init_kernel(key, some, design, fit_frame(centred, coarseness))
        return _Pool(kernel, describe_all(kernel, rows.profiles), rows.folds, progress)

    def negative_log_likelihood(pool: _Pool) -> float:
        fitted = pool.regress(np.arange(len(held)), rows.targets, recipe.noise, recipe.most_centres)
        labels = rows.targets[held].argmax(1)
        return fit_temperature(fitted.left_out[held], labels).negative_log_likelihood

    if len(held) < _LEAST_TO_CHOOSE * classes or len(recipe.coarsenesses) == 1:
        return draw(recipe.coarsenesses[0])
    return min(map(draw, recipe.coarsenesses), key=negative_log_likelihood)


def _take(rows: _Tree, chosen: np.ndarray | slice) -> _Tree:
    return jax.tree.map(lambda x: x[chosen], rows)
