"""The usual methods, with atoms on a grid: orthogonal matching pursuit and basis pursuit."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax.typing import ArrayLike

from hrrpjax.sparse.certificate import duality_gap, energy
from hrrpjax.sparse.problem import (
    SLOTS,
    TOLERANCE,
    Lines,
    Solution,
    any_scale,
    atoms,
    pose,
    strongest_first,
)


class _Splitting(NamedTuple):
    point: jax.Array  # the amplitudes before they are shrunk
    amplitudes: jax.Array
    gap: jax.Array
    iterations: jax.Array


class _Greedy(NamedTuple):
    used: jax.Array
    frequencies: jax.Array
    basis: jax.Array  # orthonormal rows that span the chosen atoms
    residual: jax.Array
    correlations: jax.Array


@any_scale
@jax.jit(static_argnames=("oversampling", "slots"))
def omp(
    y: ArrayLike,
    tau: ArrayLike,
    observed: ArrayLike | None = None,
    *,
    oversampling: int = 1,
    slots: int = SLOTS,
) -> Lines:
    """Orthogonal matching pursuit (OMP): add the best atom of a grid, refit all, and repeat.

    It stops when no atom correlates with the residual by more than `tau`, which is the level to
    which `anm` and `basis_pursuit` bring the residual, or when the slots are full.

    Args:
        y: the samples `(L,)`, at any scale.
        tau: the weight, as from `weight_for_noise`.
        observed: a boolean mask `(L,)`. Other samples are ignored.
        oversampling: the grid has `oversampling * L` frequencies.
        slots: the most atoms.

    Returns:
        The atoms with their least-squares amplitudes, and their sum.

    >>> y = 2 * jnp.exp(2j * jnp.pi * 0.25 * jnp.arange(8))
    >>> omp(y, 1.0, slots=2).frequencies.tolist()
    [0.25, 0.0]
    """
    y, observed, tau, scale = pose(y, tau, observed, slots)
    slots, points = min(slots, y.size), _points(y.size, oversampling)
    least = jnp.maximum(tau, 1e-5 * y.size)  # below this is rounding

    def correlate(residual: jax.Array) -> jax.Array:
        return jnp.abs(jnp.fft.fft(residual, points))

    def choose(state: _Greedy) -> _Greedy:
        frequency = state.correlations.argmax() / points
        row = atoms(frequency[None], y.size)[0] * observed
        for _ in range(2):  # Once leaves too much rounding between close atoms.
            row -= (state.basis @ row.conj()).conj() @ state.basis
        row *= jax.lax.rsqrt(energy(row))
        residual = state.residual - jnp.vdot(row, state.residual) * row
        return _Greedy(
            state.used + 1,
            state.frequencies.at[state.used].set(frequency),
            state.basis.at[state.used].set(row),
            residual,
            correlate(residual),
        )

    empty = jnp.zeros((), int), jnp.zeros(slots), jnp.zeros((slots, y.size), y.dtype)
    with jax.default_matmul_precision("highest"):
        used, frequencies, basis, _, _ = jax.lax.while_loop(
            lambda state: (state.used < slots) & (state.correlations.max() > least),
            choose,
            _Greedy(*empty, y, correlate(y)),
        )
        is_used = jnp.arange(slots) < used
        rows = atoms(frequencies, y.size) * is_used[:, None]
        triangle = basis.conj() @ rows.T + jnp.diag(~is_used)
        amplitudes = scale * jax.scipy.linalg.solve_triangular(triangle, basis.conj() @ y)
        return Lines(amplitudes @ rows, *strongest_first(frequencies, amplitudes))


@any_scale
@jax.jit(static_argnames=("oversampling", "tolerance", "max_iterations"))
def basis_pursuit(
    y: ArrayLike,
    tau: ArrayLike,
    observed: ArrayLike | None = None,
    *,
    oversampling: int = 1,
    tolerance: float = TOLERANCE,
    max_iterations: int = 5000,
) -> Solution:
    """Basis pursuit denoising: the problem of `anm` with its atoms `A` on a grid, solved by ADMM.

        minimise |y - A c|² / 2 + tau |c|_1

    Args:
        y: the samples `(L,)`, at any scale.
        tau: the weight, as from `weight_for_noise`.
        observed: a boolean mask `(L,)`. Other samples are ignored.
        oversampling: the grid has `oversampling * L` frequencies.
        tolerance: the relative duality gap at which to stop.
        max_iterations: the most steps.

    Returns:
        A slot for each frequency of the grid, and the duality gap of the problem on that grid.

    >>> y = 2 * jnp.exp(2j * jnp.pi * 0.25 * jnp.arange(8))
    >>> round(float(abs(basis_pursuit(y, 4.0).amplitudes[0])), 1)
    1.5
    """
    y, observed, tau, scale = pose(y, tau, observed, tolerance=tolerance)
    points = _points(y.size, oversampling)
    threshold = 0.1 * jnp.abs(jnp.fft.fft(y, points)).max() / y.size + 1e-30

    def add_up(amplitudes: jax.Array) -> jax.Array:
        return jnp.fft.ifft(amplitudes)[: y.size] * points

    def shrink(point: jax.Array) -> jax.Array:
        return point * (1 - threshold / jnp.maximum(jnp.abs(point), threshold))

    def step(state: _Splitting) -> _Splitting:
        point, _, _, iterations = state
        amplitudes = shrink(point)
        aim = 2 * amplitudes - point
        # The grid's rows are orthogonal, whichever samples are missing, so this is a closed form.
        dual = observed * (y - add_up(aim)) * (1 / (tau + threshold * points))
        correlations = jnp.fft.fft(dual, points)
        dual *= 1 / jnp.maximum(jnp.abs(correlations).max(), 1)
        gap = duality_gap(y, tau, observed * add_up(amplitudes), jnp.abs(amplitudes).sum(), dual)
        point += 1.6 * (aim + threshold * correlations - amplitudes)
        return _Splitting(point, amplitudes, gap, iterations + 1)

    nothing = jnp.zeros(points, y.dtype)
    _, amplitudes, gap, iterations = jax.lax.while_loop(
        lambda state: (state.gap > tolerance) & (state.iterations < max_iterations),
        step,
        _Splitting(nothing, nothing, jnp.ones(()), jnp.zeros((), int)),
    )
    found = strongest_first(jnp.arange(points) / points, scale * amplitudes)
    return Solution(scale * add_up(amplitudes), *found, gap, iterations, gap <= tolerance)


def _points(samples: int, oversampling: int) -> int:
    if oversampling < 1:
        raise ValueError(f"oversampling must be a whole number from 1, not {oversampling}")
    return samples * oversampling
