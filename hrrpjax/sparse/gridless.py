"""Atomic-norm minimisation with no eigendecomposition.

Each step adds atoms at the peaks of the residual's FFT, moves all atoms by a Newton step, and
joins those that meet. The search follows "A Coordinate Descent Approach to Atomic Norm Denoising".
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.typing import ArrayLike

from hrrpjax import devices
from hrrpjax.data import is_on_cpu
from hrrpjax.signal import fourier, phasor, ramp
from hrrpjax.sparse.certificate import Periodogram, duality_gap, periodogram
from hrrpjax.sparse.derivatives import implicitly
from hrrpjax.sparse.newton import Atoms, Step, newton_step
from hrrpjax.sparse.problem import (
    TOLERANCE,
    Agree,
    Problem,
    Solution,
    any_scale,
    slots_for,
    wrap,
)

# A step costs the cube of its slots, so it runs on the fewest of these that leave some free.
_WIDTHS = (10, 24, 42, 64, 128, 256)
_LEAST_TAU = 5e-3  # of the weight that gives no atoms. Below it, multipliers make up the rest.
_SIDELOBE = 0.4  # peaks under this share of the highest wait for a later step
_MEETING_CELLS = 0.05
_BLOCK = 32  # problems in each call of `anm_batch`


class _State(NamedTuple):
    atoms: Atoms  # used slots first
    fit: jax.Array
    damping: jax.Array
    objective: jax.Array
    stalls: jax.Array  # steps in a row that had no free slot and gained nothing
    is_pinned: jax.Array  # whether the next step keeps the frequencies
    multiplier: jax.Array  # added to y, it takes the answer from a raised weight back to tau
    gap: jax.Array
    iterations: jax.Array
    goes_on: jax.Array
    amplitudes: jax.Array | None  # of a joint problem


@any_scale
@jax.jit(static_argnames=("slots", "tolerance", "max_iterations"))
def anm(
    y: ArrayLike,
    tau: ArrayLike,
    observed: ArrayLike | None = None,
    *,
    slots: int | None = None,
    tolerance: float = TOLERANCE,
    max_iterations: int = 150,
) -> Solution:
    """Minimise `|y - x|² / 2 + tau |x|_A` over the observed samples. Batch it with `jax.vmap`.

    The atomic norm `|x|_A` is the least sum of moduli of atoms `exp(2j pi f l)` that add up to `x`.
    The result has derivatives in `y` and `tau`, in both modes, by the implicit function theorem.

    Args:
        y: the samples `(L,)`, at any scale.
        tau: the weight, as from `weight_for_noise`. At 0, `x` is the signal of least atomic norm
            that passes through the samples.
        observed: a boolean mask `(L,)`. Other samples are ignored, and may be NaN.
        slots: the most atoms: by default half of `L`, from 128 to 512. The result has no more than
            `L`, and unused ones cost no time.
        tolerance: the relative duality gap at which to stop.
        max_iterations: the most steps.

    Returns:
        The atoms, their sum, and a certified duality gap.

    Reference:
        The SSM-ANM paper, Eq. 21, with noise allowed for.

    >>> y = 2 * jnp.exp(2j * jnp.pi * 0.123 * jnp.arange(32))
    >>> found = anm(y, 16.0, slots=4)
    >>> round(float(found.frequencies[0]), 4), round(float(abs(found.amplitudes[0])), 2)
    (0.123, 1.5)
    """
    slots = slots_for(jnp.size(y), slots)
    solve = functools.partial(search, newton_step, slots, tolerance, max_iterations)
    return implicitly(solve, y, tau, observed, slots, tolerance)


def anm_batch(y: ArrayLike, tau: ArrayLike, observed: ArrayLike = True, **options: Any) -> Solution:
    """`anm` of each row of `y` `(problems, L)`, on every core, where `jax.vmap` uses one.

    `tau` and `observed` may be each problem's or shared. It runs on the host, and returns NumPy's
    arrays. With accelerators the problems are shared out over those.
    """
    y = np.asarray(y)
    if y.ndim != 2 or not y.size:
        raise ValueError(f"give y as (problems, samples), not {y.shape}")
    mask = np.broadcast_to(observed, y.shape)
    peaks = np.abs(y).max(1, initial=0, where=mask)
    peaks = np.where((peaks > 0) & (peaks < 1e-30) | (peaks > 1e30), peaks.astype(float), 1)
    rows = y / peaks[:, None], tau / peaks, mask
    if not is_on_cpu() or jax.device_count() > 1:
        found = devices.map_rows(anm, *rows, **options)
    else:  # Silent problems fill the last block, and take no steps.
        padded = (
            np.concatenate([x, np.zeros_like(x, shape=(-len(y) % _BLOCK, *x.shape[1:]))])
            for x in rows
        )
        blocks = zip(*(np.split(x, len(x) // _BLOCK) for x in padded), strict=True)
        parts = devices.on_cores(lambda block: _anm_block(*block, **options), [*blocks])
        found = jax.tree.map(lambda *fields: np.concatenate(fields)[: len(rows[0])], *parts)
    signal, frequencies, amplitudes, *rest = found
    return Solution(signal * peaks[:, None], frequencies, amplitudes * peaks[:, None], *rest)


@jax.jit(static_argnames=("slots", "tolerance", "max_iterations"))
def _anm_block(y: jax.Array, tau: jax.Array, observed: jax.Array, **options: Any) -> Solution:
    return jax.vmap(functools.partial(anm, **options))(y, tau, observed)


def search(
    improve: Callable[..., Step],
    slots: int,
    tolerance: float,
    max_iterations: int,
    problem: Problem,
    agree: Agree,
) -> Solution:
    """Add, join and `improve` atoms until they are certified, for one pulse or for several."""
    y, observed, tau, scale = problem
    widths = [*(width for width in _WIDTHS if width < 0.8 * slots), slots]
    weight = jnp.maximum(
        tau, _LEAST_TAU * jnp.linalg.norm(jnp.atleast_2d(fourier.fft(y)), axis=0).max()
    )

    def advance(state: _State) -> _State:
        """Certify the atoms, and step unless they are final. So the last gap is theirs."""
        fit, norm = jnp.where(observed, state.fit, 0), state.atoms.moduli.sum()
        survey = periodogram(y + state.multiplier - fit, tolerance)
        dual = (y + state.multiplier - fit) * (1 / jnp.maximum(survey.dual_norm, weight + 1e-30))
        is_settled = duality_gap(y + state.multiplier, weight, fit, norm, dual) < 2 * tolerance
        gap = duality_gap(y, tau, fit, norm, dual)
        goes_on = (gap > tolerance) & (state.iterations < max_iterations) & (state.stalls < 3)
        multiplier = jnp.where(is_settled, (weight - tau) * dual, state.multiplier)
        state = state._replace(gap=gap, multiplier=multiplier, goes_on=goes_on)
        used = (state.atoms.moduli > 0).sum()
        branch = goes_on * (1 + (used + 1 >= jnp.array(widths[:-1])).sum())
        steps = (functools.partial(step, width) for width in widths)
        stepped = jax.lax.switch(agree(branch), [lambda same, _: same, *steps], state, survey)
        return jax.tree.map(lambda new, old: jnp.where(goes_on, new, old), stepped, state)

    def step(width: int, state: _State, survey: Periodogram) -> _State:
        atoms = jax.tree.map(lambda x: x[:width], state.atoms)
        atoms = _join(_add(atoms, survey, weight, observed), observed.size)
        moved = improve(
            atoms, y + state.multiplier, observed, weight, state.damping, state.is_pinned
        )
        is_full = (atoms.moduli > 0).sum() == slots
        is_stalled = is_full & jnp.isclose(moved.objective, state.objective, tolerance / 100, 0)
        _, order = jax.lax.top_k(moved.atoms.moduli, width)
        atoms, amplitudes = jax.tree.map(
            lambda x: jnp.pad(x[order], [(0, slots - width)] + [(0, 0)] * (x.ndim - 1)),
            (moved.atoms, moved.amplitudes),
        )
        return state._replace(
            atoms=atoms,
            amplitudes=amplitudes,
            fit=moved.fit,
            damping=moved.damping,
            objective=moved.objective,
            stalls=jnp.where(is_stalled, state.stalls + 1, 0),
            is_pinned=~state.is_pinned & jnp.isclose(moved.objective, state.objective, 1e-5, 0),
            iterations=state.iterations + 1,
        )

    none, silence = Atoms(*jnp.zeros((3, slots))), jnp.zeros_like(y)
    one, zero = jnp.ones(()), jnp.zeros((), int)
    each = jnp.zeros((slots, len(y)), y.dtype) if y.ndim == 2 else None
    start = _State(none, silence, 0.01 * one, one, zero, one < 0, silence, one, zero, one > 0, each)
    end = jax.lax.while_loop(lambda state: state.goes_on, advance, start)
    frequencies, moduli, phases = end.atoms
    middle = moduli * phasor(phases) if end.amplitudes is None else end.amplitudes.T
    amplitudes = scale * middle * phasor(-ramp(frequencies, observed.size // 2))
    return Solution(
        scale * end.fit,
        jnp.where(moduli > 0, frequencies, 0),
        amplitudes,
        end.gap,
        end.iterations,
        end.gap <= tolerance,
    )


def _add(atoms: Atoms, survey: Periodogram, weight: jax.Array, observed: jax.Array) -> Atoms:
    """Fill free slots from the residual's highest peaks above `weight`."""
    slots, samples, is_used = atoms.moduli.size, observed.size, atoms.moduli > 0
    # Each atom may account for one peak, which leaves enough for the free slots.
    powers, at = jax.lax.top_k(jnp.where(survey.is_peak, survey.ceiling, 0), slots)
    points = survey.spectrum.size
    heights, frequencies = jnp.sqrt(powers), wrap((at + survey.offset[at]) / points)
    # A peak beside an atom only asks it to move. The nearer the optimum, the nearer "beside".
    room = jnp.clip(jnp.sqrt(jnp.maximum(heights / weight - 1, 0)), 0.1, 0.35) / samples
    is_taken = ((jnp.abs(_apart(frequencies, atoms.frequencies)) < room[:, None]) & is_used).any(1)
    is_new = (heights > jnp.maximum(weight, _SIDELOBE * heights[0])) & ~is_taken
    phases = jnp.angle(survey.spectrum[at]) / (2 * jnp.pi) + ramp(at / points, samples // 2)
    new = Atoms(frequencies, jnp.where(is_new, heights - weight, 0) / observed.sum(), phases)
    _, order = jax.lax.top_k(new.moduli, slots)
    source = order[jnp.arange(slots) - is_used.sum()]
    return jax.tree.map(lambda old, fresh: jnp.where(is_used, old, fresh[source]), atoms, new)


def _join(atoms: Atoms, samples: int) -> Atoms:
    """Put one atom in the place of two that are each other's nearest, and have met."""
    index, is_used = jnp.arange(atoms.moduli.size), atoms.moduli > 0
    apart = _apart(atoms.frequencies, atoms.frequencies)
    cells = jnp.where(is_used & (index != index[:, None]), jnp.abs(apart) * samples, jnp.inf)
    other = cells.argmin(1)
    has_met = is_used & (cells.min(1) < _MEETING_CELLS) & (other[other] == index)
    total = atoms.moduli + atoms.moduli[other]
    share = jnp.where(has_met, atoms.moduli[other] / total, 0)
    turn = atoms.phases[other] - atoms.phases
    return Atoms(
        wrap(atoms.frequencies - share * apart[index, other]),
        jnp.where(has_met, total * (index < other), atoms.moduli),
        atoms.phases + share * (turn - jnp.round(turn)),
    )


def _apart(a: jax.Array, b: jax.Array) -> jax.Array:
    """Each of `a` less each of `b`, the short way round."""
    difference = a[:, None] - b
    return difference - jnp.round(difference)
