"""Matching bursts and tracks against a library, and calling a target unknown."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from numpy.typing import ArrayLike

from hrrpjax import devices
from hrrpjax.data import in_chunks, is_on_cpu
from hrrpjax.matching.library import Library, cell_ratio, coarsen_library
from hrrpjax.matching.power import mean_power, resample_power
from hrrpjax.matching.score import Errors, Scoring, scores
from hrrpjax.matching.signature import Signature, checked_bursts, completed, resample, signatures
from hrrpjax.matching.speckle import best_templates
from hrrpjax.metrics import rejection_threshold

_BATCH = 64  # bursts at a time on each accelerator


class Match(NamedTuple):
    """Every type in the library, the best first, each by its best template.

    Attributes:
        types: their names.
        aspect_deg: `(types,)`.
        scores: `(types,)`, from 0 to 1.
        templates: `(types,)`, rows of the library.
        is_known: whether the best score reaches the library's threshold. `None` if it has none.
    """

    types: tuple[str, ...]
    aspect_deg: np.ndarray
    scores: np.ndarray
    templates: np.ndarray
    is_known: bool | None


def match(
    library: Library,
    burst: ArrayLike,
    range_spacing_m: float | None = None,
    *,
    progress: Callable[[int], object] | None = None,
) -> Any:
    """Recognise a burst, or each of a batch, by the library's method.

    Args:
        library: the templates.
        burst: complex profiles `(pulses, cells)`, or `(bursts, pulses, cells)`.
        range_spacing_m: the size of their cells, if it is not the library's. Whichever has the
            wider band is then brought to the other's.
        progress: called with the number of bursts done since its last call.

    Returns:
        A `Match` of every type, the best first. For a batch, a list of them.
    """
    given = np.asarray(burst)
    bursts = checked_bursts(given if given.ndim == 3 else given[None])
    library, stretch = _in_common(library, bursts.shape[2], range_spacing_m)
    if library.matcher == "speckle":
        found = _by_speckle(library, bursts, stretch, progress)
    else:
        queries = signatures(bursts, library.extraction, progress=progress)
        found = _by_scatterers(library, resample(queries, stretch, library.cells))
    return found if given.ndim == 3 else found[0]


def match_signatures(
    library: Library, queries: Signature, range_spacing_m: float | None = None
) -> list[Match]:
    """`match` for each of some stacked signatures that the library's extraction made."""
    library, stretch = _in_common(library, queries.envelope.shape[1], range_spacing_m)
    queries = resample(completed(queries), stretch, library.cells)
    if library.matcher == "speckle":
        return _by_speckle(library, np.asarray(queries.power))
    return _by_scatterers(library, queries)


def join_track(library: Library, matches: Sequence[Match]) -> Match:
    """One match for the bursts of one target, by the geometric mean of each type's scores.

    Templates and aspects are the last burst's. A mean varies less than one score, so the library's
    threshold rejects fewer known targets than it was set to.
    """
    if not matches:
        raise ValueError("a track needs at least one match")
    orders = [np.argsort(library.labels[found.templates]) for found in matches]
    each = np.array([found.scores[order] for found, order in zip(matches, orders, strict=True)])
    joint = np.exp(np.log(np.maximum(each, 1e-30)).mean(0))
    return _rank(library, joint, matches[-1].templates[orders[-1]])


def calibrate(
    library: Library,
    held_out: ArrayLike | None = None,
    false_rejection: float = 0.05,
    range_spacing_m: float | None = None,
) -> Library:
    """Set the threshold so that about `false_rejection` of known targets are called unknown.

    Args:
        library: the templates.
        held_out: bursts `(bursts, pulses, cells)` of the library's types that are not among its
            templates, at the SNR and the spread of aspects that queries will have. Without them
            each template is matched against the others. Its neighbours are farther in aspect than
            a query's, so that threshold is a low one.
        false_rejection: the share of known targets to give up.
        range_spacing_m: that of the queries, and so of `held_out`, as for `match`.
    """
    if held_out is None:
        spacing_m = library.range_spacing_m and max(library.range_spacing_m, range_spacing_m or 0)
        best = _left_out_scores(_in_common(library, library.cells, spacing_m)[0])
    else:
        matches = match(library, checked_bursts(held_out), range_spacing_m)
        best = [found.scores[0] for found in matches]
    return library._replace(threshold=rejection_threshold(best, false_rejection))


