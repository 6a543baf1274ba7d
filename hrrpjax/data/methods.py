"""What all recognisers have in common, so that they can be compared."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import jax
import numpy as np

from hrrpjax.data.profile_set import ProfileSet


class Scored(NamedTuple):
    """What a classifier finds of some rows.

    Attributes:
        scores: `(rows, classes)`. The best names the class, and a low best one a stranger.
        probabilities: `(rows, classes)`, if the method has them.
        features: `(rows, dim)`, a network's embedding.
    """

    scores: jax.Array | np.ndarray
    probabilities: jax.Array | np.ndarray | None = None
    features: jax.Array | np.ndarray | None = None


# From aligned magnitudes `(rows, cells)` of unit length. No row may affect another.
# Of one that is a `jax.tree_util.Partial`, parameters and FLOPs can be counted.
Classifier = Callable[[np.ndarray], Scored]


class Method(Protocol):
    """A way to make a classifier."""

    def __call__(
        self, key: jax.Array, measured: ProfileSet, simulated: ProfileSet | None = None, /
    ) -> Classifier:
        """Learn from labelled rows like a classifier's. Both sets have the same classes."""
