"""The amplitudes of atoms whose frequencies are known."""

import jax
import jax.numpy as jnp
from jax.scipy.linalg import cho_factor, cho_solve
from jax.typing import ArrayLike

from hrrpjax.sparse.problem import Lines, atoms, pose, strongest_first

_REWEIGHTINGS = 12


@jax.jit
def debias(
    y: ArrayLike,
    frequencies: jax.Array,
    amplitudes: jax.Array,
    observed: ArrayLike | None = None,
    ridge: ArrayLike = 1e-3,
) -> Lines:
    """Refit the used slots by least squares (Eq. 26), which undoes the shrinkage by `tau`.

    Args:
        y: the samples `(L,)`, or `(pulses, L)`.
        frequencies: `(slots,)`, from any solver.
        amplitudes: `(slots,)`, or `(pulses, slots)`. Slots that hold 0 stay unused.
        observed: a boolean mask `(L,)`.
        ridge: how strongly, relative to an atom's energy, each amplitude is held to the given one.
            It keeps nearly equal atoms from cancelling at huge amplitudes.

    Returns:
        The same atoms with new amplitudes, the strongest first, and their sum.

    Reference:
        The SSM-ANM paper, Eq. 26.

    >>> y = 2 * jnp.exp(2j * jnp.pi * 0.25 * jnp.arange(8))
    >>> round(float(abs(debias(y, jnp.array([0.25]), jnp.array([1.5])).amplitudes[0])), 2)
    2.0
    """
    y, observed, _, scale = pose(y, 0.0, observed, is_joint=jnp.ndim(y) == 2)
    rows = atoms(frequencies, observed.size) * jnp.atleast_2d(amplitudes).any(0)[:, None]
    with jax.default_matmul_precision("highest"):
        gram, pull = _normal_equations(rows * observed, (y - (amplitudes / scale) @ rows).T)
        refitted = amplitudes + scale * _solve(gram, pull, ridge * observed.sum()).T
        return Lines(refitted @ rows, *strongest_first(frequencies, refitted))


def shrunken_amplitudes(
    y: jax.Array, observed: jax.Array, tau: jax.Array, frequencies: jax.Array, is_used: jax.Array
) -> jax.Array:
    """Minimise `|y - x|² / 2 + tau * sum(moduli)` by reweighted least squares."""
    gram, pull = _normal_equations(atoms(frequencies, y.size) * observed * is_used[:, None], y)
    count = observed.sum()

    def reweigh(_: int, amplitudes: jax.Array) -> jax.Array:
        return _solve(gram, pull, tau / (jnp.abs(amplitudes) + 1e-12) + 1e-6 * count)

    amplitudes = jax.lax.fori_loop(0, _REWEIGHTINGS, reweigh, is_used.astype(y.dtype))
    # Reweighting only nears zero, so drop each atom that the others leave no use for.
    is_needed = jnp.abs(pull - gram @ amplitudes + count * amplitudes) > tau
    return reweigh(0, amplitudes * is_needed) * (is_used & is_needed)


def _normal_equations(rows: jax.Array, y: jax.Array) -> tuple[jax.Array, jax.Array]:
    return rows.conj() @ rows.T, rows.conj() @ y


def _solve(gram: jax.Array, pull: jax.Array, ridge: ArrayLike) -> jax.Array:
    return cho_solve(cho_factor(gram + jnp.eye(len(gram)) * ridge, lower=True), pull)
