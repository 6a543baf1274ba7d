"""One damped Newton step on the moduli, phases and frequencies of all atoms together.

In polar form the objective `|y - x|² / 2 + tau * sum(moduli)` is smooth, and only the moduli are
bounded. Signals are real here, `(2 L,)` with the imaginary parts last, which a CPU vectorises.
"""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.scipy.linalg import cho_factor, cho_solve

from hrrpjax.signal import ramp, sine
from hrrpjax.sparse.problem import wrap

_SHORTENING, _TRIES = 0.4, 3  # of the line search
_REACH_CELLS = 0.3
_ROUNDING = 1e-6  # of the objective


class Atoms(NamedTuple):
    """Each `(slots,)`. Phases are in cycles at sample `L // 2`. A free slot has modulus 0."""

    frequencies: jax.Array
    moduli: jax.Array
    phases: jax.Array


class Step(NamedTuple):
    """The new atoms, their sum `(L,)`, the objective there, and the next step's damping.

    A joint step also gives the `amplitudes` `(slots, pulses)`, at sample `L // 2`.
    """

    atoms: Atoms
    fit: jax.Array
    objective: jax.Array
    damping: jax.Array
    amplitudes: jax.Array | None = None


def newton_step(
    atoms: Atoms,
    y: jax.Array,
    observed: jax.Array,
    tau: jax.Array,
    damping: jax.Array,
    is_pinned: jax.Array,
) -> Step:
    """Improve `atoms` for the samples `y` `(L,)`, or keep them and raise the damping.

    A step that `is_pinned` keeps the frequencies, so that amplitudes make up for their rounding.
    """
    samples = y.size
    target, mask = jnp.concatenate([y.real, y.imag]), jnp.tile(observed, 2)

    def evaluate(atoms: Atoms, waves: jax.Array) -> Step:
        fit = atoms.moduli @ waves
        objective = jnp.square(mask * (target - fit)).sum() / 2 + tau * atoms.moduli.sum()
        return Step(atoms, fit, objective, damping)

    waves = _waves(atoms, samples)
    stay = evaluate(atoms, waves)
    gradient, hessian = _model(atoms, mask * waves, mask * (target - stay.fit), tau, damping)
    direction = bounded_solve(gradient, hessian, atoms.moduli, is_pinned)

    def moved(share: jax.Array) -> Step:
        new = _move(atoms, share * direction, samples)
        return evaluate(new, _waves(new, samples))

    step = line_search(stay, moved)
    return step._replace(fit=jax.lax.complex(step.fit[:samples], step.fit[samples:]))


def line_search(stay: Step, moved: Callable[[jax.Array], Step]) -> Step:
    """The longest share of a step that does no harm, or else `stay`, with the damping to suit."""

    def is_better(trial: Step) -> jax.Array:
        return trial.objective <= stay.objective * (1 + _ROUNDING)

    tries, trial = jax.lax.while_loop(
        lambda search: (search[0] == 0) | ((search[0] < _TRIES) & ~is_better(search[1])),
        lambda search: (search[0] + 1, moved(_SHORTENING ** search[0])),
        (jnp.zeros(()), stay),
    )
    step: Step = jax.tree.map(lambda new, old: jnp.where(is_better(trial), new, old), trial, stay)
    growth = jnp.where(is_better(trial), jnp.where(tries > 1, 2.0, 0.2), 10.0)
    return step._replace(damping=jnp.clip(stay.damping * growth, 1e-5, 1e3))


def slid(frequencies: jax.Array, cells: jax.Array, samples: int) -> jax.Array:
    """The frequencies, moved by `cells` or as far as one step may."""
    return wrap(frequencies + jnp.clip(cells, -_REACH_CELLS, _REACH_CELLS) / samples)


