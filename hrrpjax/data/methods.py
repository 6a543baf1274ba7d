"""The one interface of all recognisers: a method fits a classifier, which scores profiles."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import jax
import numpy as np
from flax import struct

from hrrpjax.data.profile_set import ProfileSet


class Scored(NamedTuple):
    """What a classifier finds of some rows.

    Attributes:
        scores: `(rows, classes)`. The best names the class, and a low best one an unknown class.
        probabilities: `(rows, classes)`, if the method has them.
        features: `(rows, dim)`, a network's embedding or the kernel's texture.
        corruption: `(rows,)`, from 0 to 1, if the method can tell an occluded or jammed profile.
        nearness: `(rows,)`, the similarity to the nearest training row, if the method has one.
    """

    scores: jax.Array | np.ndarray
    probabilities: jax.Array | np.ndarray | None = None
    features: jax.Array | np.ndarray | None = None
    corruption: jax.Array | np.ndarray | None = None
    nearness: jax.Array | np.ndarray | None = None


# From aligned magnitudes `(rows, cells)` of unit length. No row may affect another. Ours are
# callable pytrees, so they can be transformed, counted, saved and exported.
Classifier = Callable[[Any], Scored]


class Method(Protocol):
    """A way to make a classifier."""

    def __call__(
        self, key: jax.Array, measured: ProfileSet, simulated: ProfileSet | None = None, /
    ) -> Classifier:
        """Learn from labelled rows like a classifier's. Both sets have the same classes."""


class Folds(NamedTuple):
    """For each measured and each simulated row, the fold that leaves it out, from 0, or -1."""

    measured: np.ndarray
    simulated: np.ndarray


class CrossValidated(struct.PyTreeNode):
    """From a method that takes `folds`, since it can leave them out for less than a new fit.

    Attributes:
        classifier: its scores are fitted to one-hot labels, so a margin of 1 is a sure one. Its
            features owe nothing to the labels.
        fold_classifiers: the same without each fold.
        features: those of the measured rows, `(rows, dim)`.
    """

    classifier: Classifier
    fold_classifiers: tuple[Classifier, ...]
    features: np.ndarray

    def __call__(self, profiles: jax.Array) -> Scored:
        """As `classifier` does."""
        return self.classifier(profiles)


def check_domains(measured: ProfileSet, simulated: ProfileSet | None) -> None:
    """Refuse simulated rows whose classes, cells or spacing are not the measured ones'."""
    if simulated is None:
        return
    (ours, theirs), cells = (
        (x.labelled()[1] for x in (measured, simulated)),
        measured.profiles.shape[1],
    )
    if ours != theirs:
        raise ValueError(f"the domains' classes differ: {ours} and {theirs}")
    if simulated.profiles.shape[1] != cells:
        raise ValueError(f"the domains have {cells} and {simulated.profiles.shape[1]} cells")
    spacings = [x.range_spacing_m for x in (measured, simulated) if x.range_spacing_m is not None]
    if spacings and max(spacings) > 1.02 * min(spacings):
        raise ValueError(f"the domains' range spacings differ by over 2 %: {spacings} m")
