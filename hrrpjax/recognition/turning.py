"""How a feature of a class changes as the target turns: Gaussian process regression on aspect.

    value(class, aspect) = common(aspect) + own(class, aspect) + noise

Aspects are rounded to a grid, so the time is linear in the rows. This runs on the host.
"""

import functools
from typing import NamedTuple

import numpy as np
import scipy

STEP_DEG = 2
ASPECTS = 360 // STEP_DEG

_COMMON_DEG, _SLOW_DEG = 50.0, 60.0
_MIRRORS = (0.0, 0.3, 0.6, 0.9)
_CLASSES_TO_CHOOSE = 16


class AspectPrior(NamedTuple):
    """The covariance of a class's own part, in units of the noise's variance.

    Attributes:
        variance: of the part that changes with aspect.
        length_deg: the turn over which it changes.
        slow_variance: of a part that lasts for about 60 degrees.
        mirror: the correlation between an aspect and its mirror image about the target's axis.
    """

    variance: float
    length_deg: float
    slow_variance: float
    mirror: float = 0.0


class Places(NamedTuple):
    """The `labels` and the `bins` of aspect of some rows, and the number of `classes`."""

    labels: np.ndarray
    bins: np.ndarray
    classes: int


class Curves(NamedTuple):
    """What is expected of a new row.

    Attributes:
        means: `(classes, aspects, features)`.
        variances: `(classes, aspects)`, in units of the noise's.
        noise: its covariance, `(features, features)`.
    """

    means: np.ndarray
    variances: np.ndarray
    noise: np.ndarray


def grid_deg() -> np.ndarray:
    """The aspects `(aspects,)` at which curves are known."""
    return np.arange(ASPECTS) * float(STEP_DEG)


def to_bins(aspect_deg: np.ndarray) -> np.ndarray:
    """The index of the nearest aspect of the grid."""
    return np.round(aspect_deg / STEP_DEG).astype(int) % ASPECTS


def average(values: np.ndarray, owners: np.ndarray) -> np.ndarray:
    """The mean of the rows of `values` that each owner has, for owners from 0."""
    shares = (1 / np.bincount(owners)[owners]).astype(values.dtype)
    return scipy.sparse.csr_array((shares, (owners, np.arange(len(owners))))) @ values


def common_curve(values: np.ndarray, bins: np.ndarray, mirror: float = 0.0) -> np.ndarray:
    """What all classes share `(aspects, features)`, from `values` `(rows, features)`."""
    level = values.mean(0)
    return level + _condition(_matern(_COMMON_DEG, mirror), values - level, bins).means


def fit_curves(values: np.ndarray, places: Places, prior: AspectPrior) -> Curves:
    """Regress `values` `(rows, features)` on aspect, class by class."""
    common, covariance = common_curve(values, places.bins, prior.mirror), _covariance(prior)
    rest = values - common[places.bins]
    own = [
        _condition(covariance, rest[rows], places.bins[rows])
        for rows in (places.labels == label for label in range(places.classes))
    ]
    means = np.stack([x.means for x in own])
    noise = rest.T @ (rest - means[places.labels, places.bins]) / len(values)
    return Curves(common + means, 1 + np.stack([x.variances for x in own]), (noise + noise.T) / 2)


def choose_mirror(values: np.ndarray, places: Places, prior: AspectPrior) -> float:
    """How alike the two sides of the targets are, by the marginal likelihood of `values`."""
    rest = values - common_curve(values, places.bins)[places.bins]
    classes = [places.labels == label for label in range(min(places.classes, _CLASSES_TO_CHOOSE))]

    def cost(mirror: float) -> float:
        covariance, squares, volume = _covariance(prior._replace(mirror=mirror)), 1e-20, 0.0
        for rows in classes:
            found = _condition(covariance, rest[rows], places.bins[rows])
            squares += (rest[rows] * (rest[rows] - found.means[places.bins[rows]])).sum(0)
            volume += found.log_determinant
        return float(np.sum(classes) * np.log(squares).mean() + volume)

    return min(_MIRRORS, key=cost)


class _Posterior(NamedTuple):
    means: np.ndarray
    variances: np.ndarray
    log_determinant: float


def _condition(covariance: np.ndarray, values: np.ndarray, bins: np.ndarray) -> _Posterior:
    """The process on the whole grid, given `values` with noise of variance 1."""
    seen, owners, counts = np.unique(bins, return_inverse=True, return_counts=True)
    root = scipy.linalg.cholesky(covariance[np.ix_(seen, seen)] + np.diag(1 / counts), lower=True)
    levers = scipy.linalg.solve_triangular(root, covariance[seen], lower=True)
    return _Posterior(
        levers.T @ scipy.linalg.solve_triangular(root, average(values, owners), lower=True),
        covariance.diagonal() - np.square(levers).sum(0),
        2 * np.log(root.diagonal()).sum() + np.log(counts).sum(),
    )


def _covariance(prior: AspectPrior) -> np.ndarray:
    fast, slow = (_matern(x, prior.mirror) for x in (prior.length_deg, _SLOW_DEG))
    return prior.variance * fast + prior.slow_variance * slow


@functools.cache
def _matern(length_deg: float, mirror: float) -> np.ndarray:
    """Of order 3/2, on the chord between two aspects, which keeps it positive definite."""
    angles = np.radians(grid_deg())
    gaps = 2 * np.abs(np.sin(angles / 2)) * np.sqrt(3) / np.radians(length_deg)
    direct = scipy.linalg.circulant((1 + gaps) * np.exp(-gaps))
    return direct + mirror * direct[-np.arange(ASPECTS)]
