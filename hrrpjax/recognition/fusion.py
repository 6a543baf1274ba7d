"""Joining the looks of a track: evidence adds up, and the aspect is followed from look to look.

For each class the aspect is the hidden state of a Markov chain, which mostly turns a little and
sometimes starts afresh. So a class that can explain the looks only by jumping about loses.
One profile alone is a track of one look. The constants were chosen on MSTAR's tuning sector,
and on simulated vehicles at all aspects.
"""

import functools
from typing import NamedTuple

import numpy as np
from jax.typing import ArrayLike

from hrrpjax.devices.arrays import Array, constant, namespace, portable, rsqrt, softmax, take
from hrrpjax.recognition.turning import STEP_DEG
from hrrpjax.signal import aspect_distance_deg

_REMEMBERED = 32  # looks, with which a new one is compared
_CORRELATION = 0.25  # of the errors of two looks, so that all of them are worth at most four
_BIAS_WEIGHT, _PAIRS = 4.5, 5.0  # With so many pairs of looks, half of that weight applies.
_SHARED, _LEAST_SHARED = 3.0, 0.55  # times the persistence, of the variance of a familiarity
_STRICTNESS = (1.0, 100.0)  # times the squared distances of a look's two signatures
_APART = 1.5  # times the squared distance of a repeat
_TURN_DEG, _RESTART = 3.0, 0.4
_OUTLIERS = 0.02  # the share of a tracker's aspects that say nothing
_ABSENCE = 10.0  # times the log of the presence is added to the familiarity


class Look(NamedTuple):
    """What one profile says. Those of many rows are stacked.

    Attributes:
        signatures: `(2, frequencies)`, of the prepared profile and of the profile as it came. The
            second shows a copy even where a trace of noise has moved the floor's thresholds.
        presence: the probability that it holds a target.
        evidence: `(classes,)`, calibrated log-likelihoods.
        familiarity: `(classes,)`, how like a known target it is, if it is of that class.
        aspect_ratios: `(classes, aspects)`, the posterior of the aspect over its prior.
        aspect_weight: how far those are to be believed.
        residuals: `(classes, components)`, of unit length at most. See `AspectEvidence`.
        persistence: the usual cosine between two of those, for a known target.
        is_joined: whether `evidence` holds the aspect model's likelihood. Without that a smooth
            aspect misleads, so the chain starts afresh at each look.
    """

    signatures: Array
    presence: Array
    evidence: Array
    familiarity: Array
    aspect_ratios: Array
    aspect_weight: Array
    residuals: Array
    persistence: Array
    is_joined: Array


class TrackState(NamedTuple):
    """All that is kept of a track's looks so far. Its size does not grow.

    Attributes:
        looks: how many count: repeats do not, and each does as far as it holds a target.
        presence: the highest of any look.
        evidence: `(classes,)`, the sum over the looks.
        familiarity: `(classes,)`, likewise.
        aspects: `(classes, aspects)`, the probability of the latest look's aspect.
        recent: `(32, 2, frequencies)`, the signatures of the latest looks that counted.
        apart: how many of them lay well apart from the others.
        residuals: `(classes, components)`, the sum of those looks'.
        bias: `(classes,)`, the sum over their pairs of how much more alike their residuals are
            than usual. An unknown target misses the nearest class in the same way each time.
        persistence: the latest look's.
    """

    looks: Array
    presence: Array
    evidence: Array
    familiarity: Array
    aspects: Array
    recent: Array
    apart: Array
    residuals: Array
    bias: Array
    persistence: Array


class Verdict(NamedTuple):
    """What is made of a track so far.

    Attributes:
        label: the likeliest class.
        confidence: its probability, if the target is of a known class.
        probabilities: `(classes,)`.
        scores: `(classes,)`. The best is the label's, and says how familiar the target is.
        aspect_deg: the likeliest aspect of the latest look, or NaN if the model knows no aspects.
        looks: how many have counted.
    """

    label: Array
    confidence: Array
    probabilities: Array
    scores: Array
    aspect_deg: Array
    looks: Array

    def is_sure(self, confidence: ArrayLike = 0.95, threshold: ArrayLike = -np.inf) -> Array:
        """Whether to stop looking. `threshold` is the `Recogniser.threshold` of a known target."""
        return (self.confidence >= confidence) & (self.scores.max(-1) >= threshold)


