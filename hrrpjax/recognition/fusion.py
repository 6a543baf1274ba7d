"""Joining the looks of a track: evidence adds up, and the aspect is followed from look to look.

For each class the aspect is the hidden state of a Markov chain, which mostly turns a little and
sometimes starts afresh. So a class that can explain the looks only by jumping about loses.
One profile alone is a track of one look. The constants were chosen on MSTAR's tuning sector,
and on simulated vehicles at all aspects.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.typing import ArrayLike

from hrrpjax.data.groups import signature
from hrrpjax.recognition.turning import STEP_DEG
from hrrpjax.signal import aspect_distance_deg

_REMEMBERED = 32  # looks, with which a new one is compared
_CORRELATION = 0.25  # of the errors of two looks, so that all of them are worth at most four
_BIAS_WEIGHT, _PAIRS = 4.5, 5.0  # With so many pairs of looks, half of that weight applies.
_SHARED, _LEAST_SHARED = 3.0, 0.55  # times the persistence, of the variance of a familiarity
_APART = 1.5  # times the squared distance of a repeat
_TURN_DEG, _RESTART = 3.0, 0.4
_OUTLIERS = 0.02  # the share of a tracker's aspects that say nothing
_ABSENCE = 10.0  # times the log of the presence is added to the familiarity


class Look(NamedTuple):
    """What one profile says. Those of many rows are stacked.

    Attributes:
        profile: `(cells,)`, prepared.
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

    profile: jax.Array
    presence: jax.Array
    evidence: jax.Array
    familiarity: jax.Array
    aspect_ratios: jax.Array
    aspect_weight: jax.Array
    residuals: jax.Array
    persistence: jax.Array
    is_joined: jax.Array


class TrackState(NamedTuple):
    """All that is kept of a track's looks so far. Its size does not grow.

    Attributes:
        looks: how many count: repeats do not, and each does as far as it holds a target.
        presence: the highest of any look.
        evidence: `(classes,)`, the sum over the looks.
        familiarity: `(classes,)`, likewise.
        aspects: `(classes, aspects)`, the probability of the latest look's aspect.
        recent: `(32, frequencies)`, the signatures of the latest looks that counted.
        apart: how many of them lay well apart from the others.
        residuals: `(classes, components)`, the sum of those looks'.
        bias: `(classes,)`, the sum over their pairs of how much more alike their residuals are
            than usual. An unknown target misses the nearest class in the same way each time.
        persistence: the latest look's.
    """

    looks: jax.Array
    presence: jax.Array
    evidence: jax.Array
    familiarity: jax.Array
    aspects: jax.Array
    recent: jax.Array
    apart: jax.Array
    residuals: jax.Array
    bias: jax.Array
    persistence: jax.Array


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

    label: jax.Array
    confidence: jax.Array
    probabilities: jax.Array
    scores: jax.Array
    aspect_deg: jax.Array
    looks: jax.Array

    def is_sure(self, confidence: ArrayLike = 0.95, threshold: ArrayLike = -np.inf) -> jax.Array:
        """Whether to stop looking. `threshold` is the `Recogniser.threshold` of a known target."""
        return (self.confidence >= confidence) & (self.scores.max(-1) >= threshold)


def begin(classes: int, aspects: int, cells: int, components: int) -> TrackState:
    """The state before any look."""
    shapes = ((), (), classes, classes, (classes, aspects), (_REMEMBERED, cells // 2 + 1))
    return TrackState(*map(jnp.zeros, (*shapes, (), (classes, components), classes, ())))


def expected_aspects(
    log_prior: jax.Array, aspect_deg: ArrayLike, error_deg: ArrayLike
) -> jax.Array:
    """The aspect's probabilities `(aspects,)` given a tracker's, or its prior if that is NaN."""
    variance = jnp.square(error_deg) + STEP_DEG**2
    gaps = aspect_distance_deg(STEP_DEG * np.arange(len(log_prior)), aspect_deg)
    density = jnp.exp(-jnp.square(gaps) / variance / 2) / jnp.sqrt(2 * np.pi * variance)
    return jax.nn.softmax(log_prior + jnp.log(jnp.nan_to_num(density) + _OUTLIERS / 360))


def absorb(state: TrackState, look: Look, expected: jax.Array, radius: ArrayLike) -> TrackState:
    """Add a look, unless it lies within the squared distance `radius` of a recent one.

    `expected` are the probabilities `(aspects,)` of its aspect, were it the first look.
    """
    own = signature(look.profile)
    distance = jnp.square(state.recent - own).sum(1).min()
    is_new = distance > radius
    weight = is_new * jnp.maximum(look.presence, 1e-12)
    grid = STEP_DEG * np.arange(len(expected))
    turns = jax.nn.softmax(-jnp.square(aspect_distance_deg(grid[:, None], grid) / _TURN_DEG) / 2)
    turned = look.is_joined * (1 - _RESTART) * jnp.matmul(state.aspects, turns, precision="highest")
    before = turned + (1 - turned.sum(1, keepdims=True)) * expected
    after = before * look.aspect_ratios + 1e-30
    evidence = look.evidence + look.aspect_weight * jnp.log(after.sum(1))
    share = weight / jnp.maximum(weight, jnp.minimum(state.looks + weight, 1))
    apart = weight * jnp.clip(distance / radius - _APART, 0, 1)
    usual = state.apart * look.persistence * jnp.square(look.residuals).sum(1)
    return TrackState(
        state.looks + weight,
        jnp.maximum(state.presence, weight),
        state.evidence + weight * (evidence - evidence.max()),
        state.familiarity + weight * look.familiarity,
        (1 - share) * state.aspects + share * after / after.sum(1, keepdims=True),
        jnp.where(is_new, jnp.vstack([own, state.recent[:-1]]), state.recent),
        state.apart + apart,
        state.residuals + apart * look.residuals,
        state.bias + apart * ((state.residuals * look.residuals).sum(1) - usual),
        look.persistence,
    )


def decide(state: TrackState, priors: jax.Array) -> Verdict:
    """Correlated looks are worth `n / (1 + correlation (n - 1))` independent ones."""
    count, looks = jnp.maximum(state.looks, 1e-12), jnp.maximum(state.looks, 1)
    worth = looks / (1 + _CORRELATION * (looks - 1))
    logits = state.evidence / count * worth + jnp.log(priors)
    shares = state.presence * jax.nn.softmax(logits) + (1 - state.presence) * priors
    label = shares.argmax()
    scores = state.familiarity / count
    scores -= _BIAS_WEIGHT * state.bias / (state.apart * (state.apart - 1) / 2 + _PAIRS)
    # A mean scatters less than one look does. Undoing that lets one threshold serve any track.
    shared = jnp.clip(_SHARED * state.persistence, _LEAST_SHARED, 1)
    scores *= jax.lax.rsqrt(shared + (1 - shared) / looks)
    scores += _ABSENCE * jnp.log(jnp.maximum(state.presence, 1e-12))
    under = scores[label] - 1e-6 * (1 + jnp.abs(scores[label]))
    scores = jnp.where(np.arange(len(priors)) == label, scores, jnp.minimum(scores, under))
    has_aspects = state.aspects.shape[1] > 1
    aspect_deg = STEP_DEG * state.aspects[label].argmax() * (1.0 if has_aspects else np.nan)
    return Verdict(label, shares[label], shares, scores, aspect_deg, state.looks)
