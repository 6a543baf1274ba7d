"""A kernel model: stored profiles, each with a weight for each class."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax.typing import ArrayLike

from hrrpjax.data import Scored
from hrrpjax.devices import in_batches
from hrrpjax.devices.arrays import Array, namespace, portable
from hrrpjax.kernel.similarity import Description, Kernel, describe, similarity, template_scales

_CLEAN_UP_TO, _CORRUPTED_FROM = 0.45, 0.8


class Heads(NamedTuple):
    """The weights or the outputs of three regressions.

    Attributes:
        clean: to the classes `(..., classes)`, from the training rows alone.
        robust: the same, from their corrupted copies too.
        corruption: `(..., 1)`, to 0 for a training row and 1 for a corrupted copy.
    """

    clean: Array
    robust: Array
    corruption: Array


class KernelModel(struct.PyTreeNode):
    """Each head's output is the weighted sum of a profile's similarities to the centres.

    Attributes:
        kernel: the similarity.
        profiles: the centres, `(centres, cells)`.
        centres: their descriptions.
        weights: with the centres as their first axis.
        is_measured: `(centres,)`, which of them are measured rows that it was fitted to.
        scales: their `template_scales`.
    """

    kernel: Kernel
    profiles: Array
    centres: Description
    weights: Heads
    is_measured: Array
    scales: Array

    def __call__(self, profiles: ArrayLike) -> Scored:
        """The `scores` of magnitudes `(rows, cells)`, with their textures as the features."""
        return _scored(self, profiles)


def make_model(
    kernel: Kernel,
    profiles: np.ndarray,
    weights: Heads,
    is_measured: np.ndarray | None = None,
    centres: Description | None = None,
) -> KernelModel:
    """Describe the centres `profiles`, unless that is given, once for all later queries."""
    weights = Heads(*(x.astype(np.float32) for x in weights))
    marks = weights.clean.any(1) if is_measured is None else is_measured
    centres = describe_all(kernel, profiles) if centres is None else centres
    scales = template_scales(kernel, centres.templates)
    return jax.device_put(KernelModel(kernel, profiles, centres, weights, marks, scales))


def describe_all(kernel: Kernel, profiles: np.ndarray) -> Description:
    """`describe` any number of rows `(rows, cells)`."""
    return in_batches(lambda rows: describe(kernel, rows), np.asarray(profiles))


@portable
def similarities(kernel: Kernel, centres: Description, profiles: Array) -> Array:
    """Of magnitudes `(rows, cells)` to some centres, `(rows, centres)`."""
    return similarity(kernel, describe(kernel, profiles), centres)


def blend(outputs: Heads) -> Array:
    """The clean head's scores, giving way to the robust head's as a profile looks corrupted."""
    share = _corruption(outputs)
    return (1 - share) * outputs.clean + share * outputs.robust


def _corruption(outputs: Heads) -> Array:
    return ((outputs.corruption - _CLEAN_UP_TO) / (_CORRUPTED_FROM - _CLEAN_UP_TO)).clip(0, 1)


def scores(model: KernelModel, profiles: ArrayLike) -> jax.Array:
    """`(rows, classes)`, fitted to one-hot labels less their mean, so the best names the class.

    A row's scores depend on no other row, and not on its gain or on a circular shift. For a single
    row it compiles, which takes seconds once, and pays in a program that labels look after look.
    """
    rows = namespace(profiles).asarray(profiles)
    return jnp.asarray(_compiled_scores(model, rows) if len(rows) == 1 else model(rows).scores)


_compiled_scores = jax.jit(lambda model, profiles: model(profiles).scores)


@portable
def _scored(model: KernelModel, profiles: Array) -> Scored:
    described = describe(model.kernel, namespace(model.profiles).asarray(profiles))
    seen = similarity(model.kernel, described, model.centres, model.scales)
    outputs = Heads(*(seen @ x for x in model.weights))
    nearness = (seen * model.is_measured).max(1)
    return Scored(blend(outputs), None, described.texture, _corruption(outputs)[:, 0], nearness)
