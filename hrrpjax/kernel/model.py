"""A kernel model: stored profiles, each with a weight for each class."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax.typing import ArrayLike

from hrrpjax.data import Scored, in_chunks
from hrrpjax.kernel.similarity import Description, Kernel, describe, similarity

_CLEAN_UP_TO, _CORRUPTED_FROM = 0.45, 0.8


class Heads(NamedTuple):
    """The weights or the outputs of three regressions.

    Attributes:
        clean: to the classes `(..., classes)`, from the training rows alone.
        robust: the same, from their corrupted copies too.
        corruption: `(..., 1)`, to 0 for a training row and 1 for a corrupted copy.
    """

    clean: jax.Array | np.ndarray
    robust: jax.Array | np.ndarray
    corruption: jax.Array | np.ndarray


class KernelModel(struct.PyTreeNode):
    """Each head's output is the weighted sum of a profile's similarities to the centres.

    Attributes:
        kernel: the similarity.
        profiles: the centres, `(centres, cells)`.
        centres: their descriptions.
        weights: with the centres as their first axis.
        is_measured: `(centres,)`, which of them are measured rows that it was fitted to.
    """

    kernel: Kernel
    profiles: jax.Array
    centres: Description
    weights: Heads
    is_measured: jax.Array | np.ndarray

    def __call__(self, profiles: ArrayLike) -> Scored:
        """The `scores` of magnitudes `(rows, cells)`, with their textures as the features."""
        return _scored(self, profiles)

    @classmethod
    def from_stored(
        cls, kernel: Kernel, profiles: np.ndarray, weights: Heads, is_measured: np.ndarray
    ) -> "KernelModel":
        """The descriptions are many times the size of the rest, so a file leaves them out."""
        return make_model(jax.device_put(kernel), profiles, weights, is_measured)


def make_model(
    kernel: Kernel, profiles: np.ndarray, weights: Heads, is_measured: np.ndarray | None = None
) -> KernelModel:
    """Describe the centres `profiles`, once for all later queries."""
    weights = Heads(*(x.astype(np.float32) for x in weights))
    marks = weights.clean.any(1) if is_measured is None else is_measured
    arrays = profiles, describe_all(kernel, profiles), weights, marks
    return KernelModel(kernel, *jax.device_put(arrays))


def describe_all(kernel: Kernel, profiles: np.ndarray) -> Description:
    """`describe` any number of rows `(rows, cells)`."""
    return Description(*jax.device_put(in_chunks(lambda rows: _describe(kernel, rows), profiles)))


@jax.jit
def similarities(kernel: Kernel, centres: Description, profiles: ArrayLike) -> jax.Array:
    """Of magnitudes `(rows, cells)` to some centres, `(rows, centres)`."""
    return similarity(kernel, _describe(kernel, jnp.asarray(profiles)), centres)


@jax.jit
def blend(outputs: Heads) -> jax.Array:
    """The clean head's scores, giving way to the robust head's as a profile looks corrupted."""
    share = _corruption(outputs)
    return (1 - share) * outputs.clean + share * outputs.robust


def _corruption(outputs: Heads) -> jax.Array:
    return jnp.clip((outputs.corruption - _CLEAN_UP_TO) / (_CORRUPTED_FROM - _CLEAN_UP_TO), 0, 1)


def scores(model: KernelModel, profiles: ArrayLike) -> jax.Array:
    """`(rows, classes)`, fitted to one-hot labels less their mean, so the best names the class.

    A row's scores depend on no other row, and not on its gain or on a circular shift.
    """
    return jnp.asarray(_scored(model, profiles).scores)


@jax.jit
def _scored(model: KernelModel, profiles: ArrayLike) -> Scored:
    described = _describe(model.kernel, jnp.asarray(profiles))
    seen = similarity(model.kernel, described, model.centres)
    outputs = Heads(*(jnp.matmul(seen, x, precision="highest") for x in model.weights))
    nearness = (seen * model.is_measured).max(1)
    return Scored(blend(outputs), None, described.texture, _corruption(outputs)[:, 0], nearness)


_describe = jax.jit(jax.vmap(describe, (None, 0)))
