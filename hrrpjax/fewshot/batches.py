"""Batches of measured rows, simulated rows, or both."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from flax import struct

from hrrpjax.fewshot.domains import Domain, draw_partners, reference_rows


class Batch(NamedTuple):
    """Profiles `(batch, cells)`, and for each its label, its row in its domain, and which domain.

    In a batch of both domains the first half is measured. The third quarter holds the simulated
    partners of the first, for Eq. 14. The last quarter is drawn freely, to cover the aspects at
    which there is no shot.
    """

    profiles: jax.Array
    labels: jax.Array
    rows: jax.Array
    is_measured: jax.Array


class Batches(struct.PyTreeNode):
    """Draws batches with replacement from one domain or both.

    `size` is a multiple of four. Partners come from the first `candidates` simulated rows, or all.
    """

    measured: Domain | None
    simulated: Domain | None
    size: int = struct.field(pytree_node=False, default=32)
    candidates: int | None = struct.field(pytree_node=False, default=None)

    def __call__(self, key: jax.Array) -> Batch:
        """One batch, not yet augmented."""
        measured, simulated, quarter = self.measured, self.simulated, self.size // 4
        if measured is None or simulated is None:
            (only,) = (domain for domain in (measured, simulated) if domain is not None)
            rows = jax.random.randint(key, (self.size,), 0, len(only.labels))
            return _take(only, rows, simulated is None)
        measured_key, partner_key, free_key = jax.random.split(key, 3)
        shots = jax.random.randint(measured_key, (2 * quarter,), 0, len(measured.labels))
        paired = jax.tree.map(lambda x: x[shots[:quarter]], measured)
        partners = draw_partners(partner_key, paired, reference_rows(simulated, self.candidates))
        free = jax.random.randint(free_key, (quarter,), 0, len(simulated.labels))
        halves = _take(measured, shots, True), _take(simulated, jnp.append(partners, free), False)
        return Batch(*map(jnp.concatenate, zip(*halves, strict=True)))


def _take(domain: Domain, rows: jax.Array, is_measured: bool) -> Batch:
    return Batch(domain.profiles[rows], domain.labels[rows], rows, jnp.full(len(rows), is_measured))
