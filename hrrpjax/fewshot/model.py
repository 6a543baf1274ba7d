"""A CROF-Net's parameters, and inference with them."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax.typing import ArrayLike

from hrrpjax.fewshot.backbone import Conformer
from hrrpjax.fewshot.domains import check_profiles
from hrrpjax.fewshot.head import class_cosines
from hrrpjax.signal import unit_length

Params = dict[str, Any]

_ROWS_AT_ONCE = 64


class Model(struct.PyTreeNode):
    """A CROF-Net, as a pytree whose leaves are its parameters.

    Attributes:
        params: `backbone`, and the head's `centers` `(classes, sub_centers, dim)`.
        backbone: the network that they belong to.
        cells: the length of the profiles that it takes.
    """

    params: Params
    backbone: Conformer = struct.field(pytree_node=False)
    cells: int = struct.field(pytree_node=False)


@jax.jit(static_argnames=("classes", "cells", "backbone", "sub_centers"))
def init_model(
    key: jax.Array,
    classes: int,
    cells: int,
    backbone: Conformer = Conformer(),
    sub_centers: int = 1,
) -> Model:
    """An untrained model for profiles of `cells` cells."""
    backbone_key, center_key = jax.random.split(key)
    centers = jax.random.normal(center_key, (classes, sub_centers, backbone.channels[-1]))
    layers = backbone.init(backbone_key, jnp.zeros((1, cells)))["params"]
    return Model({"backbone": layers, "centers": unit_length(centers)}, backbone, cells)


def features(model: Model, profiles: ArrayLike) -> jax.Array:
    """The backbone's output `(rows, dim)` for profiles `(rows, cells)`, magnitudes or complex.

    Each row is scaled to unit length first, and none affects another. Outside `jit`, values that
    are not finite or are negative raise `ValueError`.
    """
    profiles = jnp.asarray(profiles)
    if profiles.ndim != 2 or profiles.shape[1] != model.cells:
        raise ValueError(f"the model takes profiles (rows, {model.cells}), not {profiles.shape}")
    if not isinstance(profiles, jax.core.Tracer):
        check_profiles(np.asarray(profiles))
    # Chunks of one shape bound the memory and share one compilation.
    rows = len(profiles)
    size = 1 if rows <= 1 else _ROWS_AT_ONCE
    padded = jnp.pad(profiles, ((0, -rows % size), (0, 0)))
    chunks = jnp.split(padded, max(1, len(padded) // size))
    return jnp.concatenate([_features(model, chunk) for chunk in chunks])[:rows]


@jax.jit
def _features(model: Model, profiles: jax.Array) -> jax.Array:
    variables = {"params": model.params["backbone"]}
    return jnp.asarray(model.backbone.apply(variables, unit_length(jnp.abs(profiles))))


def predict(model: Model, profiles: ArrayLike) -> jax.Array:
    """The label `(rows,)` of each profile: the class of the nearest sub-center."""
    return class_cosines(features(model, profiles), model.params["centers"]).argmax(-1)