def begin(classes: int, aspects: int, cells: int, components: int) -> TrackState:
    """The state before any look."""
    shapes = ((), (), classes, classes, (classes, aspects), (_REMEMBERED, 2, cells // 2 + 1))
    others = (), (classes, components), classes, ()
    return TrackState(*(np.zeros(shape, np.float32) for shape in (*shapes, *others)))


@portable
def expected_aspects(log_prior: Array, aspect_deg: Array, error_deg: Array) -> Array:
    """The aspect's probabilities `(..., aspects)` given a tracker's, or its prior for NaN."""
    xp, variance = namespace(log_prior), error_deg**2 + STEP_DEG**2
    grid_deg = constant(STEP_DEG * np.arange(len(log_prior)), log_prior)
    gaps = aspect_distance_deg(grid_deg, xp.asarray(aspect_deg)[..., None])
    density = xp.exp(-xp.square(gaps) / variance / 2) / (2 * np.pi * variance) ** 0.5
    return softmax(log_prior + xp.log(xp.where(xp.isnan(gaps), 0, density) + _OUTLIERS / 360))


@portable
def absorb(state: TrackState, look: Look, expected: Array, radius: Array) -> TrackState:
    """Add a look, unless it lies within the squared distance `radius` of a recent one.

    `expected` are the probabilities `(aspects,)` of its aspect, were it the first look. Stacked
    looks are each added to the state on their own.
    """
    xp, own = namespace(look.signatures), look.signatures[..., None, :, :]
    distance = (xp.square(state.recent - own).sum(-1) * constant(_STRICTNESS, own)).min((-2, -1))
    is_new = distance > radius
    weight = is_new * xp.maximum(look.presence, 1e-12)
    turned = look.is_joined[..., None, None] * (state.aspects @ _turns(expected.shape[-1]))
    before = turned + (1 - turned.sum(-1, keepdims=True)) * expected[..., None, :]
    after = before * look.aspect_ratios + 1e-30
    likelihood = after.sum(-1)
    evidence = look.evidence + look.aspect_weight[..., None] * xp.log(likelihood)
    share = (weight / xp.maximum(weight, xp.minimum(state.looks + weight, 1)))[..., None, None]
    apart = weight * (distance / radius - _APART).clip(0, 1)
    usual = (state.apart * look.persistence)[..., None] * xp.vecdot(look.residuals, look.residuals)
    older = xp.broadcast_to(state.recent[:-1], (*own.shape[:-3], *state.recent[:-1].shape))
    return TrackState(
        state.looks + weight,
        xp.maximum(state.presence, weight),
        state.evidence + weight[..., None] * (evidence - evidence.max(-1, keepdims=True)),
        state.familiarity + weight[..., None] * look.familiarity,
        (1 - share) * state.aspects + share / likelihood[..., None] * after,
        xp.where(is_new[..., None, None, None], xp.concatenate([own, older], -3), state.recent),
        state.apart + apart,
        state.residuals + apart[..., None, None] * look.residuals,
        state.bias + apart[..., None] * (xp.vecdot(state.residuals, look.residuals) - usual),
        look.persistence,
    )


@portable
def decide(state: TrackState, priors: Array) -> Verdict:
    """Correlated looks are worth `n / (1 + correlation (n - 1))` independent ones."""
    xp = namespace(priors)
    seen, presence, apart, persistence = (
        x[..., None] for x in (state.looks, state.presence, state.apart, state.persistence)
    )
    count, looks = xp.maximum(seen, 1e-12), xp.maximum(seen, 1)
    worth = looks / (1 + _CORRELATION * (looks - 1))
    shares = presence * softmax(state.evidence / count * worth + xp.log(priors))
    shares += (1 - presence) * priors
    label = shares.argmax(-1, keepdims=True)
    scores = state.familiarity / count
    scores -= _BIAS_WEIGHT * state.bias / (apart * (apart - 1) / 2 + _PAIRS)
    # A mean scatters less than one look does. Undoing that lets one threshold serve any track.
    shared = (_SHARED * persistence).clip(_LEAST_SHARED, 1)
    scores *= rsqrt(shared + (1 - shared) / looks)
    scores += _ABSENCE * xp.log(xp.maximum(presence, 1e-12))
    under = (best := take(scores, label)) - 1e-6 * (1 + xp.abs(best))
    scores = xp.where(np.arange(len(priors)) == label, scores, xp.minimum(scores, under))
    step_deg = float(STEP_DEG) if state.aspects.shape[-1] > 1 else np.nan
    aspect_deg = step_deg * take(state.aspects.argmax(-1), label)[..., 0]
    return Verdict(label[..., 0], shares.max(-1), shares, scores, aspect_deg, state.looks)


@functools.cache
def _turns(aspects: int) -> np.ndarray:
    """The probability `(aspects, aspects)` of going on from one aspect to another."""
    gaps_deg = STEP_DEG * np.minimum(np.arange(aspects), aspects - np.arange(aspects))
    shares = (1 - _RESTART) * softmax(-np.square(gaps_deg / _TURN_DEG) / 2).round(20)
    return np.array([np.roll(shares, first) for first in range(aspects)], np.float32)
