"""Scores of generated profiles that a blurred mean, or a copy of the training set, does not win."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.typing import ArrayLike

_COPY_RATIO = 1 / 3


class Nearest(NamedTuple):
    """For each query, the nearest `row` of a set, its `distance`, and that of the `runner_up`."""

    row: jax.Array
    distance: jax.Array
    runner_up: jax.Array

    @property
    def is_copy(self) -> jax.Array:
        """Whether the query lies three times nearer to that row than to any other."""
        return self.distance <= _COPY_RATIO * self.runner_up


class Novelty(NamedTuple):
    """How far generated profiles keep from the training rows.

    Attributes:
        ratio: their median distance to the nearest training row, over that of held-out real rows.
        copies: the share that lie three times nearer to one training row than to any other.
    """

    ratio: jax.Array
    copies: jax.Array


def frechet_distance(first: ArrayLike, second: ArrayLike) -> float:
    """The Wasserstein-2 distance between Gaussians fitted to two sets `(rows, cells)`.

    It is in the profiles' unit. Finite samples of one distribution lie above 0, so compare it only
    at equal sizes, and with that of real rows. It runs on the host, in double precision.

    >>> rows = np.random.default_rng(0).normal(size=(50, 4))
    >>> round(frechet_distance(rows, rows + [3, 4, 0, 0]), 4)
    5.0
    """
    sets = [np.asarray(rows, float) for rows in (first, second)]
    if min(map(len, sets)) < 2:
        raise ValueError("each set needs at least two rows")
    # Each R has R.T @ R = covariance, so no square root of a near-singular matrix is needed.
    a, b = (np.array(np.linalg.qr(x - x.mean(0), "r")) / np.sqrt(len(x) - 1) for x in sets)
    spread = np.square(a).sum() + np.square(b).sum() - 2 * np.linalg.norm(a @ b.T, "nuc")
    return float(np.sqrt(np.square(sets[0].mean(0) - sets[1].mean(0)).sum() + max(spread, 0)))


@jax.jit
def diversity(draws: ArrayLike) -> jax.Array:
    """The mean distance between profiles `(draws, ..., cells)` of one condition, as `(...)`.

    >>> float(diversity(jnp.array([[0.0, 0.0], [3.0, 4.0]])))
    5.0
    """
    draws = jnp.asarray(draws, float)
    if len(draws) < 2:
        raise ValueError("diversity needs at least two draws of each condition")
    one, other = np.triu_indices(len(draws), 1)
    return _length(draws[one] - draws[other]).mean(0)


@jax.jit
def energy_score(draws: ArrayLike, real: ArrayLike) -> jax.Array:
    """The mean distance of `(draws, ..., cells)` from `real` `(..., cells)`, less half their own.

    Its expectation is least when draws follow the real distribution of that condition (Gneiting and
    Raftery, "Strictly Proper Scoring Rules, Prediction, and Estimation").
    """
    errors = _length(jnp.asarray(draws, float) - real)
    return errors.mean(0) - diversity(draws) / 2


@jax.jit
def nearest_rows(queries: jax.Array, rows: jax.Array) -> Nearest:
    """Search `(rows, cells)` for each of `(queries, cells)`, by Euclidean distance.

    A repeat of the nearest row is not the runner-up.
    """
    centre = rows.mean(0, dtype=float)
    rows = rows - centre
    halves = jnp.square(rows).sum(-1) / 2
    marks = (rows * np.cos(np.arange(rows.shape[1]))).sum(-1)  # equal only for equal rows

    def search(query: jax.Array) -> Nearest:
        costs = halves - jnp.matmul(rows, query, precision="highest")
        best = costs.argmin()
        is_twin = (costs == costs[best]) & (marks == marks[best])
        second = jnp.where(is_twin, jnp.inf, costs).argmin()
        # Measured afresh, since the costs lose a small distance to rounding.
        return Nearest(best, *(jnp.linalg.norm(rows[row] - query) for row in (best, second)))

    return jax.lax.map(search, queries - centre, batch_size=128)


@jax.jit
def novelty(generated: jax.Array, training: jax.Array, held_out: jax.Array) -> Novelty:
    """Check `(rows, cells)` for copies of `training`, with real `held_out` rows as the scale."""
    ours, real = nearest_rows(generated, training), nearest_rows(held_out, training)
    return Novelty(jnp.median(ours.distance) / jnp.median(real.distance), ours.is_copy.mean())


def _length(gaps: jax.Array) -> jax.Array:
    """With a gradient of 0 at 0, where a generator's training begins."""
    import optax  # Labelling a profile takes less time than this import.

    return optax.safe_norm(gaps, 0.0, axis=-1)
