"""What all recognisers have in common, so that they can be compared."""

from collections.abc import Callable
from typing import NamedTuple

import jax
import numpy as np

from hrrpjax.data.profile_set import ProfileSet


class Scored(NamedTuple):
    """`(rows, classes)` each. The best score names the class, and a low best one a stranger."""

    scores: np.ndarray
    probabilities: np.ndarray | None = None


# From aligned magnitudes `(rows, cells)` of unit length. No row may affect another.
Classifier = Callable[[np.ndarray], Scored]
# From a key and such rows with their labels.
Method = Callable[[jax.Array, ProfileSet], Classifier]
