"""Every method behind one call: a score for each query and type."""

import time
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import numpy as np
from ml_collections import ConfigDict

from experiments.ssm import settings
from experiments.ssm.turntable import Bursts
from hrrpjax import matching


class Described:
    """Bursts, and their signatures, which are made once for all methods that share them."""

    def __init__(self, config: ConfigDict, bursts: Bursts) -> None:
        """Make no signature yet."""
        self.config, self.bursts = config, bursts
        self._made: dict[matching.Extraction | None, tuple[Any, float]] = {}

    def by(self, method: str) -> tuple[Any, float]:
        """What `method` matches, stacked, and the seconds that a burst took once compiled."""
        how = None if method == settings.CONTROL else settings.extraction(self.config, method)
        if how not in self._made:

            def make(profiles: np.ndarray) -> Any:
                if how is None:
                    return np.stack([matching.rms_profile(burst) for burst in profiles])
                return matching.signatures(profiles, how)

            make(self.bursts.profiles[:1])
            start = time.perf_counter()
            made = make(self.bursts.profiles)
            self._made[how] = made, (time.perf_counter() - start) / len(self.bursts.labels)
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
    labels, aspect_deg = templates.bursts.labels, templates.bursts.aspect_deg
    types = np.unique(labels) if known is None else np.array(known)
    rows = np.isin(labels, types)
    kept = jax.tree.map(lambda x: x[rows], templates.by(method)[0])
    if method == settings.CONTROL:
        function, fixed = matching.profile_correlation, [jax.device_put(kept)]
    else:
        errors = matching.estimate_errors(kept, labels[rows], aspect_deg[rows])
        function = matching.scores
        fixed = [jax.device_put(kept), errors, settings.METHODS[method].scoring]

    described, extraction_s = queries.by(method)
    each = [jax.tree.map(lambda x, i=i: x[i], described) for i in range(len(queries.bursts.labels))]
    function(each[0], *fixed).block_until_ready()
    start = time.perf_counter()
    table = np.array([function(query, *fixed) for query in each])
    matching_s = (time.perf_counter() - start) / len(each)
    best = np.stack([table[:, labels[rows] == label].max(1) for label in types], 1)
    return Scored(best, extraction_s, matching_s)
