"""A trained recogniser, and labelling profiles with it."""

import functools
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax.typing import ArrayLike

from hrrpjax import fewshot
from hrrpjax.data import ProfileSet
from hrrpjax.recognition.window import Window, in_chunks, to_window
from hrrpjax.signal import align_circular, unit_length


class Recogniser(struct.PyTreeNode):
    """A network, and all that it takes to use it on new profiles.

    Attributes:
        model: the network.
        sharpness: multiplies the cosines to the classes, before the softmax.
        class_names: as the training data had them.
        window: the cells that the network takes.
        reading: pairs of a name and a value, which say how the training file was read.
    """

    model: fewshot.Model
    sharpness: float
    class_names: tuple[str, ...] = struct.field(pytree_node=False)
    window: Window = struct.field(pytree_node=False)
    reading: tuple[tuple[str, str], ...] = struct.field(pytree_node=False, default=())


class Prediction(NamedTuple):
    """Each row's class name, its probability, and those of all classes `(rows, classes)`."""

    names: np.ndarray
    confidence: np.ndarray
    probabilities: np.ndarray


@jax.jit
def probabilities(recogniser: Recogniser, profiles: ArrayLike) -> jax.Array:
    """The pure core of `predict`, with no checks: `(rows, window.cells)` to `(rows, classes)`."""
    model = recogniser.model
    centred = jax.vmap(align_circular)(unit_length(jnp.abs(jnp.asarray(profiles))))
    with jax.default_matmul_precision("highest"):  # so that a label does not depend on the device
        features = model.backbone.apply({"params": model.params["backbone"]}, centred)
        cosines = fewshot.class_cosines(features, model.params["centers"])
    return jax.nn.softmax(recogniser.sharpness * cosines)


def predict(recogniser: Recogniser, data: ProfileSet) -> Prediction:
    """Label each profile on its own, whatever its gain and its target's place in the window.

    Raises:
        ValueError: see `to_window`.
    """
    profiles = to_window(data, recogniser.window)
    shares = in_chunks(functools.partial(probabilities, recogniser), profiles)
    return Prediction(np.array(recogniser.class_names)[shares.argmax(1)], shares.max(1), shares)
