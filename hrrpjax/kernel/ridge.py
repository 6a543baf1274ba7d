"""Kernel ridge regression on the host, in double precision, with the fit of each fold."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import linalg

_ROWS_AT_ONCE = 1024
_JITTER = 1e-6  # of the kernel's diagonal, over its rounding error in single precision


class RidgeProblem(NamedTuple):
    """Rows to fit, of which the first are the centres.

    Attributes:
        similarities: gives `(rows, centres)` for some row numbers.
        centres: how many there are.
        targets: `(rows, outputs)`.
        noise: `(rows,)`, the variance allowed to each.
        folds: `(rows,)`, the fold that leaves each out, or -1.
    """

    similarities: Callable[[np.ndarray], np.ndarray]
    centres: int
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
    is linear in the rows and whose memory does not depend on them. A fold is taken out of the
    normal equations again, which is much less work than a new fit.
    """
    rows, count = np.arange(len(problem.targets)), problem.centres
    among = problem.similarities(rows[:count]).astype(float)
    # In this basis the norm is the plain one, so the equations are well conditioned.
    root = _root((among + among.T) / 2, _JITTER * count**0.5)
    deviations = problem.noise[:, None] ** 0.5

    def features(chosen: np.ndarray) -> np.ndarray:
        known, rest = among[chosen[chosen < count]], chosen[chosen >= count]
        seen = np.vstack([known, problem.similarities(rest)]) if len(rest) else known
        return linalg.solve_triangular(root, seen.T, lower=True, check_finite=False).T

    def equations(chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray, list[np.ndarray]]:
        normal, moments = np.zeros((count, count)), np.zeros((count, problem.targets.shape[1]))
        kept = []
        for part in _blocks(chosen):
            block = features(part) / deviations[part]
            normal += block.T @ block
            moments += block.T @ (problem.targets[part] / deviations[part])
            kept += [block * deviations[part]] * (len(chosen) <= _ROWS_AT_ONCE)
        return normal, moments, kept

    normal, moments, _ = equations(rows)
    normal[np.diag_indices(count)] += 1
    fitted, left_out = [_solve(normal, moments)], np.zeros(problem.targets.shape)
    for members in (rows[problem.folds == fold] for fold in range(folds)):
        if not len(members):
            fitted.append(fitted[0])
            continue
        own_normal, own_moments, kept = equations(members)
        fitted.append(_solve(normal - own_normal, moments - own_moments))
        left_out[members] = np.vstack(
            [x @ fitted[-1] for x in kept or map(features, _blocks(members))]
        )
    weights = [linalg.solve_triangular(root, x, lower=True, trans="T") for x in fitted]
    return Solved(np.stack(weights), left_out)


def _blocks(rows: np.ndarray) -> list[np.ndarray]:
    return np.split(rows, range(_ROWS_AT_ONCE, len(rows), _ROWS_AT_ONCE))


def _solve(normal: np.ndarray, moments: np.ndarray) -> np.ndarray:
    return linalg.cho_solve(linalg.cho_factor(normal, check_finite=False), moments)


def _root(gram: np.ndarray, jitter: float) -> np.ndarray:
    """Profiles that are nearly alike magnify the rounding error, and need more jitter."""
    try:
        return linalg.cholesky(gram + jitter * np.eye(len(gram)), lower=True)
    except linalg.LinAlgError:
        return _root(gram, 10 * jitter)
