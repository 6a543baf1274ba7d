"""Atomic-norm minimisation in its semidefinite form, by ADMM: the reference method.

    minimise |y - x|² / 2 + tau (T[0, 0] + t) / 2   over   [[T, x], [x^H, t]] >= 0, T Toeplitz

It follows "Atomic Norm Denoising with Applications to Line Spectral Estimation", with the two
diagonal blocks rescaled to like sizes and with Anderson acceleration.
"""

import functools
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.typing import ArrayLike

from hrrpjax.sparse.amplitudes import shrunken_amplitudes
from hrrpjax.sparse.certificate import duality_gap, energy, periodogram
from hrrpjax.sparse.derivatives import implicitly
from hrrpjax.sparse.problem import (
    SLOTS,
    TOLERANCE,
    Agree,
    Problem,
    Solution,
    any_scale,
    strongest_first,
    synthesize,
    wrap,
)

MAX_ADMM_SAMPLES = 1024

_PENALTY, _BALANCE, _RELAXATION = 2.5, 0.5, 1.6
_CHECK_EVERY = 6  # steps, at the most, since finding the atoms costs several
_DEPTH = 8  # of Anderson acceleration


class _History(NamedTuple):
    """The last plain iterate and its `g`, each `(n,)`, and the latest changes of both."""

    iterate: jax.Array
    residual: jax.Array
    iterate_changes: jax.Array
    residual_changes: jax.Array
    steps: jax.Array


class _State(NamedTuple):
    point: jax.Array  # the semidefinite matrix less its scaled multiplier, as real numbers
    history: _History
    values: jax.Array  # its eigenvalues and eigenvectors
    vectors: jax.Array
    dual: jax.Array
    estimate: jax.Array  # of the gap
    iterations: jax.Array


@any_scale
@jax.jit(static_argnames=("slots", "tolerance", "max_iterations"))
def anm_admm(
    y: ArrayLike,
    tau: ArrayLike,
    observed: ArrayLike | None = None,
    *,
    slots: int = SLOTS,
    tolerance: float = TOLERANCE,
    max_iterations: int = 1000,
) -> Solution:
    """Solve the problem of `anm` in its semidefinite form, by ADMM. This is the reference solver.

        minimise |y - x|² / 2 + tau (T[0, 0] + t) / 2   over   [[T, x], [x^H, t]] >= 0, T Toeplitz

    Every step takes an eigendecomposition. The frequencies come from `T` by ESPRIT.

    Args:
        y: the samples `(L,)`, at any scale.
        tau: the weight, as from `weight_for_noise`.
        observed: a boolean mask `(L,)`. Other samples are ignored.
        slots: the most atoms.
        tolerance: the relative duality gap at which to stop.
        max_iterations: the most steps.

    Returns:
        The atoms, their sum, and the duality gap of those very atoms.

    Reference:
        "Atomic Norm Denoising with Applications to Line Spectral Estimation".

    >>> y = 2 * jnp.exp(2j * jnp.pi * 0.123 * jnp.arange(32))
    >>> round(float(anm_admm(y, 16.0).frequencies[0]), 3)
    0.123
    """
    solve = functools.partial(_solve, slots, tolerance, max_iterations)
    return implicitly(solve, y, tau, observed, slots, tolerance)


def _solve(
    slots: int, tolerance: float, max_iterations: int, problem: Problem, _: Agree
) -> Solution:
    y, observed, tau, scale = problem
    if y.size > MAX_ADMM_SAMPLES:
        raise ValueError(f"anm_admm takes at most {MAX_ADMM_SAMPLES} samples: use anm")
    size = y.size + 1

    def report(state: _State, frequencies: jax.Array, is_used: jax.Array) -> Solution:
        amplitudes = shrunken_amplitudes(y, observed, tau, frequencies, is_used)
        signal = synthesize(frequencies, amplitudes, y.size)
        gap = duality_gap(y, tau, signal * observed, jnp.abs(amplitudes).sum(), state.dual)
        found = strongest_first(frequencies, scale * amplitudes)
        return Solution(scale * signal, *found, gap, state.iterations, gap <= tolerance)

    def advance(carry: tuple[_State, Solution]) -> tuple[_State, Solution]:
        state, last = carry

        def goes_on(state: _State) -> jax.Array:
            is_soon = state.iterations < last.iterations + _CHECK_EVERY
            return (state.iterations < max_iterations) & ((state.estimate > tolerance) | is_soon)

        state = jax.lax.while_loop(goes_on, functools.partial(_step, problem, tolerance), state)
        return state, report(state, *_frequencies(state.values, state.vectors))

    # The empty answer is tried first. It is right if no atom correlates with y by more than tau.
    dual = y * (1 / jnp.maximum(periodogram(y, tolerance).dual_norm, tau + 1e-30))
    gap = duality_gap(y, tau, 0 * y, jnp.zeros(()), dual)
    numbers, zero = 2 * size * size, jnp.zeros((), int)
    empty = Solution(0 * y, jnp.zeros(y.size), 0 * y, gap, zero, gap <= tolerance)
    spectrum = jnp.zeros(size), jnp.eye(size, dtype=y.dtype)
    start = _State(jnp.zeros(numbers), _forget(numbers), *spectrum, dual, gap, zero)
    state, found = jax.lax.while_loop(
        lambda carry: (carry[1].gap > tolerance) & (carry[1].iterations < max_iterations),
        advance,
        (start, empty),
    )
    if slots >= y.size:
        return found
    return report(state, found.frequencies[:slots], found.amplitudes[:slots] != 0)


