"""What a turn does to any target's features, learnt from random targets.

One shot cannot show which of its features belong to its aspect. Much of that is the same for all
oblong targets, so clouds of points can show it.
"""

import jax
import jax.numpy as jnp

from hrrpjax.kernel.frame import Frame

_TARGETS, _ASPECTS, _POINTS = 48, 8, 60
_DIRECTIONS = 32


def random_turns(key: jax.Array, cells: int, frame: Frame) -> jax.Array:
    """Magnitudes `(targets, aspects, cells)` of oblongs that fit `frame`, from bow to beam.

    Each point has a strength and lobes of its own, and near ones shade far ones. Powers add.
    """
    length, resolution = 0.6 * frame.width * frame.step, max(0.9, 1.35 * frame.blur)

    def turn(key: jax.Array) -> jax.Array:
        size_key, place_key, aspect_key, strength_key, lobe_key = jax.random.split(key, 5)
        size = jnp.array([1, 0.4]) * jax.random.uniform(size_key, (2,), float, 0.85, 1.15)
        places = size * (jax.random.uniform(place_key, (_POINTS, 2)) - 0.5)
        slots = jnp.arange(_ASPECTS)[:, None] + jax.random.uniform(aspect_key, (_ASPECTS, 1))
        aspects = jnp.radians(5 + 80 * slots / _ASPECTS)
        ranges = places[:, 0] * jnp.cos(aspects) + places[:, 1] * jnp.sin(aspects)
        lobes = jnp.cos(4 * aspects + 2 * jnp.pi * jax.random.uniform(lobe_key, (_POINTS,)))
        levels = jax.random.normal(strength_key, (_POINTS,)) + 0.7 * lobes - 3 * ranges
        gaps = (jnp.arange(cells) - cells / 2 - length * ranges[..., None]) / resolution
        return jnp.sqrt(jnp.exp(levels[..., None] - jnp.square(gaps) / 2).sum(1))

    return jnp.asarray(jax.lax.map(turn, jax.random.split(key, _TARGETS)))


def fit_damper(features: jax.Array, damping: float) -> jax.Array:
    """Directions `(32, features)` for `damp`, from features `(targets, aspects, features)`.

    They are the principal axes of the changes within a target. Along one with a share `s` of the
    first one's variance, `damp` divides by `sqrt(1 + damping * s)`.
    """
    changes = (features - features.mean(1, keepdims=True)).reshape(-1, features.shape[-1])
    variances, mixes = jnp.linalg.eigh(jnp.matmul(changes, changes.T, precision="highest"))
    variances, mixes = jnp.maximum(variances[-_DIRECTIONS:], 1e-12), mixes[:, -_DIRECTIONS:]
    removed = 1 - jax.lax.rsqrt(1 + damping * variances / variances[-1])
    return jnp.matmul((mixes * jnp.sqrt(removed / variances)).T, changes, precision="highest")


def damp(damper: jax.Array, features: jax.Array) -> jax.Array:
    """Shrink features `(..., features)` along the directions in which a turn moves them."""
    along = jnp.matmul(features, damper.T, precision="highest")
    return features - jnp.matmul(along, damper, precision="highest")
