"""The sub-center ArcFace head and its orthogonal penalty (Eq. 9 to 12)."""

import jax
import jax.numpy as jnp
import optax
from jax.typing import ArrayLike

from hrrpjax.fewshot.maximum import maximum
from hrrpjax.signal import unit_length


@jax.jit
def class_cosines(features: jax.Array, centers: jax.Array) -> jax.Array:
    """The cosine to each class's nearest sub-center (Eq. 9 and 10).

    Maps features `(rows, dim)` and centers `(classes, sub_centers, dim)` to `(rows, classes)`.
    """
    return maximum(jnp.einsum("bd,ckd->bck", unit_length(features), unit_length(centers)), -1)


def add_margin(cosine: jax.Array, margin: ArrayLike) -> jax.Array:
    """`cos(arccos(cosine) + margin)`, with a slope of one everywhere, ±1 included.

    Past an angle of `pi - margin`, where that would rise again, it goes on falling as
    `cosine - (1 - cos(margin))`, which meets it at -1.

    The margin costs most near a right angle and almost nothing at cosines of ±1. A network that
    cannot yet tell the classes apart would gain by collapsing all cosines to either end. So the
    cost is a constant to the gradient. The value is not affected.
    """
    sine = jnp.sqrt(jnp.maximum(1 - jnp.square(cosine), 0))
    cost = cosine * (1 - jnp.cos(margin)) + sine * jnp.sin(margin)
    cost = jnp.where(cosine > -jnp.cos(margin), cost, 1 - jnp.cos(margin))
    return cosine - jax.lax.stop_gradient(cost)


def arcface_loss(
    cosines: jax.Array, labels: jax.Array, margin: ArrayLike = 0.3, scale: ArrayLike = 64.0
) -> jax.Array:
    """Eq. 11, from `class_cosines` `(rows, classes)` and labels `(rows,)`.

    >>> float(arcface_loss(jnp.array([[1.0, -1.0]]), jnp.array([0])))
    0.0
    """
    is_target = jax.nn.one_hot(labels, cosines.shape[-1], dtype=bool)
    logits = scale * jnp.where(is_target, add_margin(cosines, margin), cosines)
    return optax.softmax_cross_entropy_with_integer_labels(logits, labels).mean()


def orthogonal_loss(centers: jax.Array, threshold: ArrayLike = 0.0) -> jax.Array:
    """Eq. 12: the mean of `relu(cosine - threshold)` over sub-centers of different classes.

    `centers` is `(classes, sub_centers, dim)`.
    """
    classes, sub_centers, dim = centers.shape
    flat = unit_length(centers).reshape(-1, dim)
    owner = jnp.repeat(jnp.arange(classes), sub_centers)
    between = owner[:, None] != owner
    return (between * jax.nn.relu(flat @ flat.T - threshold)).sum() / jnp.maximum(between.sum(), 1)