def _step(problem: Problem, tolerance: float, state: _State) -> _State:
    """Project on the semidefinite cone, then minimise over the Toeplitz form.

    The objective is divided by `tau`, so that the noise-free problem needs no case of its own.
    """
    y, observed, tau, _ = problem
    samples = y.size
    penalty = _PENALTY / jnp.abs(jnp.fft.fft(y, 4 * samples)).max()
    prices = np.append(np.full(samples, _BALANCE), 1 / _BALANCE) / (2 * samples**0.5)

    point = jax.lax.complex(*state.point.reshape(2, samples + 1, samples + 1))
    values, vectors = jnp.linalg.eigh(point)
    semidefinite = (vectors * jnp.maximum(values, 0)) @ vectors.conj().T
    aim = 2 * semidefinite - point - np.diag(prices) / penalty
    column = (aim[:-1, -1] + aim[-1, :-1].conj()) / 2
    dual = observed * (y - column) * (2 * penalty / (1 + 2 * tau * penalty))
    x = column + dual * (1 / (2 * penalty))
    structured = jnp.block(
        [[_nearest_toeplitz(aim[:-1, :-1]), x[:, None]], [x[None].conj(), aim[-1:, -1:]]]
    )
    change = _RELAXATION * (structured - semidefinite)
    following, history = _accelerate(
        state.history, state.point, jnp.stack([change.real, change.imag]).ravel()
    )

    feasible = dual * (1 / jnp.maximum(periodogram(dual, tolerance).dual_norm, 1))
    upper = tau * energy(dual) / 2 + (prices * jnp.diag(structured).real).sum()
    lower = jnp.vdot(feasible, y).real - tau * energy(feasible) / 2
    estimate = jnp.abs(1 - lower / upper)
    return _State(following, history, values, vectors, feasible, estimate, state.iterations + 1)


def _nearest_toeplitz(matrix: jax.Array) -> jax.Array:
    """Each diagonal of a Hermitian matrix, replaced by its mean."""
    size = len(matrix)
    # Rows one longer than the padded matrix's put each upper diagonal in a column.
    sheared = jnp.pad(jnp.pad(matrix, ((0, 0), (0, size))).ravel(), (0, size)).reshape(size, -1)
    row = sheared[:, :size].sum(0) * (1 / np.arange(size, 0, -1))
    lags = np.arange(size) - np.arange(size)[:, None]
    return jnp.concatenate([row[:0:-1].conj(), row])[lags + size - 1]


def _frequencies(values: jax.Array, vectors: jax.Array) -> tuple[jax.Array, jax.Array]:
    """The Vandermonde decomposition of the Toeplitz block, as `(L,)` slots, and which it fills.

    This is ESPRIT. The block's range is spanned by the atoms, and a shift by one sample multiplies
    each by its own `exp(2j pi f)`. So those are the eigenvalues of the shift within that range.
    """
    is_used = values[1:] > 1e-5 * jnp.abs(values).max()
    basis = vectors[:-1, 1:] * is_used
    earlier, later = basis[:-1].conj().T, basis[1:]
    shift = jnp.linalg.solve(earlier @ basis[:-1] + jnp.diag(1e-6 + ~is_used), earlier @ later)
    roots = jnp.linalg.eigvals(jnp.nan_to_num(shift))
    return wrap(jnp.angle(roots) / (2 * jnp.pi)), jnp.abs(roots) > 0.1


def _forget(size: int) -> _History:
    """An empty history."""
    vector, changes = jnp.zeros(size), jnp.zeros((_DEPTH, size))
    return _History(vector, vector, changes, changes, jnp.zeros((), int))


def _accelerate(history: _History, x: jax.Array, residual: jax.Array) -> tuple[jax.Array, _History]:
    """Anderson acceleration of `x -> x + g(x)`: the mix of iterates whose residuals cancel best.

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
    return following, _History(iterate, residual, iterate_changes, changes, steps)
