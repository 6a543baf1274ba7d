"""From a method's scores to calibrated evidence for each class, and to how familiar a target is.

The evidence is a weighted sum of the scores and of the aspect model's likelihoods. This is
temperature scaling, as in "On Calibration of Modern Neural Networks", with a temperature for each
source that follows the profile's noise and its corruption. The weights are fitted on training rows
that were held out, so a source that does not help gets none.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import scipy

from hrrpjax.data import Scored
from hrrpjax.devices.arrays import Array, constant, logsumexp, namespace, portable, relu
from hrrpjax.recognition.aspect import AspectEvidence, AspectModel, aspect_evidence
from hrrpjax.recognition.floor import CLEANEST_DB

KNOTS_DB = np.array([CLEANEST_DB, -27, -20, -14, -9, -5, -1])

# The priors of the weights: of the scores, their winner, the aspect model's likelihoods together,
# its templates', its features', and last of the aspect itself.
_JOINED = np.array([1.0, 0.0, 0.8, 0.2, 0.1, 1.0])
_ALONE = np.array([4.0, 0.5, 0.0, 0.0, 0.0, 1.0])
_JOINED_SLOPES = np.array([[0.0] * 6, [2, 0, -4, -2.5, -4, -1]])
_DEVIATIONS = np.array([0.45, 1.2, 0.45, 0.45, 0.45, 0.6, 1.2])  # of their logs, and of all at once
_FORETOLD = 0.3  # the mean log-likelihood ratio of the true aspect, from which it counts in full
_UNBOUNDED, _WIDEST = 1e30, 1.25  # The latter is in units of the usual range.
_DROWNING_DB = -13.0  # the noise that halves the residuals
_BLIND_SHARE = 0.15
_WEIGHTS = len(_JOINED)
# Of the signs of a known target: its score, its evidence, and `Clues.typicality`. They were chosen
# on MSTAR's tuning sector and on simulated vehicles and aircraft, with and without aspects.
_SIGN_WEIGHTS = np.array([[0.7, 0.1, 0.2, 0.2, 0.2, 0.7], [0.0, 1.35, 0.5, 0.5, 0.3, 0.4]])


class Clues(NamedTuple):
    """All that is known of some rows before calibration.

    Attributes:
        sources: `(rows, classes, 5)`: the method's scores, 1 for their winner, and the
            log-likelihoods with the aspect summed out, of templates and features and of each alone.
        aspect_ratios: `(rows, classes, aspects)`, the posterior of the aspect over its prior.
        typicality: `(rows, 4)`: the features' mean likelihood, their two novelties with the sign
            turned, and the nearness to a training row. Unknown targets have less.
        noise_db: `(rows,)`, see `Cleaned`.
        corruption: `(rows, 2)`, the templates' misfit and the method's own estimate.
        residuals: see `AspectEvidence`.
    """

    sources: Array
    aspect_ratios: Array
    typicality: Array
    noise_db: Array
    corruption: Array
    residuals: Array


class Calibration(NamedTuple):
    """What was learnt from held-out rows. What depends on noise is given at `KNOTS_DB`.

    Attributes:
        weights: `(knots, 6)`, the inverse temperatures of the sources, and last of the aspect.
        slopes: `(2, 6)`, of their logarithms with `Clues.corruption`.
        usual_corruption: `(2,)`, up to which that does not count.
        biases: `(classes,)`, which undo the advantage of classes with many rows.
        sign_weights: `(knots, 6)`, of the signs of a known target.
        sign_offsets: `(knots,)`. Known targets have a familiarity of about 0, give or take 1.
        widest: the range of a row's scores, to which wider ones are scaled down. Some methods'
            scores explode on an odd row, which would outvote a whole track.
        is_joined: whether the aspect model's likelihoods are among the sources.
    """

    weights: Array
    slopes: Array
    usual_corruption: Array
    biases: Array
    sign_weights: Array
    sign_offsets: Array
    widest: float = _UNBOUNDED
    is_joined: bool = False


class Weighed(NamedTuple):
    """`evidence` and `familiarity` `(rows, classes)`, and the `aspect_weight` `(rows,)`."""

    evidence: Array
    aspect_weight: Array
    familiarity: Array


@portable
def gather_clues(
    model: AspectModel | None, profiles: Array, scored: Scored, noise_db: Array
) -> Clues:
    """Of prepared `profiles` `(rows, cells)`, and what the method finds of them."""
    xp = namespace(profiles)
    scores, nothing = xp.asarray(scored.scores, profiles.dtype), xp.zeros_like(noise_db)
    own = scores, scores.argmax(1)[:, None] == np.arange(scores.shape[1])
    features = scored.features if model and model.mean.size else profiles[:, :0]
    if model is None:
        silent, log_prior = xp.zeros((*scores.shape, 1)), xp.zeros(1)
        found = AspectEvidence(
            silent, silent, nothing, xp.stack([nothing, nothing], 1), silent[..., :0]
        )
    else:
        noise = (10 ** (noise_db / 10) - 10 ** (CLEANEST_DB / 10)) / profiles.shape[1]
        found, log_prior = aspect_evidence(model, profiles, features, noise), model.log_prior
    each = found.templates + found.features, found.templates, found.features
    summed = [logsumexp(x + log_prior) for x in each]
    nearness = nothing if scored.nearness is None else scored.nearness
    return Clues(
        xp.stack([*own, *(x - x.mean(1, keepdims=True) for x in summed)], -1),
        xp.exp(each[0] - summed[0][..., None]),
        xp.stack([summed[2].mean(1), *(-found.novelty.T), nearness], 1),
        noise_db,
        xp.stack([found.misfit, nothing if scored.corruption is None else scored.corruption], 1),
        # Noise pushes all looks of a known target one way too.
        found.residuals / (1 + 10 ** ((noise_db - _DROWNING_DB) / 10))[:, None, None],
    )


@portable
def weigh(calibration: Calibration, clues: Clues) -> Weighed:
    """The log-likelihood of each class, and how familiar the target is if it is of that class."""
    xp = namespace(*calibration, clues.sources)
    shares, clues = _between_knots(clues.noise_db)[..., None], _bounded(calibration, clues)
    excess = relu(clues.corruption - calibration.usual_corruption)[..., None]
    weights = (shares * calibration.weights).sum(1) * xp.exp((excess * calibration.slopes).sum(1))
    evidence = (clues.sources * weights[:, None, :-1]).sum(-1) + calibration.biases
    signs = _signs(calibration, clues) * (shares * calibration.sign_weights).sum(1)[:, None]
    offsets = (shares[..., 0] * calibration.sign_offsets).sum(1, keepdims=True)
    return Weighed(evidence, weights[:, -1], signs.sum(-1) + offsets)


def by_rule(inverse_temperature: float, classes: int) -> Calibration:
    """One temperature on the method's scores, which are the familiarity too."""
    knots = np.ones((len(KNOTS_DB), 1))
    return Calibration(
        inverse_temperature * knots * np.eye(_WEIGHTS)[0],
        np.zeros((2, _WEIGHTS)),
        np.zeros(2),
        np.zeros(classes),
        knots * np.eye(_SIGN_WEIGHTS.shape[1])[0],
        np.zeros(len(knots)),
    )