def _offsets(samples: int) -> np.ndarray:
    return np.tile(np.arange(samples, dtype=np.float32) - samples // 2, 2)


def _waves(atoms: Atoms, samples: int) -> jax.Array:
    """The atoms at modulus 1, `(slots, 2 L)`."""
    cycles = ramp(atoms.frequencies[:, None], _offsets(samples)) + atoms.phases[:, None]
    return sine(jnp.add(cycles, np.repeat([0.25, 0], samples)))


def _model(
    atoms: Atoms, waves: jax.Array, residual: jax.Array, tau: jax.Array, damping: jax.Array
) -> tuple[jax.Array, jax.Array]:
    """The downhill gradient `(3 slots,)` and a positive definite Hessian, both per sample.

    An atom grows, turns and slides. Each move is measured by how much it changes the signal.
    """
    slots, samples = len(waves), residual.size // 2
    lever = _offsets(samples) * (12**0.5 / samples)  # of RMS 1
    rows = jnp.vstack([waves, residual])
    turned = jnp.hstack([-rows[:, samples:], rows[:, :samples]])
    # Every inner product at once: [power of lever, atom, turned or not, atom or residual].
    products = (
        jnp.vstack([waves * lever**power for power in range(3)]) @ jnp.vstack([rows, turned]).T
    )
    products = products.reshape(3, slots, 2, slots + 1) / samples
    (g0, h0), (g1, h1), (g2, _) = products[..., :-1].transpose(0, 2, 1, 3)
    (pull, turn), (twist, slide), (curvature, _) = products[..., -1].transpose(0, 2, 1)

    # What Gauss-Newton leaves out: a 2 by 2 block for each atom, which is definite at the optimum
    # and is made so elsewhere. Without it weak atoms and close pairs converge slowly.
    tau = tau / samples
    curvature = jnp.maximum(jnp.abs(curvature), 0.02 * tau)
    limit = 0.95 * jnp.sqrt(tau * curvature)
    own = jnp.eye(slots) / jnp.where(atoms.moduli > 0, atoms.moduli, 1)
    coupled = g1 + own * jnp.clip(twist, -limit, limit)
    hessian = jnp.block(
        [[g0, h0, h1], [-h0, g0 + own * tau, coupled], [-h1, coupled, g2 + own * curvature]]
    )
    return jnp.concatenate([pull - tau, -turn, -slide]), hessian + damping * jnp.eye(3 * slots)


def bounded_solve(
    gradient: jax.Array, hessian: jax.Array, moduli: jax.Array, is_pinned: jax.Array
) -> jax.Array:
    """The step `(moves, slots)`: the moduli's first, and the frequencies' last.

    Atoms that it would take below 0 are removed, and it is redone.
    """
    moves = gradient.size // moduli.size

    def solve(
        carry: tuple[jax.Array, jax.Array, jax.Array],
    ) -> tuple[jax.Array, jax.Array, jax.Array]:
        passes, kept, _ = carry
        free = jnp.concatenate([*[kept] * (moves - 1), kept & ~is_pinned])
        forced = jnp.pad(jnp.where(kept, 0, -moduli), (0, gradient.size - moduli.size))
        matrix = jnp.where(free & free[:, None], hessian, jnp.eye(free.size))
        right = jnp.where(free, gradient - hessian @ forced, forced)
        step = cho_solve(cho_factor(matrix, lower=True), right).reshape(moves, -1)
        survives = kept & (moduli + step[0] > 0)
        return jnp.where((survives == kept).all(), 0, passes - 1), survives, step

    start = (jnp.asarray(2), moduli > 0, jnp.zeros((moves, moduli.size)))
    return jax.lax.while_loop(lambda carry: carry[0] > 0, solve, start)[2]


def _move(atoms: Atoms, step: jax.Array, samples: int) -> Atoms:
    grow, turn, slide = step
    grown = atoms.moduli + grow
    cells = slide / jnp.maximum(jnp.maximum(grown, atoms.moduli / 2), 1e-12) * (3**0.5 / np.pi)
    return Atoms(
        slid(atoms.frequencies, cells, samples),
        jnp.where(grown <= 0, 0, jnp.sqrt(grown**2 + turn**2)),
        wrap(atoms.phases + jnp.arctan2(turn, jnp.abs(grown)) / (2 * np.pi)),
    )
