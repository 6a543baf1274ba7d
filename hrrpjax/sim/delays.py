"""From many echoes to their sum at many frequencies, with no sum over echoes for each.

A tube's two sincs are the second difference of four impulses, at the path lengths of its corners.
Each impulse goes, with its exact phase at the band's centre, into a bin of path length, together
with a few powers of its place in the bin. The Taylor series of the bins' transform then gives every
frequency, as in "A nonuniform fast Fourier transform based on low rank approximation".
"""

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from scipy.special import factorial

from hrrpjax.signal import phasor
from hrrpjax.sim.optics import Echoes

_TERMS = 4
_TURN = 0.15  # radians across a bin, at the edge of the band
_LEAST_SPREAD = 0.05  # radians. A difference over less would drown in rounding error.
_BLOCKS = 64
_MOST_TABLE = 2**25  # entries


class Delays(struct.PyTreeNode):
    """Bins of path length, and the tables that take them to the frequencies.

    Attributes:
        wavenumber: of the band's centre.
        step_m: the length of a bin.
        first: the number of the first bin, where path 0 is in bin 0.
        within: `(bins / blocks, frequencies)`, the phase of each bin within its block.
        between: `(blocks, frequencies)`, that of each block.
        series: `(2, terms, frequencies)`, the Taylor coefficients of edges and of surfaces.
    """

    wavenumber: float
    step_m: float
    first: int
    within: jax.Array
    between: jax.Array
    series: jax.Array

    def empty(self, polarisations: int) -> jax.Array:
        """The bins `(2, bins, polarisations * terms)` before any echo."""
        return jnp.zeros((2, _BLOCKS * len(self.within), polarisations * _TERMS), jnp.complex64)


def plan_delays(wavenumbers: np.ndarray, shortest_m: float, longest_m: float) -> Delays:
    """For any wavenumbers `(frequencies,)`, and for paths between two lengths."""
    centre = (wavenumbers.min() + wavenumbers.max()) / 2
    offsets, span_m = wavenumbers - centre, longest_m - shortest_m
    count = 2 ** int(np.ceil(np.log2(max(span_m * offsets.max() / _TURN / _BLOCKS, 16))))
    if count * len(wavenumbers) > _MOST_TABLE:
        raise ValueError(
            f"{len(wavenumbers):,} frequencies over so wide a band are too many for so large a "
            "target: trace a part of the band at a time"
        )
    step_m = span_m / (count * _BLOCKS - 2)
    first, terms = int(np.floor(shortest_m / step_m)), np.arange(_TERMS)[:, None]
    series = (-1j * offsets * step_m) ** terms / factorial(terms) * (centre / wavenumbers) ** 2
    tables = (
        np.exp(-1j * step_m * np.outer(np.arange(count), offsets)),
        np.exp(-1j * step_m * np.outer(first + count * np.arange(_BLOCKS), offsets)),
        np.stack([series, 1j * wavenumbers * series]),
    )
    return Delays(centre, step_m, first, *(jnp.asarray(x, jnp.complex64) for x in tables))


def deposit(delays: Delays, bins: jax.Array, echoes: Echoes) -> jax.Array:
    """Add echoes to the bins."""
    a, b = jnp.maximum(delays.wavenumber * echoes.spread_m, _LEAST_SPREAD)[..., None]
    signs_a, signs_b = np.array([[1, 1, -1, -1], [1, -1, 1, -1]])
    # A corner's small offset is never added to the long path, which would round it away.
    turns, middles = signs_a * a + signs_b * b, echoes.path_m[:, None] / delays.step_m
    places = middles - jnp.round(middles) + turns / (delays.wavenumber * delays.step_m)
    rows = (jnp.round(middles) + jnp.round(places)).astype(int) - delays.first
    carrier = phasor(-delays.wavenumber / (2 * np.pi) * echoes.path_m) * echoes.amplitude
    corners = phasor(-turns / (2 * np.pi)) * (-signs_a * signs_b / (4 * a * b))
    within = places - jnp.round(places)
    powers = jnp.stack([within**term for term in range(_TERMS)], -1)
    values = carrier.T[:, None, :, None] * (corners[..., None] * powers)[:, :, None]
    values = values.reshape(rows.size, -1).astype(bins.dtype)
    return bins.at[echoes.power, rows.ravel()].add(values, mode="drop")


@jax.jit
def transform(delays: Delays, bins: jax.Array) -> jax.Array:
    """The sum of the echoes, `(polarisations, frequencies)`."""
    blocks = bins.reshape(2, _BLOCKS, len(delays.within), -1, _TERMS)
    parts = jnp.einsum("cbwpt,wf->cbptf", blocks, delays.within, precision="highest")
    return (parts * delays.between[:, None, None] * delays.series[:, None, None]).sum((0, 1, 3))
