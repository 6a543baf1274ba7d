"""Every method behind one call: a score for each query and type."""

import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from ml_collections import ConfigDict

from experiments.ssm import settings
from experiments.ssm.turntable import Bursts
from hrrpjax import matching
from hrrpjax.matching.power import resample_power
from hrrpjax.signal import unit_length

_CONTROLS: dict[str, Callable[[np.ndarray], jax.Array]] = {
    settings.CONTROL: matching.rms_profile,
    settings.CLEANED: lambda burst: jnp.sqrt(matching.mean_power(burst)),
    settings.VECTORS: matching.vector_profiles,
}


class Described:
    """Bursts, and their signatures, which are made once for all methods that share them."""

    def __init__(self, config: ConfigDict, bursts: Bursts) -> None:
        """Make no signature yet."""
        self.config, self.bursts = config, bursts
        self._made: dict[matching.Extraction | str, tuple[Any, float]] = {}

    def by(self, method: str) -> tuple[Any, float]:
        """What `method` matches, stacked, and the seconds that a burst took once compiled."""
        how = method if method in _CONTROLS else settings.extraction(self.config, method)
        if how not in self._made:

            def make(profiles: np.ndarray) -> Any:
                if isinstance(how, str):
                    return np.stack([_CONTROLS[how](burst) for burst in profiles])
                return matching.signatures(profiles, how)

            self._made[how] = _timed(make, self.bursts.profiles)
        return self._made[how]


class Scored(NamedTuple):
    """Each type's best score `(queries, types)`, and the seconds that a query took."""

    scores: np.ndarray
    extraction_s: float
    matching_s: float

    def accuracy(self, queries: Described) -> dict[str, Any]:
        """The fields of a record of recognition."""
        is_right = self.scores.argmax(1) == queries.bursts.labels
        return {"accuracy": float(is_right.mean()), "queries": len(is_right)}


def score(
    method: str, templates: Described, queries: Described, known: Sequence[int] | None = None
) -> Scored:
    """Score `queries` against a library of the `known` types, which by default are all."""
    labels, spacing_m = templates.bursts.labels, queries.bursts.range_spacing_m
    types = np.unique(labels) if known is None else np.array(known)
    rows = np.isin(labels, types)
    kept = jax.tree.map(lambda x: x[rows], templates.by(method)[0])
    given, extraction_s = (
        (queries.bursts.profiles, 0.0) if method == "speckle" else queries.by(method)
    )

    if method in _CONTROLS:
        coarser = max(templates.bursts, queries.bursts, key=lambda x: x.range_spacing_m or 1)
        kept, given = (
            _for_correlation(x, own.bursts, coarser, method == settings.CLEANED)
            for x, own in ((kept, templates), (given, queries))
        )
        table, matching_s = _timed(
            lambda some: np.array([matching.profile_correlation(x, kept) for x in some]),
            np.asarray(given),
        )
        best = np.stack([table[:, labels[rows] == label].max(1) for label in types], 1)
        return Scored(best, extraction_s, matching_s)

    library = matching.from_signatures(
        kept,
        [*map(str, labels[rows])],
        templates.bursts.aspect_deg[rows],
        settings.extraction(templates.config, method),
        settings.METHODS[method].scoring,
    )._replace(
        method="speckle" if method == "speckle" else "ssm-anm",
        range_spacing_m=templates.bursts.range_spacing_m,
    )
    match: Any = matching.match if method == "speckle" else matching.match_signatures
    found, matching_s = _timed(lambda some: match(library, some, spacing_m), given)
    best = np.array([[x.scores[x.types.index(str(label))] for label in types] for x in found])
    return Scored(best, extraction_s, matching_s)


def _for_correlation(profiles: np.ndarray, own: Bursts, coarser: Bursts, centre: bool) -> jax.Array:
    """A control too is brought to the narrower band. It must be centred in its window for that."""
    if (
        own.range_spacing_m != coarser.range_spacing_m
        and own.range_spacing_m
        and coarser.range_spacing_m
    ):
        stretch = coarser.range_spacing_m / own.range_spacing_m
        profiles = np.sqrt(resample_power(jnp.square(profiles), stretch, coarser.profiles.shape[2]))
    return (
        unit_length(profiles - profiles.mean(-1, keepdims=True))
        if centre
        else jnp.asarray(profiles)
    )


def _timed(function: Callable[[Any], Any], rows: Any) -> tuple[Any, float]:
    """The result, and the seconds for each row, after one row has compiled it."""
    function(jax.tree.map(lambda x: x[:1], rows))
    start = time.perf_counter()
    return function(rows), (time.perf_counter() - start) / len(jax.tree.leaves(rows)[0])
