"""A kernel model: stored profiles, each with a weight for each class."""

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax.typing import ArrayLike

from hrrpjax.data import in_chunks
from hrrpjax.kernel.similarity import Description, Kernel, describe, similarity


class Model(struct.PyTreeNode):
    """A class's score is the weighted sum of a profile's similarities to the centres.

    Attributes:
        kernel: the similarity.
        profiles: the centres, `(centres, cells)`.
        centres: their descriptions.
        weights: `(centres, classes)`.
    """

    kernel: Kernel
    profiles: jax.Array
    centres: Description
    weights: jax.Array


def make_model(kernel: Kernel, profiles: np.ndarray, weights: np.ndarray) -> Model:
    """Describe the centres `profiles`, once for all later queries."""
    centres = in_chunks(lambda rows: _describe(kernel, rows), profiles)
    return Model(kernel, *jax.device_put((profiles, centres, weights.astype(np.float32))))


@jax.jit
def similarities(model: Model, profiles: ArrayLike) -> jax.Array:
    """Of magnitudes `(rows, cells)` to the model's centres, `(rows, centres)`."""
    return similarity(model.kernel, _describe(model.kernel, jnp.asarray(profiles)), model.centres)


@jax.jit
def scores(model: Model, profiles: ArrayLike) -> jax.Array:
    """`(rows, classes)`, fitted to one-hot labels less their mean, so the best names the class.

    A row's scores depend on no other row, and not on its gain or on a circular shift.
    """
    return jnp.matmul(similarities(model, profiles), model.weights, precision="highest")


_describe = jax.jit(jax.vmap(describe, (None, 0)))