class HeldOut(NamedTuple):
    """Rows as they were found by fits that had not seen them.

    Attributes:
        clues: with no `aspect_ratios` or `residuals`.
        labels: `(rows,)`.
        aspect_evidence: `(rows, classes)`, what a tracker's aspect would add at full weight.
        shares: `(rows,)`, how much each counts. They add up to the number of independent rows.
        kinds: `(rows,)`, 0 for a row as it was, 1 for one with noise added, 2 for a corrupted one.
    """

    clues: Clues
    labels: np.ndarray
    aspect_evidence: np.ndarray
    shares: np.ndarray
    kinds: np.ndarray


def fit_calibration(
    held: HeldOut, margin: float | None, is_joined: bool, counts: np.ndarray
) -> Calibration:
    """Maximise the likelihood of the held-out labels, with and without a tracker's aspect.

    Args:
        held: the rows.
        margin: the unit of the method's scores, or `None` if they are fitted to one-hot labels.
        is_joined: whether the aspect model speaks for the class even with no aspect given.
        counts: `(classes, 2)`, the training rows and the groups of each class.
    """
    usual = (_JOINED if is_joined else _ALONE) / np.r_[margin or 1, np.ones(_WEIGHTS - 1)]
    # Aspects that held-out profiles cannot foretell can tell nothing of their class.
    foretold = held.aspect_evidence[np.arange(len(held.labels)), held.labels][held.kinds == 0]
    usual[-1] *= np.clip(foretold.mean() / _FORETOLD, 0, 1)
    ranges = np.ptp(held.clues.sources[held.kinds == 0, :, 0], 1)
    clean = held.clues.corruption[held.kinds == 0]
    start = by_rule(1.0, len(counts))._replace(
        weights=np.tile(usual, (len(KNOTS_DB), 1)),
        slopes=_JOINED_SLOPES * is_joined,
        usual_corruption=np.array([np.median(clean[:, 0]), 0]),
        biases=np.log(counts) - np.log(counts).mean(0),
        is_joined=is_joined,
        widest=_WIDEST * float(np.median(ranges)) + 1e-30 if margin else _UNBOUNDED,
    )
    if margin:  # Such a method cannot tell corrupted rows, which would make it timid on all.
        held = held._replace(shares=held.shares * np.where(held.kinds == 2, _BLIND_SHARE, 1))
    # Any number of rows shares a compilation, filled up with rows that do not count.
    rows = np.arange(2 ** int(np.ceil(np.log2(max(len(held.labels), 512)))))
    padded = jax.tree.map(lambda x: x[rows % len(x)], held)
    padded = jax.device_put(padded._replace(shares=padded.shares * (rows < len(held.labels))))

    def loss(free: np.ndarray) -> tuple[float, np.ndarray]:
        value, slope = _loss(free, start, padded)
        return float(value), np.asarray(slope, float)

    size = len(_DEVIATIONS) * (len(KNOTS_DB) + 2) + 2
    best = scipy.optimize.minimize(
        loss, np.zeros(size), jac=True, method="L-BFGS-B", bounds=[(-8, 8)] * size
    )
    fitted = jax.device_get(_unpack(best.x, start))
    winners = np.asarray(weigh(fitted, held.clues).evidence).argmax(1)
    signs = np.asarray(_signs(fitted, held.clues))[np.arange(len(winners)), winners]
    return _standardised(fitted, signs, held, _SIGN_WEIGHTS[int(is_joined and usual[-1] > 0.1)])


