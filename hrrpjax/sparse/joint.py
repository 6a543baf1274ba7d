"""Atomic-norm minimisation over all the pulses of a burst: multiple measurement vectors (MMV).

Given the atoms' frequencies and sizes `p`, their amplitudes in every pulse are a ridge regression,
and the objective is `tau / 2` times `tr(Y^H (tau I + A P A^H)^-1 Y) + sum(p)`. So a Newton step has
two unknowns for each atom, however many pulses there are. The search is that of `anm`.
"""

import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.scipy.linalg import cho_factor, cho_solve
from jax.typing import ArrayLike

from hrrpjax.signal import phasor, ramp
from hrrpjax.sparse.certificate import energy
from hrrpjax.sparse.gridless import search
from hrrpjax.sparse.newton import Atoms, Step, bounded_solve, line_search, slid
from hrrpjax.sparse.problem import TOLERANCE, Solution, any_scale, pose, slots_for, solve_each


@any_scale
@jax.jit(static_argnames=("slots", "tolerance", "max_iterations"))
def anm_joint(
    y: ArrayLike,
    tau: ArrayLike,
    observed: ArrayLike | None = None,
    *,
    slots: int | None = None,
    tolerance: float = TOLERANCE,
    max_iterations: int = 150,
) -> Solution:
    """Find frequencies that all pulses share, with an amplitude in each. It has no derivatives.

        minimise  |Y - X|² / 2 + tau |X|_A

    `|X|_A` is the least sum, over atoms that add up to `X`, of the length of an atom's amplitudes.

    Args:
        y: the samples `(pulses, L)`, at any scale, aligned in range.
        tau: the weight, as from `weight_for_noise` with its `pulses`.
        observed: a boolean mask `(L,)`, the same for every pulse.
        slots: as in `anm`.
        tolerance: the relative duality gap at which to stop.
        max_iterations: the most steps.

    Returns:
        The `signal` `(pulses, L)`, `frequencies` `(slots,)`, `amplitudes` `(pulses, slots)`, and a
        certified duality gap.

    Reference:
        "Off-the-Grid Line Spectrum Denoising and Estimation with Multiple Measurement Vectors".

    >>> y = jnp.array([[3], [4j]]) * jnp.exp(2j * jnp.pi * 0.123 * jnp.arange(32))
    >>> found = anm_joint(y, 32.0, slots=4)
    >>> [round(abs(x), 2) for x in found.amplitudes[:, 0].tolist()]
    [2.4, 3.2]
    """

    @jax.custom_jvp
    def solved(y: Any, tau: Any, observed: Any) -> Solution:
        problem = pose(y, tau, observed, 1 if slots is None else slots, tolerance, is_joint=True)
        count = slots_for(problem.observed.size, slots)
        solve = functools.partial(search, _step, count, tolerance, max_iterations)
        with jax.default_matmul_precision("highest"):
            return solve_each(solve, problem)

    @solved.defjvp
    def refuse(*_: Any) -> Any:
        raise NotImplementedError("anm_joint has no derivatives: use anm, or stop_gradient")

    return solved(y, tau, observed)


def _step(
    atoms: Atoms,
    y: jax.Array,
    observed: jax.Array,
    tau: jax.Array,
    damping: jax.Array,
    is_pinned: jax.Array,
) -> Step:
    """As `newton_step`. A modulus is the length of an atom's amplitudes, and phases are unused."""
    samples = observed.size
    offsets = np.arange(samples) - samples // 2

    def regress(atoms: Atoms) -> tuple[jax.Array, jax.Array, Any]:
        """The waves, them times the roots of their sizes, and the factor of the ridge's matrix."""
        waves = phasor(ramp(atoms.frequencies[:, None], offsets))
        sized = jnp.sqrt(atoms.moduli)[:, None] * waves * observed
        return (
            waves,
            sized,
            cho_factor(sized.conj() @ sized.T + tau * jnp.eye(len(waves)), lower=True),
        )

    def evaluate(atoms: Atoms) -> Step:
        waves, sized, factor = regress(atoms)
        amplitudes = jnp.sqrt(atoms.moduli)[:, None] * cho_solve(factor, sized.conj() @ y.T)
        fit, moduli = amplitudes.T @ waves, jnp.linalg.norm(amplitudes, axis=1)
        objective = energy(observed * (y - fit)) / 2 + tau * moduli.sum()
        return Step(atoms._replace(moduli=moduli), fit, objective, damping, amplitudes)

    stay, (waves, sized, factor) = evaluate(atoms), regress(atoms)
    lever = 2j * np.pi * offsets / samples  # the derivative by a move of one cell
    dual = (observed * (y - stay.fit)).T / tau
    u, v, w = ((waves * lever**order).conj() @ dual for order in range(3))
    # The waves and their slopes in the metric `(tau I + A P A^H)^-1`, by Woodbury's identity.
    both = jnp.vstack([waves, waves * lever]) * observed
    shared = sized.conj() @ both.T
    gram = (both.conj() @ both.T - shared.conj().T @ cho_solve(factor, shared)) / tau
    (g00, g01), (g10, g11) = (jnp.hsplit(half, 2) for half in jnp.vsplit(gram, 2))
    uu, uv, vv, p = u.conj() @ u.T, u.conj() @ v.T, v.conj() @ v.T, atoms.moduli

    # Gauss-Newton's terms, and the curvature of the dual polynomial, which peaks at the optimum.
    bend = jnp.maximum(jnp.abs(vv.diagonal().real + (u.conj() * w).real.sum(1)), 0.05)
    mixed = (g01 * uu + g00 * uv).real * p
    slides = p[:, None] * (g11 * uu + g10 * uv + g01 * uv.conj().T + g00 * vv).real * p
    hessian = jnp.block([[(g00 * uu).real, mixed], [mixed.T, slides + jnp.diag(p * bend)]])
    downhill = jnp.concatenate([(uu.diagonal().real - 1) / 2, p * uv.diagonal().real])
    hessian += damping * jnp.diag(hessian.diagonal())
    grow, cells = bounded_solve(downhill, hessian, p, is_pinned)

    def moved(share: jax.Array) -> Step:
        frequencies = slid(atoms.frequencies, share * cells, samples)
        return evaluate(Atoms(frequencies, jnp.maximum(p + share * grow, 0), atoms.phases))

    return line_search(stay, moved)
