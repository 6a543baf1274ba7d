"""The usual rivals of ANM off the grid: ESPRIT, and Newtonised orthogonal matching pursuit."""

import jax
import jax.numpy as jnp
import numpy as np
from jax.typing import ArrayLike

from hrrpjax.sparse.amplitudes import debias
from hrrpjax.sparse.problem import SLOTS, Lines, any_scale, atoms, pose, wrap

_MOST_WINDOW = 512  # samples of ESPRIT's covariance
_OVERSAMPLING, _ROUNDS = 4, 3
_REACH_CELLS = 0.5  # of one Newton step


@jax.jit(static_argnames="count")
def esprit(y: ArrayLike, count: int) -> Lines:
    """ESPRIT, on the forward and backward covariance of windows of half the samples.

    A shift by one sample multiplies each atom by its own `exp(2j pi f)`, so those are the
    eigenvalues of the shift within the signal's subspace.

    Args:
        y: the samples `(L,)`, at any scale, with none missing.
        count: how many atoms there are, which this method must be told.

    Returns:
        That many atoms with their least-squares amplitudes, and their sum.

    Reference:
        "ESPRIT: Estimation of Signal Parameters via Rotational Invariance Techniques".

    >>> y = jnp.exp(2j * jnp.pi * 0.123 * jnp.arange(16))
    >>> round(float(esprit(y, 1).frequencies[0]), 4)
    0.123
    """
    samples, _, _, scale = pose(y, 0.0, None)
    if not 1 <= count < (window := min(samples.size // 2, _MOST_WINDOW)):
        raise ValueError(f"count must be from 1 to {window - 1}, not {count}")
    hankel = samples[np.arange(window)[:, None] + np.arange(samples.size - window + 1)]
    with jax.default_matmul_precision("highest"):
        both = jnp.hstack([hankel, hankel[::-1].conj()])
        basis = jnp.linalg.svd(both, full_matrices=False)[0][:, :count]
        roots = jnp.linalg.eigvals(jnp.linalg.lstsq(basis[:-1], basis[1:])[0])
    start = jnp.full(count, 1e-6 * scale, samples.dtype)
    return debias(y, wrap(jnp.angle(roots) / (2 * np.pi)), start, ridge=1e-6)


@any_scale
@jax.jit(static_argnames="slots")
def nomp(
    y: ArrayLike, tau: ArrayLike, observed: ArrayLike | None = None, *, slots: int = SLOTS
) -> Lines:
    """Newtonised OMP: add the best atom of a grid, move each atom in turn, refit all, and repeat.

    It takes the arguments of `omp`, and stops as that does.

    Reference:
        "Newtonized Orthogonal Matching Pursuit: Frequency Estimation over the Continuum".

    >>> y = jnp.exp(2j * jnp.pi * 0.123 * jnp.arange(16))
    >>> round(float(nomp(y, 1.0, slots=2).frequencies[0]), 4)
    0.123
    """
    samples, mask, tau, scale = pose(y, tau, observed, slots)
    size, slots = samples.size, min(slots, samples.size)
    lever = 2 * np.pi * (np.arange(size) / size - 0.5)

    def wave(frequency: jax.Array) -> jax.Array:
        return atoms(frequency[None], size)[0] * mask

    def move(slot: jax.Array, lines: Lines) -> Lines:
        """One Newton step toward the peak of the periodogram of what the others leave."""
        old = wave(frequency := lines.frequencies[slot])
        others = mask * lines.signal - lines.amplitudes[slot] * old
        value, slope, bend = (((samples - others) * old.conj()) * (-1j * lever) ** np.c_[:3]).sum(1)
        curvature = jnp.square(jnp.abs(slope)) + (value.conj() * bend).real
        cells = jnp.where(curvature < 0, -(value.conj() * slope).real / curvature, 0)
        new = wave(frequency := wrap(frequency + cells.clip(-_REACH_CELLS, _REACH_CELLS) / size))
        amplitude = (new.conj() * (samples - others)).sum() / mask.sum()
        return Lines(
            others + amplitude * new,
            lines.frequencies.at[slot].set(frequency),
            lines.amplitudes.at[slot].set(amplitude),
        )

    def correlations(lines: Lines) -> jax.Array:
        return jnp.abs(jnp.fft.fft(samples - mask * lines.signal, _OVERSAMPLING * size))

    def add(state: tuple[jax.Array, Lines]) -> tuple[jax.Array, Lines]:
        used, lines = state
        best = correlations(lines).argmax() / (_OVERSAMPLING * size)
        lines = move(used, lines._replace(frequencies=lines.frequencies.at[used].set(best)))
        turns = _ROUNDS * (used + 1)
        lines = jax.lax.fori_loop(0, turns, lambda turn, x: move(turn % (used + 1), x), lines)
        return used + 1, debias(samples, lines.frequencies, lines.amplitudes, mask, 1e-6)

    least = jnp.maximum(tau, 1e-5 * size)  # below this is rounding
    _, found = jax.lax.while_loop(
        lambda state: (state[0] < slots) & (correlations(state[1]).max() > least),
        add,
        (jnp.zeros((), int), Lines(0 * samples, jnp.zeros(slots), jnp.zeros(slots, samples.dtype))),
    )
    return Lines(scale * found.signal, found.frequencies, scale * found.amplitudes)