def held_out_scores(calibration: Calibration, held: HeldOut) -> np.ndarray:
    """The held-out rows' familiarities, as even quantiles with each row at its share."""
    is_clean = held.kinds == 0
    found = jax.device_get(weigh(calibration, jax.tree.map(lambda x: x[is_clean], held.clues)))
    best = np.take_along_axis(found.familiarity, found.evidence.argmax(1)[:, None], 1)[:, 0]
    places = (np.arange(len(best)) + 0.5) / len(best)
    return np.quantile(best, places, weights=held.shares[is_clean], method="inverted_cdf")


@portable
def _unpack(free: Array, start: Calibration) -> Calibration:
    """`free` has a standard normal prior. A last column moves the sources' weights together."""
    xp, changes = namespace(free), free[:-2].reshape(-1, len(_DEVIATIONS)) * _DEVIATIONS
    changes = changes[:, :-1] + changes[:, -1:] * (np.arange(_WEIGHTS) < _WEIGHTS - 1)
    steps, slopes = xp.split(changes, [len(KNOTS_DB)])
    sums = xp.cumsum(steps, 0)  # The aspect's factor is linear in them, so that it can reach 0.
    factors = xp.concatenate([xp.exp(sums[:, :-1]), xp.maximum(1 + sums[:, -1:], 0)], 1)
    return start._replace(
        weights=start.weights * factors,
        slopes=start.slopes + slopes,
        biases=(start.biases * free[-2:]).sum(1),
    )


