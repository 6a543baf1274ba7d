"""What a library learns from its templates: the measurement errors."""

import math

import jax
import jax.numpy as jnp
import numpy as np

from hrrpjax.matching.score import Errors, aligned_ranges
from hrrpjax.matching.signature import Signature

_LEAST = Errors(0.01, 0.001)
_MOST_PAIRS = 4096


def estimate_errors(templates: Signature, labels: np.ndarray, aspect_deg: np.ndarray) -> Errors:
    """Sigma of Eq. 30, from how scatterers differ between templates that are next in aspect.

    Each scatterer is paired with the nearest of the next template of its type, by the defaults
    of `Errors`. The deviations are median ones, which ignore scatterers with no true partner. With
    no two templates of a type, the defaults stand.
    """
    order = np.lexsort((aspect_deg % 360, labels))
    pairs = np.stack([order[:-1], order[1:]], 1)[np.diff(labels[order]) == 0]
    if not len(pairs):
        return Errors()
    pairs = pairs[:: -(-len(pairs) // _MOST_PAIRS)]
    first, second = (jax.tree.map(lambda x, i=i: np.asarray(x)[i], templates) for i in pairs.T)
    differences = np.asarray(_differences(first, second)).transpose(1, 0, 2).reshape(2, -1)
    if np.isnan(differences).all():
        return Errors()
    # Of two measurements, each has its share of their difference.
    deviations = np.nanmedian(np.abs(differences), 1) / 0.6745 / math.sqrt(2)
    return Errors(*np.maximum(deviations, _LEAST).tolist())


@jax.jit
@jax.vmap
def _differences(first: Signature, second: Signature) -> jax.Array:
    """In range and in intensity, `(2, capacity)`, of the leading sets. NaN marks no pair."""
    a = jnp.stack([first.ranges[0], first.intensities[0]])
    b = jnp.stack([aligned_ranges(first, second)[0], second.intensities[0]])
    apart = jnp.square((a.T[:, None] - b.T) / jnp.array(Errors())).sum(-1)
    partners = b[:, jnp.where(b[1] > 0, apart, jnp.inf).argmin(1)]
    return jnp.where((a[1] > 0) & (partners[1] > 0), a - partners, jnp.nan)
