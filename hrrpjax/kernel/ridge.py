"""Kernel ridge regression on the host, in double precision, with the fit of each fold."""

import functools
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from scipy import linalg

_ROWS_AT_ONCE, _KEPT_BLOCKS = 1024, 10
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
    targets = problem.targets / deviations
    owners = np.where(problem.folds < folds, problem.folds, -1)
    blocks = [  # The folds' come last, so that they are still at hand.
        block
        for members in (rows[owners == fold] for fold in np.unique(owners))
        for block in np.array_split(members, -(-len(members) // _ROWS_AT_ONCE))
    ]

    @functools.lru_cache(_KEPT_BLOCKS)
    def features(number: int) -> np.ndarray:
        chosen = blocks[number]
        known, rest = among[chosen[chosen < count]], chosen[chosen >= count]
        seen = np.vstack([known, problem.similarities(rest)]) if len(rest) else known
        return linalg.solve_triangular(root, seen.T, lower=True, check_finite=False).T

    def add(
        numbers: Iterable[int], sign: int, normal: np.ndarray, moments: np.ndarray
    ) -> np.ndarray:
        """Change the normal equations in place by some blocks, and solve them."""
        for number in numbers:
            block = features(number) / deviations[blocks[number]]
            linalg.blas.dsyrk(sign, block.T, 1, normal, overwrite_c=True)
            moments += sign * block.T @ targets[blocks[number]]
        return linalg.cho_solve(linalg.cho_factor(normal, check_finite=False), moments)

    normal, moments = np.eye(count, order="F"), np.zeros((count, problem.targets.shape[1]))
    fitted = [add(range(len(blocks)), 1, normal, moments)]
    left_out = np.zeros(targets.shape)
    for fold in range(folds):
        own = [number for number, x in enumerate(blocks) if problem.folds[x[0]] == fold]
        fitted.append(add(own, -1, normal.copy("F"), moments.copy()))
        for number in own:
            left_out[blocks[number]] = features(number) @ fitted[-1]
    weights = [linalg.solve_triangular(root, x, lower=True, trans="T") for x in fitted]
    return Solved(np.stack(weights), left_out)


def _root(gram: np.ndarray, jitter: float) -> np.ndarray:
    """Profiles that are nearly alike magnify the rounding error, and need more jitter."""
    try:
        return linalg.cholesky(gram + jitter * np.eye(len(gram)), lower=True)
    except linalg.LinAlgError:
        return _root(gram, 10 * jitter)
