"""Recognisers with no network. They take simulated rows as if those were measured."""

import functools

import jax
import jax.numpy as jnp
import numpy as np
from jax.tree_util import Partial
from sklearn.svm import SVC

from hrrpjax.baselines.batches import pool
from hrrpjax.data import Classifier, ProfileSet, Scored


def svm(
    key: jax.Array,
    measured: ProfileSet,
    simulated: ProfileSet | None = None,
    penalty: float = 10.0,
    gamma: float = 20.0,
) -> Classifier:
    """An SVM for each pair of classes, with the kernel `exp(-gamma |x - y|²)`."""
    machine = SVC(C=penalty, gamma=gamma).fit(*pool(measured, simulated))

    def classify(profiles: np.ndarray) -> Scored:
        votes = machine.decision_function(profiles)
        return Scored(np.stack([-votes, votes], 1) if votes.ndim == 1 else votes)

    return classify


def knn(
    key: jax.Array, measured: ProfileSet, simulated: ProfileSet | None = None, neighbours: int = 1
) -> Classifier:
    """The class of most of the nearest training rows. Of tied classes, the nearest wins."""
    return _nearest(measured, simulated, 0, neighbours)


def template_matching(
    key: jax.Array, measured: ProfileSet, simulated: ProfileSet | None = None, reach: int = 4
) -> Classifier:
    """The best correlation with any training row of a class, over shifts of up to `reach` cells.

    >>> data = ProfileSet(np.array([[1.0, 0, 0, 0], [0.5, 0.5, 0.5, 0.5]]), np.arange(2), "ab")
    >>> classify = template_matching(jax.random.key(0), data, reach=1)
    >>> classify(np.array([[0, 1.0, 0, 0]])).scores.tolist()
    [[1.0, 0.5]]
    """
    return _nearest(measured, simulated, reach, 1)


def _nearest(
    measured: ProfileSet, simulated: ProfileSet | None, reach: int, neighbours: int
) -> Classifier:
    score = functools.partial(_score, len(measured.labelled()[1]), reach, neighbours)
    return Partial(score, *jax.device_put(pool(measured, simulated)))


@jax.jit(static_argnums=(0, 1, 2))
def _score(
    classes: int, reach: int, neighbours: int, rows: jax.Array, labels: jax.Array, x: jax.Array
) -> Scored:
    shifted = jnp.stack([jnp.roll(x, shift, 1) for shift in range(-reach, reach + 1)])
    alike = jnp.matmul(shifted, rows.T, precision="highest").max(0)
    best = jax.ops.segment_max(alike.T, labels, classes).T
    if neighbours == 1:
        return Scored(best)
    _, nearest = jax.lax.top_k(alike, min(neighbours, len(rows)))
    return Scored(2 * jax.nn.one_hot(labels[nearest], classes).sum(1) + best)
