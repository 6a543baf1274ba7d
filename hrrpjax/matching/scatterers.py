"""Scatterers as ranges and amplitudes: those of one vector, and of several together."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax.typing import ArrayLike

from hrrpjax import sparse

SOLVERS = ("anm", "admm", "omp", "bp")
MAX_CELLS = 2048

_POOL_CELLS = 0.6


class Scatterers(NamedTuple):
    """Each `(slots,)`, the strongest first, with 0 in unused slots.

    Attributes:
        ranges: in cells of `c / 2B` behind the middle of the range window.
        amplitudes: complex, at the band's lowest frequency.
    """

    ranges: jax.Array
    amplitudes: jax.Array


def solve(
    spectrum: ArrayLike,
    tau: ArrayLike,
    solver: str = "anm",
    observed: ArrayLike | None = None,
    *,
    oversampling: int = 1,
    slots: int = sparse.SLOTS,
) -> sparse.Lines:
    """Fit atoms by the one of `SOLVERS` that is named, and list the strongest `slots`."""
    found: sparse.Lines | sparse.Solution
    if solver == "anm":
        found = sparse.anm(spectrum, tau, observed, slots=slots)
    elif solver == "admm":
        found = sparse.anm_admm(spectrum, tau, observed, slots=slots)
    elif solver == "omp":
        found = sparse.omp(spectrum, tau, observed, oversampling=oversampling, slots=slots)
    elif solver == "bp":
        found = sparse.basis_pursuit(spectrum, tau, observed, oversampling=oversampling)
    else:
        raise ValueError(f"solver cannot be {solver!r}: choose from {', '.join(SOLVERS)}")
    return sparse.Lines(found.signal, found.frequencies[:slots], found.amplitudes[:slots])


def locate(lines: sparse.Lines | sparse.Solution) -> Scatterers:
    """Atoms as scatterers. A range of `r` cells has the frequency `-r / L` (Eq. 19)."""
    ranges = ((0.5 - lines.frequencies) % 1 - 0.5) * lines.signal.shape[-1]
    return Scatterers(ranges, lines.amplitudes)


@jax.jit(static_argnames=("solver", "oversampling", "slots"))
def extract(
    spectrum: ArrayLike,
    tau: ArrayLike,
    solver: str = "anm",
    *,
    oversampling: int = 1,
    slots: int = sparse.SLOTS,
    ridge: ArrayLike = 1e-3,
) -> Scatterers:
    """The scatterers of one pulse or range vector, given as samples `(L,)` at rising frequencies.

    Their amplitudes are the least-squares ones of Eq. 26, by `sparse.debias` with `ridge`.

    Args:
        spectrum: the samples.
        tau: the weight, as from `sparse.weight_for_noise`.
        solver: one of `SOLVERS`.
        oversampling: of the grid of `omp` and `bp`.
        slots: the most scatterers.
        ridge: see `sparse.debias`.

    Returns:
        Their ranges in cells and their complex amplitudes, the strongest first.

    Reference:
        The SSM-ANM paper, Eq. 19 to 26.

    >>> behind = jnp.exp(-2j * jnp.pi * 3.25 * jnp.arange(16) / 16)
    >>> round(float(extract(behind, 1.0, slots=4).ranges[0]), 2)
    3.25
    """
    found = solve(spectrum, tau, solver, oversampling=oversampling, slots=slots)
    return locate(sparse.debias(spectrum, found.frequencies, found.amplitudes, ridge=ridge))


@jax.jit(static_argnames="capacity")
def pool(sets: Scatterers, capacity: int) -> Scatterers:
    """One set `(capacity,)` from those of several range vectors `(vectors, slots)`.

    Scatterers within 0.6 cell of the densest place become one, at their centroid of power and
    with the root of their summed power. Then the next densest place is taken, and so on.
    """
    ranges, powers = sets.ranges.ravel(), jnp.square(jnp.abs(sets.amplitudes)).ravel()
    apart = jnp.abs(ranges[:, None] - ranges) / _POOL_CELLS
    kernel = jnp.exp(-2 * apart**2)

    def take(left: jax.Array, _: None) -> tuple[jax.Array, tuple[jax.Array, jax.Array]]:
        density = jnp.matmul(kernel, left, precision="highest")
        members = jnp.where(apart[jnp.where(left > 0, density, 0).argmax()] < 1, left, 0)
        power = members.sum()
        return left - members, ((members * ranges).sum() / jnp.where(power > 0, power, 1), power)

    _, (centres, totals) = jax.lax.scan(take, powers, length=capacity)
    totals, order = jax.lax.top_k(totals, capacity)
    return Scatterers(centres[order], jnp.sqrt(totals).astype(sets.amplitudes.dtype))
