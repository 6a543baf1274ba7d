"""Kernel ridge regression in single precision, on the device, with the fit of each fold."""

import contextlib
import functools
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from hrrpjax.devices import blas_threads, count_cores
from hrrpjax.devices.arrays import Array, linalg, namespace, portable

_ROWS_AT_ONCE, _KEPT_BLOCKS = 2048, 10
_JITTER = 1e-5  # of the kernel's diagonal, over its rounding error
_THREADED_FROM = 1024  # centres. On fewer, the BLAS's threads only wait for each other.


class RidgeProblem(NamedTuple):
    """Rows to fit, of which the first are the centres.

    Attributes:
        similarities: gives `(rows, centres)` for some row numbers.
        gram: those of the centres themselves, `(centres, centres)`.
        targets: `(rows, outputs)`.
        noise: `(rows,)`, the variance allowed to each.
        folds: `(rows,)`, the fold that leaves each out, or -1.
    """

    similarities: Callable[[np.ndarray], np.ndarray]
    gram: np.ndarray
    targets: np.ndarray
    noise: np.ndarray
    folds: np.ndarray


class Solved(NamedTuple):
    """The solution.

    Attributes:
        weights: `(1 + folds, centres, outputs)`: of all rows, and then without each fold.
        left_out: `(rows, outputs)`, each row's outputs without its fold, or zero if it has none.
    """

    weights: np.ndarray
    left_out: np.ndarray


def solve(problem: RidgeProblem, folds: int = 0) -> Solved:
    """Minimise the squared errors over `noise`, plus the squared norm of the function.

    Where all rows are centres this is exact. Otherwise it is Nyström's approximation, whose time
    is linear in the rows and whose memory does not depend on them. Either way a fold is taken out
    of the solution again, which is much less work than a new fit.
    """
    method = _exact if len(problem.gram) == len(problem.targets) else _nystrom
    owners = np.where(problem.folds < folds, problem.folds, -1)
    is_large = len(problem.gram) >= _THREADED_FROM
    linalg(problem.gram)  # so that its BLAS is loaded
    with blas_threads(count_cores()) if is_large else contextlib.nullcontext():
        return method(problem._replace(folds=owners), folds)


def _exact(problem: RidgeProblem, folds: int) -> Solved:
    """With `A` for the inverse of the noisy Gram matrix, a fold `f` is missed by `A_ff⁻¹ w_f`."""
    held, outputs = np.flatnonzero(problem.folds >= 0), problem.targets.shape[1]
    wanted = np.c_[problem.targets, np.arange(len(problem.gram))[:, None] == held]
    weights, inverse = np.split(
        np.asarray(_solve(_root(problem.gram, problem.noise), wanted)), [outputs], 1
    )
    fitted, left_out = [weights], np.zeros(weights.shape)
    for fold in range(folds):
        columns = inverse[:, is_own := problem.folds[held] == fold]
        missed = np.linalg.solve(columns[own := held[is_own]], weights[own])
        left_out[own] = problem.targets[own] - missed
        fitted.append(weights - columns @ missed)
    return Solved(np.stack(fitted), left_out)


def _nystrom(problem: RidgeProblem, folds: int) -> Solved:
    """In the basis of `root` the norm is the plain one, so the equations are well conditioned."""
    rows, count = np.arange(len(problem.targets)), len(problem.gram)
    root, deviations = _root(problem.gram, np.full(count, _JITTER * count**0.5)), problem.noise**0.5
    blocks = [  # The folds' come last, so that they are still at hand.
        block
        for members in (rows[problem.folds == fold] for fold in np.unique(problem.folds))
        for block in np.array_split(members, -(-len(members) // _ROWS_AT_ONCE))
    ]

    @functools.lru_cache(_KEPT_BLOCKS)
    def features(number: int) -> Array:
        chosen = blocks[number]
        known, rest = problem.gram[chosen[chosen < count]], chosen[chosen >= count]
        seen = np.vstack([known, problem.similarities(rest)]) if len(rest) else known
        return _whiten(root, seen, deviations[chosen])

    def add(numbers: Iterable[int], sign: float, sums: tuple[Array, Array]) -> tuple[Array, Array]:
        for number in numbers:
            targets = problem.targets[blocks[number]] / deviations[blocks[number], None]
            sums = _add(sums, features(number), targets, sign)
        return sums

    def fit(normal: Array, moments: Array) -> Array:
        return _solve(_root(normal, np.ones(count)), moments)

    nothing = np.zeros_like(problem.gram), np.zeros((count, problem.targets.shape[1]))
    whole = add(range(len(blocks)), 1.0, nothing)
    fitted, left_out = [fit(*whole)], np.zeros(problem.targets.shape)
    for fold in range(folds):
        own = [number for number, x in enumerate(blocks) if problem.folds[x[0]] == fold]
        fitted.append(fit(*add(own, -1.0, whole)))
        for number in own:
            found = np.asarray(_outputs(features(number), fitted[-1]))
            left_out[blocks[number]] = found * deviations[blocks[number], None]
    return Solved(np.stack([_unwhiten(root, x) for x in fitted]), left_out)


def _root(gram: Array, diagonal: np.ndarray) -> Array:
    """Profiles that are nearly alike magnify the rounding error, and need a larger diagonal."""
    with contextlib.suppress(np.linalg.LinAlgError):  # where JAX gives NaN
        root = _cholesky(gram, diagonal)
        if np.isfinite(root[-1, -1]):
            return root
    if not np.isfinite(gram).all():
        raise FloatingPointError("the kernel's similarities are not finite")
    return _root(gram, 10 * diagonal + _JITTER)


@portable
def _cholesky(gram: Array, diagonal: Array) -> Array:
    """Of the transpose, which lies in memory as LAPACK wants it."""
    noisy = (gram + namespace(gram).diag(diagonal)).T
    return linalg(gram).cholesky(noisy, lower=True, overwrite_a=True, check_finite=False)


@portable
def _solve(root: Array, wanted: Array) -> Array:
    return linalg(root).cho_solve((root, True), wanted, check_finite=False)


@portable
def _whiten(root: Array, seen: Array, deviations: Array) -> Array:
    """Features `(centres, rows)`, over the rows' deviations."""
    return linalg(root).solve_triangular(root, seen.T / deviations, lower=True, check_finite=False)


@portable
def _unwhiten(root: Array, weights: Array) -> Array:
    return linalg(root).solve_triangular(root, weights, "T", lower=True, check_finite=False)


@portable
def _add(
    sums: tuple[Array, Array], features: Array, targets: Array, sign: float
) -> tuple[Array, Array]:
    """The two sides of the normal equations, with some rows more or less."""
    return sums[0] + sign * (features @ features.T), sums[1] + sign * (features @ targets)


@portable
def _outputs(features: Array, weights: Array) -> Array:
    return features.T @ weights
