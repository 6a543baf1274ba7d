"""Derivatives of the solution of atomic-norm minimisation, by the implicit function theorem.

At the optimum the objective's gradient in the atoms' frequencies and amplitudes is zero, and stays
zero as `y` and `tau` change. That is one linear system, whichever solver found the atoms and in
however many steps.
"""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.typing import ArrayLike

from hrrpjax.sparse.problem import Agree, Problem, Solution, atoms, pose, solve_each

_RIDGE = 1e-6


def implicitly(
    solve: Callable[[Problem, Agree], Solution],
    y: ArrayLike,
    tau: ArrayLike,
    observed: ArrayLike | None,
    slots: int,
    tolerance: float,
) -> Solution:
    """`pose` the problem and `solve_each`, with derivatives in `y` and `tau` in both modes."""

    @jax.custom_jvp
    def solved(y: jax.Array, tau: jax.Array, observed: jax.Array | None) -> Solution:
        with jax.default_matmul_precision("highest"):
            return solve_each(solve, pose(y, tau, observed, slots, tolerance))

    @solved.defjvp
    def rule(given: tuple[Any, ...], changes: tuple[Any, ...]) -> tuple[Solution, Solution]:
        found = solved(*given)
        with jax.default_matmul_precision("highest"):
            return found, _changes(found, *given, *changes[:2])

    return solved(jnp.asarray(y).astype(complex), jnp.asarray(tau).astype(float), observed)


def _changes(
    found: Solution,
    y: jax.Array,
    tau: jax.Array,
    observed: jax.Array | None,
    y_change: jax.Array,
    tau_change: jax.Array,
) -> Solution:
    y, observed, tau, scale = pose(y, tau, observed)
    is_used, samples = found.amplitudes != 0, y.size
    amplitudes = jnp.where(is_used, found.amplitudes / scale, 1)
    residual = observed * (y - found.signal / scale)
    lever = 2j * np.pi * (np.arange(samples) / samples - 0.5)

    def moved(step: jax.Array, wave: jax.Array, amplitude: jax.Array) -> jax.Array:
        """An atom, slid by `step[0]` cells about the middle sample, with its amplitude changed."""
        return wave * jnp.exp(lever * step[0]) * (amplitude + step[1] + 1j * step[2])

    def own_part(step: jax.Array, wave: jax.Array, amplitude: jax.Array) -> jax.Array:
        """What the Hessian has beside Gauss-Newton's term comes from this, atom by atom."""
        pull = (residual.conj() * moved(step, wave, amplitude)).real.sum()
        return tau * jnp.abs(amplitude + step[1] + 1j * step[2]) - pull

    at = jnp.zeros((len(amplitudes), 3)), atoms(found.frequencies, samples), amplitudes
    slopes = jax.vmap(jax.jacfwd(moved))(*at).swapaxes(1, 2) * is_used[:, None, None]
    slopes = slopes.reshape(-1, samples)
    blocks = jnp.where(is_used[:, None, None], jax.vmap(jax.hessian(own_part))(*at), jnp.eye(3))
    hessian = ((slopes * observed).conj() @ slopes.T).real
    hessian += jnp.einsum("kl,kab->kalb", jnp.eye(len(blocks)), blocks).reshape(hessian.shape)

    direction = is_used * amplitudes / jnp.abs(amplitudes)
    shrinkage = jnp.stack([0 * direction.real, direction.real, direction.imag], 1).ravel()
    push = (slopes.conj() @ jnp.where(observed, y_change, 0)).real - shrinkage * tau_change
    units = jax.lax.rsqrt(jnp.abs(hessian.diagonal()))
    balanced = units[:, None] * hessian * units + _RIDGE * jnp.eye(len(units))
    steps = units * jnp.linalg.solve(balanced, units * push)
    cells, real, imaginary = steps.reshape(-1, 3).T
    still = np.zeros((), jax.dtypes.float0)
    return Solution(
        steps @ slopes,
        cells / (samples * scale),
        real + 1j * imaginary + lever[0] * amplitudes * cells,
        jnp.zeros_like(found.gap),
        still,  # type: ignore[arg-type]
        still,  # type: ignore[arg-type]
    )
