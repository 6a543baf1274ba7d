"""How alike two signatures are: Eq. 14, with the Hausdorff distance of Eq. 29 to 32.

Here too is the estimate of that distance's Sigma.
"""

import functools
import math
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from hrrpjax import devices
from hrrpjax.matching.motion import peak
from hrrpjax.matching.signature import Signature

FAR = 1e6  # where an unused slot lies, in units of the measurement error
REACH = 1 / 16  # of the range window

_BLOCK = 2048  # sets of scatterers that are scored at once, and stay in a CPU's cache
_LEAST = (0.01, 0.001)  # of `Errors`
_MOST_PAIRS = 4096


class Scoring(NamedTuple):
    """Which score. It is a static argument under `jit`.

    Attributes:
        left_vectors: whether to weigh by the left vectors' correlation (Eq. 14) or not (Eq. 34).
        occluded: whether to use `occluded_distance` in the place of `hausdorff`.
    """

    left_vectors: bool = True
    occluded: bool = False


class Errors(NamedTuple):
    """The deviations of a scatterer's range, in cells, and of its intensity: the root of Sigma."""

    range: float = 0.3
    intensity: float = 0.03


class Points(NamedTuple):
    """A set of scatterers, each field `(slots,)`. A slot of intensity 0 is unused."""

    ranges: jax.Array
    intensities: jax.Array


def nearest(a: Points, b: Points, errors: Errors) -> jax.Array:
    """The Mahalanobis distance (Eq. 30) from each point of `a` to the nearest of `b`."""
    a_x, a_y = a.ranges * (1 / errors.range), a.intensities * (1 / errors.intensity)
    b_x = jnp.where(b.intensities > 0, b.ranges * (1 / errors.range), FAR)
    b_y = b.intensities * (1 / errors.intensity)
    # Unrolled, this is one element-wise loop, and no table of all pairs is ever stored.
    squares = [jnp.square(a_x - b_x[k]) + jnp.square(a_y - b_y[k]) for k in range(b_x.size)]
    # `where` is one instruction on a CPU. `minimum`, which looks out for NaN, is three.
    return jnp.sqrt(functools.reduce(lambda x, y: jnp.where(x < y, x, y), squares))


def hausdorff(a: Points, b: Points, errors: Errors) -> jax.Array:
    """The dominant-scatterers' Hausdorff distance between two sets of scatterers.

        max(mean over a of min over b of d(a, b),  mean over b of min over a of d(a, b))

    Here `d` is the Mahalanobis distance in range and intensity.

    Args:
        a: one set.
        b: the other, which may have another number of slots.
        errors: the deviations by which `d` divides.

    Returns:
        The distance, in units of the measurement error.

    Reference:
        The SSM-ANM paper, Eq. 29 to 31.

    >>> a, b = Points(jnp.array([0.0, 4.0]), jnp.ones(2)), Points(jnp.array([0.0]), jnp.ones(1))
    >>> float(hausdorff(a, b, Errors(1.0, 1.0)))
    2.0
    """
    there = _mean(nearest(a, b, errors), a.intensities > 0)
    return jnp.maximum(there, _mean(nearest(b, a, errors), b.intensities > 0))


def occluded_distance(query: Points, template: Points, errors: Errors) -> jax.Array:
    """A distance that does not mind if the query lacks some of the template's scatterers.

    It runs from the query to the template only. It weighs each scatterer by its intensity, since
    the faint ones are the likeliest to be what is left of a cell that is partly hidden.
    """
    return _mean(nearest(query, template, errors), query.intensities)


def _mean(distances: jax.Array, weights: jax.Array) -> jax.Array:
    # As products: XLA on a CPU would give a sum, and all that feeds it, to a slower library.
    ones = jnp.ones(weights.size)
    total, weighted = (
        jnp.matmul(x, ones, precision="highest") for x in (weights, distances * weights)
    )
    return jnp.where(total > 0, weighted / total, FAR)


def aligned_ranges(query: Signature, template: Signature) -> jax.Array:
    """The template's ranges, moved to where its envelope best fits the query's.

    Both are centred already, so the search covers only `REACH` of the window to either side.
    """
    cells = query.envelope.size
    reach = max(2, round(REACH * cells))
    lags = np.arange(-reach, reach)
    lagged = query.envelope[(np.arange(cells)[:, None] + lags) % cells]
    fits = jnp.matmul(template.envelope, lagged, precision="highest")
    return template.ranges + lags[0] + peak(fits)


def matching_matrix(
    query: Signature, template: Signature, errors: Errors, scoring: Scoring = Scoring()
) -> jax.Array:
    """Compare each set of scatterers of a query with each of a template.

        M[i, j] = weight[i] weight[j] |<left[i], left[j]>| / max(1, hausdorff(set[i], set[j]))

    Args:
        query: the signature of one burst.
        template: that of another.
        errors: the deviations of a scatterer's range and intensity.
        scoring: which form of the score to use.

    Returns:
        `M`, `(template's sets, query's sets)`. Its largest entry, from 0 to 1, is the score.

    Reference:
        The SSM-ANM paper, Eq. 14 and 32 to 34.
    """
    distance = functools.partial(
        occluded_distance if scoring.occluded else hausdorff, errors=errors
    )
    distances = jax.vmap(jax.vmap(distance, (0, None)), (None, 0))(
        Points(query.ranges, query.intensities),
        Points(aligned_ranges(query, template), template.intensities),
    )
    matrix = template.weights[:, None] * query.weights / jnp.maximum(distances, 1)
    if not scoring.left_vectors:
        return matrix
    if (pulses := query.left.shape[1]) != (expected := template.left.shape[1]):
        raise ValueError(
            f"the burst has {pulses} pulses and the templates {expected}. Left vectors need the "
            "same number: cut the burst, or give Scoring(left_vectors=False)"
        )
    return matrix * jnp.abs(jnp.matmul(template.left, query.left.conj().T, precision="highest"))


@jax.jit(static_argnames="scoring")
def scores(
    query: Signature, templates: Signature, errors: Errors, scoring: Scoring = Scoring()
) -> jax.Array:
    """Score one query against many templates: the largest entry of each `matching_matrix`.

    Args:
        query: the signature of one burst.
        templates: signatures, stacked along a first axis.
        errors: the deviations of a scatterer's range and intensity.
        scoring: which form of the score to use.

    Returns:
        The scores `(templates,)`, from 0 to 1.

    Reference:
        The SSM-ANM paper, Eq. 15.
    """
    if (cells := query.envelope.size) != (expected := templates.envelope.shape[1]):
        raise ValueError(f"the burst has {cells} range cells and the templates {expected}")
    best = jax.vmap(lambda one: matching_matrix(query, one, errors, scoring).max())
    return devices.by_blocks(best, templates, max(1, _BLOCK // query.weights.size**2))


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
