"""Scores of a recogniser: its labels, its features, its confidence and its rejections."""

import math
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import scipy
from jax.typing import ArrayLike
from numpy import typing as npt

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
    """D_shift: how far the test rows' embeddings lie from the training rows'.

        |mean(train) - mean(test)|

    Args:
        train: embeddings `(rows, dim)`.
        test: embeddings `(other rows, dim)`.

    Returns:
        A distance, which grows with the embeddings' scale.

    Reference:
        The CROF-Net paper, Eq. 15.
    """
    return jnp.asarray(jnp.linalg.norm(train.mean(0) - test.mean(0)))


@jax.jit(static_argnames="classes")
def intra_class_similarity(features: jax.Array, labels: ArrayLike, classes: int) -> jax.Array:
    """S_intra: the mean cosine between two embeddings of one class, averaged over the classes.

    Args:
        features: embeddings `(rows, dim)`.
        labels: their classes, `(rows,)`.
        classes: how many there are. Those of fewer than two rows have no pair and are left out.

    Returns:
        A scalar from -1 to 1.

    Reference:
        The CROF-Net paper, Eq. 16.
    """
    unit = unit_length(features)
    sums, own, counts = (
        jax.ops.segment_sum(x, labels, classes)
        for x in (unit, jnp.square(unit).sum(-1), jnp.ones(len(unit)))
    )
    pairs = counts * (counts - 1)
    return jnp.mean((jnp.square(sums).sum(-1) - own) / jnp.maximum(pairs, 1), where=pairs > 0)


class Temperature(NamedTuple):
    """What multiplies the scores before a softmax, and the mean negative log-likelihood then."""

    inverse_temperature: float
    negative_log_likelihood: float


def fit_temperature(scores: np.ndarray, labels: np.ndarray) -> Temperature:
    """Temperature scaling: find the factor by which a softmax of the scores is best calibrated.

    Args:
        scores: of held-out rows, `(rows, classes)`, with margins of about 1.
        labels: their true classes, `(rows,)`.

    Returns:
        The inverse temperature, from 0.01 to 100, and the negative log-likelihood there.

    Reference:
        "On Calibration of Modern Neural Networks".
    """
    rows, classes = scores.shape
    # As in Platt's scaling, soft targets keep a few rows that are all right from meaning certainty.
    targets = (rows * np.eye(classes)[labels] + 1 / classes) / (rows + 1)

    def loss(factor: float) -> float:
        return float(-(targets * scipy.special.log_softmax(factor * scores, 1)).sum(1).mean())

    best = scipy.optimize.minimize_scalar(loss, bounds=(0.01, 100))
    return Temperature(float(best.x), float(best.fun))


def calibration_error(confidence: npt.ArrayLike, is_right: npt.ArrayLike, bins: int = 15) -> float:
    """ECE: the mean gap between confidence and accuracy, in equal bins of confidence.

    >>> round(calibration_error([0.9, 0.9, 0.5, 0.5], [True, True, True, False]), 3)
    0.05
    """
    confidence = np.asarray(confidence, float)
    owners = np.minimum((confidence * bins).astype(int), bins - 1)
    return float(np.abs(np.bincount(owners, confidence - np.asarray(is_right))).sum() / len(owners))


class Interval(NamedTuple):
    """An estimate, and the ends of its 95 % confidence interval."""

    value: float
    low: float
    high: float


def mean_interval(values: npt.ArrayLike, groups: npt.ArrayLike | None = None) -> Interval:
    """The mean of `values` `(rows,)`, with Student's interval on its cluster-robust error.

    Rows of one of the `groups` `(rows,)`, such as a track, need not be independent. With one group
    the interval has no ends.
    """
    mean, error, count = _clustered(values, groups)
    reach = float(scipy.special.stdtrit(count - 1, 0.975)) * error if count > 1 else math.inf
    return Interval(mean, mean - reach, mean + reach)


def share_interval(is_right: npt.ArrayLike, groups: npt.ArrayLike | None = None) -> Interval:
    """The share of true values, with Wilson's interval at the effective number of rows.

    That number is between those of the `groups` and of the rows, by how alike a group's rows are.

    >>> [round(x, 3) for x in share_interval([True] * 10)]
    [1.0, 0.722, 1.0]
    """
    share, error, count = _clustered(is_right, groups)
    effective = share * (1 - share) / error**2 if error > 1e-9 else count
    pull = float(scipy.special.ndtri(0.975)) ** 2 / min(max(effective, count), np.size(is_right))
    reach = math.sqrt(pull * share * (1 - share) + pull**2 / 4)
    low, high = ((share + pull / 2 + x) / (1 + pull) for x in (-reach, reach))
    return Interval(share, max(low, 0.0), min(high, 1.0))


def _clustered(values: npt.ArrayLike, groups: npt.ArrayLike | None) -> tuple[float, float, int]:
    """The mean, its standard error, and the number of groups."""
    x = np.asarray(values, float)
    owners = np.arange(len(x)) if groups is None else np.unique(groups, return_inverse=True)[1]
    sums = np.bincount(owners, x - x.mean())
    variance = np.square(sums).sum() * len(sums) / max(len(sums) - 1, 1)
    return float(x.mean()), math.sqrt(variance) / len(x), len(sums)


def rejection_threshold(known_scores: npt.ArrayLike, false_rejection: float = 0.05) -> float:
    """The score under which at most `false_rejection` of new known targets fall, on average.

    `known_scores` are the best scores of held-out targets that the library does hold. The threshold
    is the conformal quantile, which needs no model of their distribution.

    >>> rejection_threshold(np.arange(1.0, 100.0), 0.05)
    5.0
    """
    if not 0 < false_rejection < 1:
        raise ValueError(f"false_rejection must lie between 0 and 1, not {false_rejection}")
    ranked = np.sort(np.ravel(known_scores))
    rank = math.floor(false_rejection * (len(ranked) + 1) + 1e-9)
    if rank < 1:
        raise ValueError(
            f"a false-rejection rate of {false_rejection} needs at least "
            f"{math.ceil(1 / false_rejection - 1)} held-out targets, not {len(ranked)}"
        )
    return float(ranked[min(rank, len(ranked)) - 1])
