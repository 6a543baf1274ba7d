"""Anderson acceleration of a fixed-point iteration `x -> x + g(x)` on real vectors."""

from typing import NamedTuple

import jax
import jax.numpy as jnp

from hrrpjax.sparse.certificate import energy

_DEPTH = 8


class History(NamedTuple):
    """The last plain iterate and its `g`, each `(n,)`, and the latest changes of both."""

    iterate: jax.Array
    residual: jax.Array
    iterate_changes: jax.Array
    residual_changes: jax.Array
    steps: jax.Array


def forget(size: int) -> History:
    """An empty history."""
    vector, changes = jnp.zeros(size), jnp.zeros((_DEPTH, size))
    return History(vector, vector, changes, changes, jnp.zeros((), int))


def accelerate(history: History, x: jax.Array, residual: jax.Array) -> tuple[jax.Array, History]:
    """The next `x`: the mix of recent iterates whose residuals cancel best.

    If the last mix made the residual much longer, go back to the plain iterate and start afresh.
    """
    iterate, row = x + residual, (history.steps - 1) % _DEPTH
    iterate_changes = history.iterate_changes.at[row].set(iterate - history.iterate)
    changes = history.residual_changes.at[row].set(residual - history.residual)
    is_known = jnp.arange(_DEPTH) < history.steps
    gram = jnp.where(is_known & is_known[:, None], changes @ changes.T, 0)
    ridge = 1e-4 * jnp.diag(gram) + 1e-6 * jnp.square(iterate_changes).sum(1) + 1e-30
    weights = jnp.linalg.solve(gram + jnp.diag(ridge), jnp.where(is_known, changes @ residual, 0))
    has_failed = (history.steps > 1) & (energy(residual) > 4 * energy(history.residual))
    steps = jnp.where(has_failed, 0, history.steps + 1)
    following = jnp.where(has_failed, history.iterate, iterate - weights @ iterate_changes)
    return following, History(iterate, residual, iterate_changes, changes, steps)