def _left_out_scores(library: Library, most: int = 1000) -> list[float]:
    """The best scores of templates among the others, unless they are alone of their type."""
    rows = np.flatnonzero(np.bincount(library.labels)[library.labels] > 1)
    if not len(rows):
        raise ValueError("the library has one template of each type: calibrate it on other bursts")
    templates, table = jax.device_get(library.templates), _rows_by_type(library.labels)

    def best(row: int) -> float:
        query = jax.tree.map(lambda x: x[row], templates)
        if library.matcher != "speckle":
            return float(np.delete(_score_all(library, query), row).max())
        other = next(x for x in table[library.labels[row]] if x != row)
        others = np.where(table == row, other, table)
        return float(_best(query.power, *_powers(library), others, 1.0, None)[0].max())

    return [best(row) for row in rows[:: -(-len(rows) // most)]]


def _in_common(library: Library, cells: int, spacing_m: float | None) -> tuple[Library, float]:
    """The library in the coarser cells of the two, and how many of the bursts' make one of them."""
    stretch = cell_ratio(library, cells, spacing_m)
    if stretch < 1 and spacing_m:
        return coarsen_library(library, spacing_m, cells), 1.0
    return library, stretch


def _by_speckle(
    library: Library,
    queries: np.ndarray,
    stretch: float = 1.0,
    progress: Callable[[int], object] | None = None,
) -> list[Match]:
    """`queries` are bursts, or their mean powers."""
    shared = *_powers(library), _rows_by_type(library.labels)
    align = library.extraction.align if queries.ndim == 3 else None
    if is_on_cpu() and jax.device_count() == 1:
        found = devices.on_cores(lambda x: _best(x, *shared, stretch, align), [*queries], progress)
    else:

        def together(some: np.ndarray) -> Any:
            shards = devices.split(some)
            return devices.on_shards(_best_of_shard, shards, *shared, stretch=stretch, align=align)

        each = min(_BATCH, 1 << (len(queries) - 1).bit_length())
        found = [
            *zip(*in_chunks(together, queries, each * jax.device_count(), progress), strict=True)
        ]
    return [_rank(library, *best) for best in found]


def _powers(library: Library) -> tuple[Any, Any]:
    templates = completed(library.templates)
    return templates.power, (templates.outline, templates.texture)


@jax.jit(static_argnames=("stretch", "align"))
def _best(
    query: jax.Array,
    powers: jax.Array,
    sketches: tuple[jax.Array, jax.Array],
    rows: jax.Array,
    stretch: float,
    align: bool | None,
) -> tuple[jax.Array, jax.Array]:
    power = query if align is None else mean_power(query, align)
    power = resample_power(power, stretch, powers.shape[1] // 2)
    return best_templates(power, jnp.asarray(powers), sketches, rows)


def _best_of_shard(queries: jax.Array, *shared: Any, stretch: float, align: bool | None) -> Any:
    return jax.vmap(lambda query: _best(query, *shared, stretch, align))(queries)


def _by_scatterers(library: Library, queries: Signature) -> list[Match]:
    table, queries = _rows_by_type(library.labels), jax.device_get(queries)

    def rank(row: int) -> Match:
        score = _score_all(library, jax.tree.map(lambda x: x[row], queries))
        best = table[np.arange(len(table)), score[table].argmax(1)]
        return _rank(library, score[best], best)

    return [rank(row) for row in range(len(queries.weights))]


def _score_all(library: Library, query: Signature) -> np.ndarray:
    if library.shards is None:
        return np.asarray(scores(query, library.templates, library.errors, library.scoring))
    given = library.shards, query, library.errors
    return devices.on_shards(_score_shard, *given, scoring=library.scoring)[: len(library.labels)]


def _score_shard(shard: Signature, query: Signature, errors: Errors, scoring: Scoring) -> jax.Array:
    return scores(query, shard, errors, scoring)


def _rows_by_type(labels: np.ndarray) -> np.ndarray:
    """`(types, most)`: each type's templates, filled up with its last."""
    counts = np.bincount(labels)
    places = np.minimum(np.arange(counts.max()), counts[:, None] - 1)
    order = np.argsort(labels, kind="stable").astype(np.int32)
    return np.asarray(order[(counts.cumsum() - counts)[:, None] + places])


def _rank(library: Library, score: np.ndarray, rows: np.ndarray) -> Match:
    """From each type's best `score` `(types,)`, and the template that has it."""
    order = np.argsort(-score, kind="stable")
    names = tuple(library.class_names[label] for label in order)
    is_known = None if library.threshold is None else bool(score.max() >= library.threshold)
    return Match(names, library.aspect_deg[rows[order]], score[order], rows[order], is_known)
