"""Recognising a target while it is followed: `init` once, and `update` with each look.

Both are pure, and work under `jit`, `vmap` and `lax.scan`.
"""

from collections.abc import Mapping

import jax
import jax.numpy as jnp
import numpy as np
from jax.typing import ArrayLike

from hrrpjax.recognition import fusion
from hrrpjax.recognition.fusion import Look, TrackState, Verdict
from hrrpjax.recognition.recogniser import Recogniser

__all__ = ["init", "update"]


def init(recogniser: Recogniser) -> TrackState:
    """The state of a track before its first look."""
    return jax.device_put(recogniser.blank_track())


def update(
    recogniser: Recogniser,
    state: TrackState,
    profile: ArrayLike,
    aspect_deg: ArrayLike = np.nan,
    aspect_error_deg: ArrayLike = 5.0,
    priors: Mapping[str, float] | None = None,
) -> tuple[TrackState, Verdict]:
    """Add one look to a track.

    A look that repeats a recent one, or that holds no target, changes nothing. The first call
    compiles, which takes seconds.

    Args:
        recogniser: of any method but one that JAX cannot trace.
        state: from `init`, or from the last `update`.
        profile: magnitudes `(window.cells,)` at the model's spacing and any gain, with the target
            anywhere.
        aspect_deg: as the tracker has it, or NaN.
        aspect_error_deg: the standard deviation of that aspect's error.
        priors: as for `predict`.

    Returns:
        The new state, and the verdict on all looks so far. `verdict.is_sure()` says when to stop.
    """
    given = state, profile, aspect_deg, aspect_error_deg, class_priors(recogniser, priors)
    return (_compiled_update if recogniser.can_compile else _update)(recogniser, *given)


def _update(
    recogniser: Recogniser,
    state: TrackState,
    profile: ArrayLike,
    aspect_deg: ArrayLike,
    error_deg: ArrayLike,
    priors: np.ndarray,
) -> tuple[TrackState, Verdict]:
    look = jax.tree.map(lambda x: x[0], recogniser.look(jnp.abs(jnp.asarray(profile))[None])[0])
    constants = recogniser.log_aspect_prior, recogniser.sketches.radius, error_deg, priors
    return step(*constants, state, look, aspect_deg)


_compiled_update = jax.jit(_update)


@jax.jit
def step(
    log_prior: jax.Array,
    radius: ArrayLike,
    error_deg: ArrayLike,
    priors: jax.Array,
    state: TrackState,
    look: Look,
    aspect_deg: ArrayLike,
) -> tuple[TrackState, Verdict]:
    """`update`, for a look that has been found already."""
    expected = fusion.expected_aspects(log_prior, aspect_deg, error_deg)
    state = fusion.absorb(state, look, expected, radius)
    return state, fusion.decide(state, priors)


def class_priors(recogniser: Recogniser, priors: Mapping[str, float] | None) -> np.ndarray:
    """The probability `(classes,)` of each class before any look. By default they are equal.

    `priors` has a weight for every class, or probabilities for some, of which the others share
    the rest.
    """
    names, priors = recogniser.class_names, priors or {}
    if strange := [name for name in priors if name not in names]:
        raise ValueError(f"`priors` names {strange[0]!r}, and the classes are {', '.join(names)}")
    rest, others = 1 - sum(priors.values()), len(names) - len(priors)
    if others and rest <= 0:
        raise ValueError("`priors` must name every class, or add up to less than 1")
    weights = np.array([priors.get(name, rest / max(others, 1)) for name in names], float)
    if not (np.isfinite(weights).all() and weights.min() >= 0 and weights.any()):
        raise ValueError("`priors` must be finite, not negative, and not all zero")
    return weights / weights.sum()
