"""The problem that every solver here is given, what it answers, and how it runs under `vmap`."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, cast

import jax
import jax.numpy as jnp
import numpy as np
from jax.typing import ArrayLike

from hrrpjax import devices
from hrrpjax.data import is_on_cpu
from hrrpjax.signal import phasor, ramp

MAX_SAMPLES = 8192
SLOTS, MOST_SLOTS = 128, 512
TOLERANCE = 1e-3
Given = TypeVar("Given")
Found = TypeVar("Found")
Solver = TypeVar("Solver", bound=Callable[..., Any])

Agree = Callable[[jax.Array], jax.Array]


class Lines(NamedTuple):
    """A sum of atoms with no certificate. Its fields are those of `Solution`."""

    signal: jax.Array
    frequencies: jax.Array
    amplitudes: jax.Array


class Solution(NamedTuple):
    """A sum of atoms `exp(2j pi f l)`, `l = 0..L-1`, and how near it is to the optimum.

    Attributes:
        signal: `(L,)`, the sum of the atoms, at missing samples too.
        frequencies: `(slots,)`, in cycles per sample from 0 to 1, the strongest atom first.
        amplitudes: `(slots,)`, complex, and 0 in unused slots.
        gap: the relative duality gap. The objective at these atoms exceeds the least possible
            by at most this share of itself.
        iterations: the steps taken.
        converged: whether `gap` met the tolerance. If not, steps or slots ran out.
    """

    signal: jax.Array
    frequencies: jax.Array
    amplitudes: jax.Array
    gap: jax.Array
    iterations: jax.Array
    converged: jax.Array


class Problem(NamedTuple):
    """Samples `(L,)` and their weight, both divided by `scale`. Missing samples are 0."""

    y: jax.Array
    observed: jax.Array
    tau: jax.Array
    scale: jax.Array


def pose(
    y: ArrayLike,
    tau: ArrayLike,
    observed: ArrayLike | None,
    slots: int = SLOTS,
    tolerance: float = TOLERANCE,
    is_joint: bool = False,
) -> Problem:
    """Check the arguments, and bring the largest sample to size 1.

    The weight becomes NaN if it is negative, or if the samples are so small that the arithmetic
    would take some for 0. A problem that `is_joint` has several pulses.
    """
    devices.one_lapack_thread()
    y, shape = jnp.asarray(y).astype(complex), "(pulses, samples)" if is_joint else "(samples,)"
    if y.ndim != 1 + is_joint or not y.size or jnp.ndim(tau) != 0:
        raise ValueError(
            f"give one problem, y {shape} and a scalar tau, not {y.shape} and {jnp.shape(tau)}: "
            "batch with jax.vmap"
        )
    if not 2 <= (samples := y.shape[-1]) <= MAX_SAMPLES:
        raise ValueError(f"y must have 2 to {MAX_SAMPLES} samples, not {samples}")
    if slots < 1 or not tolerance >= 1e-12:
        raise ValueError(
            f"give slots from 1 and a tolerance from 1e-12, not {slots} and {tolerance}"
        )
    mask = jnp.ones(samples, bool) if observed is None else jnp.asarray(observed)
    if mask.shape != (samples,) or mask.dtype != bool:
        raise ValueError(
            f"observed must be a boolean mask ({samples},), not {mask.dtype}{mask.shape}"
        )
    y = jnp.where(mask, y, 0)
    peak = jnp.abs(y).max()
    scale = jnp.where(peak == 0, 1, peak)
    bits = jax.lax.bitcast_convert_type(
        jax.lax.stop_gradient(jnp.stack([y.real, y.imag])), f"int{4 * y.itemsize}"
    )
    # A shift by the sign alone would be compiled to a comparison, which takes subnormals for 0.
    is_lost = (peak < 1e5 * jnp.finfo(peak.dtype).tiny) & (bits << 2).any()
    # From L on, any weight gives the answer 0.
    weight = jnp.where(jnp.less(tau, 0) | is_lost, jnp.nan, jnp.minimum(tau / scale, 2 * y.size))
    return Problem(jax.lax.complex(y.real / scale, y.imag / scale), mask, weight, scale)


def any_scale(solver: Solver) -> Solver:
    """Let a solver take NumPy's samples at sizes that 32 bits lack. It then answers in NumPy's."""

    @functools.wraps(solver)
    def scaled(y: Any, tau: Any, observed: Any = None, **options: Any) -> Any:
        if isinstance(y, np.ndarray) and not isinstance(tau, jax.core.Tracer):
            peak = float(np.abs(y).max(initial=0, where=np.isfinite(y)))
            if 0 < peak < 1e-30 or peak > 1e30:
                found = solver(
                    y.astype(complex) / peak, np.float64(tau) / peak, observed, **options
                )
                signal, amplitudes = (np.asarray(found[k], complex) * peak for k in (0, 2))
                return found._replace(signal=signal, amplitudes=amplitudes)
        return solver(y, tau, observed, **options)

    return cast(Solver, scaled)


def slots_for(samples: int, slots: int | None) -> int:
    """The slots that a problem gets: by default half its samples, from 128 to 512."""
    return min(samples, min(max(SLOTS, samples // 2), MOST_SLOTS) if slots is None else slots)


def atoms(frequencies: ArrayLike, samples: int) -> jax.Array:
    """The rows `exp(2j pi f l)`, `(atoms, samples)`, of frequencies `(atoms,)`."""
    return phasor(ramp(jnp.asarray(frequencies)[:, None], jnp.arange(samples)))


def synthesize(frequencies: ArrayLike, amplitudes: ArrayLike, samples: int) -> jax.Array:
    """The sum `(samples,)` of atoms.

    >>> synthesize(jnp.array([0.5]), jnp.array([2.0]), 3).real.round(3).tolist()
    [2.0, -2.0, 2.0]
    """
    return jnp.matmul(jnp.asarray(amplitudes), atoms(frequencies, samples), precision="highest")


def wrap(frequencies: jax.Array) -> jax.Array:
    """The same frequencies in `[0, 1)`."""
    wrapped = frequencies - jnp.floor(frequencies)
    return jnp.where(wrapped < 1, wrapped, 0)


def strongest_first(frequencies: jax.Array, amplitudes: jax.Array) -> tuple[jax.Array, jax.Array]:
    """Atoms by falling modulus, with frequency 0 in unused slots. There may be several pulses."""
    moduli = jnp.abs(jnp.atleast_2d(amplitudes))
    sizes = jnp.linalg.norm(moduli / jnp.maximum(moduli.max(), 1e-37), axis=0)
    _, order = jax.lax.top_k(sizes, sizes.size)
    return jnp.where(moduli.any(0), frequencies, 0)[order], amplitudes[..., order]


def solve_each(solve: Callable[[Given, Agree], Found], problem: Given) -> Found:
    """`solve(problem, agree)`, in such a way that a batch does not wait for its slowest member.

    Under `vmap` a CPU takes the problems in turn, so each pays only for its own steps. An
    accelerator takes them together. There `agree(index)` is the batch's largest, which keeps a
    `switch` on it from running every branch. `solve` must not close over batched values.
    """

    @jax.custom_batching.custom_vmap
    def solve_all(problems: Any) -> Any:
        if is_on_cpu():
            return jax.lax.map(lambda one: solve(one, lambda index: index), problems)
        return solve_together(solve, problems)

    @solve_all.def_vmap
    def merge_axes(size: int, is_batched: list[Any], problems: Any) -> tuple[Any, Any]:
        problems = jax.tree.map(
            lambda x, has: x if has else jnp.broadcast_to(x, (size, *x.shape)),
            problems,
            is_batched[0],
        )
        inner = jax.tree.leaves(problems)[0].shape[1]
        found = solve_all(jax.tree.map(lambda x: jax.lax.collapse(x, 0, 2), problems))
        found = jax.tree.map(lambda x: x.reshape(size, inner, *x.shape[1:]), found)
        return found, jax.tree.map(lambda _: True, found)

    return jax.tree.map(lambda x: x[0], solve_all(jax.tree.map(lambda x: x[None], problem)))


def solve_together(solve: Callable[[Any, Agree], Any], problems: Any) -> Any:
    """The accelerator's way, for problems stacked along a first axis."""
    return jax.vmap(
        lambda one: solve(one, lambda index: jax.lax.pmax(index, "problems")), axis_name="problems"
    )(problems)
