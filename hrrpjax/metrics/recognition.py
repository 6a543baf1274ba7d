"""Scores of a recogniser's labels and of its features."""

import jax
import jax.numpy as jnp
from jax.typing import ArrayLike

from hrrpjax.signal import unit_length


@jax.jit
def accuracy(labels: ArrayLike, predicted: ArrayLike) -> jax.Array:
    """The share of right labels, from 0 to 1."""
    return jnp.equal(labels, predicted).mean()


@jax.jit(static_argnames="classes")
def confusion_matrix(labels: ArrayLike, predicted: ArrayLike, classes: int) -> jax.Array:
    """Counts `(classes, classes)`, with the true class by row and the predicted one by column.

    >>> confusion_matrix(jnp.array([0, 0, 1]), jnp.array([0, 1, 1]), 2).tolist()
    [[1, 1], [0, 1]]
    """
    return jnp.zeros((classes, classes), int).at[labels, predicted].add(1)


@jax.jit
def feature_shift(train: jax.Array, test: jax.Array) -> jax.Array:
    """D_shift (CROF-Net's Eq. 15): the distance between the means of two `(rows, dim)` sets."""
    return jnp.asarray(jnp.linalg.norm(train.mean(0) - test.mean(0)))


@jax.jit(static_argnames="classes")
def intra_class_similarity(features: jax.Array, labels: ArrayLike, classes: int) -> jax.Array:
    """S_intra (CROF-Net's Eq. 16): the mean cosine between two rows of a class, over classes.

    Features are `(rows, dim)`. Classes of fewer than two rows have no pair and are left out.
    """
    unit = unit_length(features)
    sums, own, counts = (
        jax.ops.segment_sum(x, labels, classes)
        for x in (unit, jnp.square(unit).sum(-1), jnp.ones(len(unit)))
    )
    pairs = counts * (counts - 1)
    return jnp.mean((jnp.square(sums).sum(-1) - own) / jnp.maximum(pairs, 1), where=pairs > 0)
