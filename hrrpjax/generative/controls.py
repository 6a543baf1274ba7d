"""Answers to a condition that need no model: means and draws of the training rows near it."""

from collections.abc import Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from hrrpjax import metrics
from hrrpjax.data import ProfileSet
from hrrpjax.data.groups import draw_rows
from hrrpjax.generative.conditions import Conditions, check_conditions, conditions_of, fit_encoding
from hrrpjax.generative.preparation import find_related
from hrrpjax.signal import aspect_distance_deg

# The deviations of the kernel. Those of the sizes are relative.
_ASPECT_DEG, _LENGTH, _WIDTH = 3.0, 0.05, 0.1
_BARRED = 1e9
_WIDENINGS = 2.0 ** np.arange(-2, 5.1, 0.5)
_TUNING_ROWS, _TUNING_DRAWS = 512, 8


class _Rows(NamedTuple):
    """A query is not answered by the rows of its own group."""

    conditions: Conditions
    group: jax.Array | np.ndarray


def mean_profiles(
    training: ProfileSet, queries: ProfileSet, used: Sequence[str], widening: float = 1.0
) -> np.ndarray:
    """For each query, the training rows' mean under a Gaussian kernel on the conditions `used`.

    Its deviations are `widening` times 3° in aspect, 5 % in length and 10 % in width.
    """
    return np.asarray(_means(training.profiles, *_conditions(training, queries, used), widening))


def resampled_profiles(
    key: jax.Array,
    training: ProfileSet,
    queries: ProfileSet,
    used: Sequence[str],
    widening: float = 1.0,
    draws: int = 2,
) -> np.ndarray:
    """Training rows `(draws, queries, cells)`, drawn independently under that same kernel."""
    given = _conditions(training, queries, used)
    return training.profiles[np.asarray(_resample(key, *given, widening, draws)).T]


def tune_widenings(key: jax.Array, training: ProfileSet, used: Sequence[str]) -> np.ndarray:
    """The widenings with the best energy scores, for the mean and for resampling.

    They are tried on training rows, each of which is answered without the rows related to it.
    """
    groups, some = find_related(training, used), draw_rows(key, len(training), _TUNING_ROWS)
    queries = training.take(some)
    given = _conditions(training, queries, used, (groups, groups[some]))

    def scores(widening: float) -> list[float]:
        mean = _means(training.profiles, *given, widening)
        drawn = training.profiles[np.asarray(_resample(key, *given, widening, _TUNING_DRAWS)).T]
        both = np.stack([mean, mean]), drawn
        return [float(metrics.energy_score(x, queries.profiles).mean()) for x in both]

    return _WIDENINGS[np.argmin([scores(widening) for widening in _WIDENINGS], 0)]


def nearest_profiles(
    key: jax.Array, training: ProfileSet, queries: ProfileSet, used: Sequence[str]
) -> np.ndarray:
    """Two rows `(2, queries, cells)` of the training target most like each query's.

    They are its nearest in aspect. What the conditions `used` leave open is drawn at random. The
    two are never one row, so they are not independent draws, and flatter in an energy score.
    """
    return training.profiles[np.asarray(_nearest(key, *_conditions(training, queries, used))).T]


def _conditions(
    training: ProfileSet, queries: ProfileSet, used: Sequence[str], groups: tuple = (0, 1)
) -> list[_Rows]:
    encoding = fit_encoding(training, used)._replace(length_m=(0, np.inf), width_m=(0, np.inf))
    return [
        _Rows(
            check_conditions(encoding, len(x), **conditions_of(x, used)), np.resize(group, len(x))
        )
        for x, group in zip((training, queries), groups, strict=True)
    ]


def _gaps(rows: _Rows, query: _Rows) -> tuple[jax.Array, jax.Array]:
    """How unlike the targets are, in squared deviations, and the angle between the aspects."""
    a, b = rows.conditions, query.conditions
    length = (jnp.log(a.length_m) - jnp.log(b.length_m)) / _LENGTH
    width = (jnp.log(a.width_m) - jnp.log(b.width_m)) / _WIDTH
    is_barred = (a.labels != b.labels) | (rows.group == query.group)
    unlikeness = length**2 + width**2 + _BARRED * is_barred
    return unlikeness, aspect_distance_deg(a.aspect_deg, b.aspect_deg)


def _kernel(rows: _Rows, query: _Rows, widening: float) -> jax.Array:
    unlikeness, angle_deg = _gaps(rows, query)
    return jax.nn.softmax(-(unlikeness + (angle_deg / _ASPECT_DEG) ** 2) / (2 * widening**2))


@jax.jit
def _means(profiles: jax.Array, rows: _Rows, queries: _Rows, widening: float) -> jax.Array:
    def mean(query: _Rows) -> jax.Array:
        return jnp.matmul(_kernel(rows, query, widening), profiles, precision="highest")

    return jnp.asarray(jax.lax.map(mean, queries, batch_size=64))


@jax.jit(static_argnames="draws")
def _resample(
    key: jax.Array, rows: _Rows, queries: _Rows, widening: float, draws: int
) -> jax.Array:
    def pick(query: tuple[jax.Array, _Rows]) -> jax.Array:
        weights = _kernel(rows, query[1], widening)
        return jax.random.choice(query[0], len(weights), (draws,), p=weights)

    return jnp.asarray(
        jax.lax.map(pick, (jax.random.split(key, len(queries.group)), queries), batch_size=64)
    )


@jax.jit
def _nearest(key: jax.Array, rows: _Rows, queries: _Rows) -> jax.Array:
    def pick(query: tuple[jax.Array, _Rows]) -> jax.Array:
        unlikeness, angle_deg = _gaps(rows, query[1])
        is_other = unlikeness > 1.001 * unlikeness.min()
        cost = 360 * is_other + angle_deg + 1e-3 * jax.random.uniform(query[0], angle_deg.shape)
        return jnp.stack([cost.argmin(), cost.at[cost.argmin()].set(jnp.inf).argmin()])

    return jnp.asarray(
        jax.lax.map(pick, (jax.random.split(key, len(queries.group)), queries), batch_size=64)
    )
