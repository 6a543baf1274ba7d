"""Two ways to answer a condition with no model, from the training rows alone."""

from collections.abc import Sequence

import jax
import jax.numpy as jnp
import numpy as np

from hrrpjax.data import ProfileSet
from hrrpjax.generative.conditions import Conditions, check_conditions, conditions_of, fit_encoding
from hrrpjax.signal import aspect_distance_deg

# The deviations of the mean's kernel. Those of the sizes are relative.
_ASPECT_DEG, _LENGTH, _WIDTH = 3.0, 0.05, 0.1
_OTHER_CLASS = 1e6


def mean_profiles(training: ProfileSet, queries: ProfileSet, used: Sequence[str]) -> np.ndarray:
    """For each query, the training rows' mean under a Gaussian kernel on the conditions `used`."""
    return np.asarray(_means(training.profiles, *_conditions(training, queries, used)))


def nearest_profiles(
    key: jax.Array, training: ProfileSet, queries: ProfileSet, used: Sequence[str]
) -> np.ndarray:
    """Two rows `(2, queries, cells)` of the training target most like each query's.

    They are its nearest in aspect. What the conditions `used` leave open is drawn at random.
    """
    return training.profiles[np.asarray(_nearest(key, *_conditions(training, queries, used))).T]


def _conditions(training: ProfileSet, queries: ProfileSet, used: Sequence[str]) -> list[Conditions]:
    encoding = fit_encoding(training, used)
    return [
        check_conditions(encoding, len(x), **conditions_of(x, used)) for x in (training, queries)
    ]


def _gaps(rows: Conditions, query: Conditions) -> tuple[jax.Array, jax.Array]:
    """How unlike the targets are, in squared deviations, and the angle between the aspects."""
    length = (jnp.log(rows.length_m) - jnp.log(query.length_m)) / _LENGTH
    width = (jnp.log(rows.width_m) - jnp.log(query.width_m)) / _WIDTH
    unlikeness = length**2 + width**2 + _OTHER_CLASS * (rows.labels != query.labels)
    return unlikeness, aspect_distance_deg(rows.aspect_deg, query.aspect_deg)


@jax.jit
def _means(profiles: jax.Array, rows: Conditions, queries: Conditions) -> jax.Array:
    def mean(query: Conditions) -> jax.Array:
        unlikeness, angle_deg = _gaps(rows, query)
        weights = jax.nn.softmax(-(unlikeness + (angle_deg / _ASPECT_DEG) ** 2) / 2)
        return jnp.matmul(weights, profiles, precision="highest")

    return jnp.asarray(jax.lax.map(mean, queries, batch_size=64))


@jax.jit
def _nearest(key: jax.Array, rows: Conditions, queries: Conditions) -> jax.Array:
    def pick(query: tuple[jax.Array, Conditions]) -> jax.Array:
        unlikeness, angle_deg = _gaps(rows, query[1])
        is_other = unlikeness > 1.001 * unlikeness.min()
        cost = 360 * is_other + angle_deg + 1e-3 * jax.random.uniform(query[0], angle_deg.shape)
        return jnp.stack([cost.argmin(), cost.at[cost.argmin()].set(jnp.inf).argmin()])

    return jnp.asarray(
        jax.lax.map(pick, (jax.random.split(key, len(queries.labels)), queries), batch_size=64)
    )