@jax.jit
@jax.value_and_grad
def _loss(free: Array, start: Calibration, held: HeldOut) -> Array:
    found, classes = weigh(_unpack(free, start), held.clues), len(start.biases)
    helped = found.evidence + found.aspect_weight[:, None] * held.aspect_evidence
    # As in Platt's scaling, soft targets keep a few rows that are all right from meaning certainty.
    count = held.shares.sum()
    targets = (count * jax.nn.one_hot(held.labels, classes) + 1 / classes) / (count + 1)
    logs = jax.nn.log_softmax(jnp.stack([found.evidence, helped]))
    return (jnp.square(free).sum() / 2 - (held.shares[:, None] * targets * logs).sum() / 2) / count


def _standardised(
    calibration: Calibration, signs: np.ndarray, held: HeldOut, usual: np.ndarray
) -> Calibration:
    """Give each sign, and then their sum, a spread of 1 at each level of noise."""
    gaps = (held.clues.noise_db - KNOTS_DB[:, None].clip(held.clues.noise_db.min())) / 1.7
    nearness = (np.exp(-np.square(gaps) / 2) + 1e-9) * held.shares * (held.kinds < 2)
    nearness /= nearness.sum(1, keepdims=True)
    centred = signs - (nearness @ signs)[:, None]
    deviations = np.sqrt(np.einsum("kr,krs->ks", nearness, np.square(centred)))
    weights = np.where(deviations > 1e-6, usual / (deviations + 1e-6), 0)
    totals = signs @ weights.T
    medians = np.quantile(totals, 0.5, 0, weights=nearness.T, method="inverted_cdf")
    # Only the lower tail decides what is rejected.
    spreads = np.sqrt(2 * (nearness.T * np.square(np.minimum(totals - medians, 0))).sum(0)) + 1e-6
    return calibration._replace(
        sign_weights=weights / spreads[:, None], sign_offsets=-medians / spreads
    )


@portable
def _signs(calibration: Calibration, clues: Clues) -> Array:
    """An unknown target may look corrupted, so here that does not change the weights."""
    xp, clues = namespace(clues.sources), _bounded(calibration, clues)
    weights = (_between_knots(clues.noise_db)[..., None] * calibration.weights).sum(1)
    evidence = (clues.sources * weights[:, None, :-1]).sum(-1) + calibration.biases
    own = xp.stack([clues.sources[..., 0], evidence - evidence.mean(1, keepdims=True)], -1)
    return xp.concatenate([own, xp.repeat(clues.typicality[:, None], own.shape[1], 1)], -1)


def _bounded(calibration: Calibration, clues: Clues) -> Clues:
    xp = namespace(clues.sources)
    scale = xp.maximum(
        xp.ptp(clues.sources[..., :1], axis=1, keepdims=True) / calibration.widest, 1
    )
    is_score = np.arange(clues.sources.shape[-1]) == 0
    return clues._replace(sources=xp.where(is_score, clues.sources / scale, clues.sources))


def _between_knots(noise_db: Array) -> Array:
    """The weights `(rows, knots)` of linear interpolation."""
    knots = constant(KNOTS_DB, noise_db)
    place = ((noise_db[:, None] - knots[:-1]) / np.diff(knots)).clip(0, 1).sum(1, keepdims=True)
    return relu(1 - abs(place - constant(np.arange(len(knots)), place)))
