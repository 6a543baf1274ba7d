"""Class prototypes, and the losses that pull the two domains together (Eq. 5 to 8, and 14)."""

import jax
import jax.numpy as jnp
import optax

from hrrpjax.signal import unit_length


@jax.jit(static_argnames="classes")
def mean_prototypes(features: jax.Array, labels: jax.Array, classes: int) -> jax.Array:
    """Eq. 5: class means `(classes, dim)` of features `(rows, dim)`, zero for an empty class."""
    return _weighted_means(features, labels, classes, jnp.ones(len(labels)))


@jax.jit(static_argnames="classes")
def reliable_prototypes(features: jax.Array, labels: jax.Array, classes: int) -> jax.Array:
    """Eq. 6 and 7: class means in which a row weighs `exp(-distance to its class's mean)`.

    Maps features `(rows, dim)` to `(classes, dim)`, zero for an empty class.

    >>> features, labels = jnp.array([[0.0], [0.0], [9.0]]), jnp.zeros(3, int)
    >>> round(float(reliable_prototypes(features, labels, 1)[0, 0]), 2)  # the mean is 3
    0.22
    """
    offsets = features - mean_prototypes(features, labels, classes)[labels]
    distances = optax.safe_norm(offsets, 0.0, axis=-1)
    nearest = jax.ops.segment_min(distances, labels, classes)[labels]
    return _weighted_means(features, labels, classes, jnp.exp(nearest - distances))


def _weighted_means(
    features: jax.Array, labels: jax.Array, classes: int, weights: jax.Array
) -> jax.Array:
    shares = jax.nn.one_hot(labels, classes).T * weights
    totals = shares.sum(-1, keepdims=True)
    return jnp.matmul(shares / jnp.where(totals > 0, totals, 1), features, precision="highest")


def prototype_loss(features: jax.Array, labels: jax.Array, prototypes: jax.Array) -> jax.Array:
    """Eq. 8: the mean squared distance from each embedding to its class's prototype.

    Features `(rows, dim)` are scaled to unit length, so shrinking them gains nothing.
    """
    return jnp.square(unit_length(features) - prototypes[labels]).sum(-1).mean()


def consistency_loss(simulated: jax.Array, measured: jax.Array) -> jax.Array:
    """Eq. 14: the mean squared distance between paired features `(pairs, dim)`, at unit length."""
    return jnp.square(unit_length(simulated) - unit_length(measured)).sum(-1).mean()
