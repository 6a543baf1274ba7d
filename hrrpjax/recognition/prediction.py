"""Labelling a set of profiles, one by one or track by track."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from hrrpjax.data import ProfileSet, batch_size, in_chunks, with_tracks
from hrrpjax.recognition import tracks
from hrrpjax.recognition.assumptions import check_assumptions
from hrrpjax.recognition.fusion import Look, TrackState, Verdict
from hrrpjax.recognition.preprocessing import to_window
from hrrpjax.recognition.recogniser import Recogniser, compiled_verdicts, over_rows, verdicts

_FEW_LOOKS, _LOOKS_AT_ONCE = 32, 256


class Prediction(NamedTuple):
    """What is found of each row, or of each track.

    Attributes:
        names: `(rows,)`, the likeliest class.
        confidence: `(rows,)`, its probability, if the target is of a known class.
        probabilities: `(rows, classes)`.
        scores: `(rows, classes)`. A target whose best is under `Recogniser.threshold` is unknown.
        aspect_deg: `(rows,)`, the likeliest aspect, of a track at its last look. It is NaN if the
            training rows had none.
        looks: `(rows,)`, how many have counted: neither repeats nor empty ones.
        rows: `(rows,)`, the index of the row, or of the track's last one.
    """

    names: np.ndarray
    confidence: np.ndarray
    probabilities: np.ndarray
    scores: np.ndarray
    aspect_deg: np.ndarray
    looks: np.ndarray
    rows: np.ndarray


def predict(
    recogniser: Recogniser,
    data: ProfileSet,
    *,
    per_track: bool = False,
    aspect_error_deg: float | None = None,
    priors: Mapping[str, float] | None = None,
    progress: Callable[[int], object] | None = None,
    compile_one: bool = True,
) -> Prediction:
    """Label profiles, whatever their gain and their targets' places in the window.

    Args:
        recogniser: from `fit`.
        data: the profiles.
        per_track: whether to give one answer for each `data.track`, in the order of their first
            rows. Otherwise each profile is labelled on its own.
        aspect_error_deg: the standard deviation to which `data.aspect_deg` is known. Without it,
            those aspects are not used.
        priors: the probabilities of some classes, or weights for all. By default they are equal.
        progress: called with the number of rows done since its last call.
        compile_one: whether to compile for a single profile. That takes seconds, once, and pays
            in a program that labels one look after another.

    Raises:
        ValueError: see `to_window`. Or tracks or aspects are asked for and are not there. Or the
            set does not state its `scale` or its `range_spacing_m`, and they are plainly not the
            training set's.
    """
    profiles = checked_rows(recogniser, data)
    owners = number_tracks(data) if per_track else np.arange(len(data))
    aspects = tracker_aspects(recogniser, data, aspect_error_deg)
    given = recogniser, profiles, owners[:, None], aspects, aspect_error_deg, priors, progress
    found = follow(*given, is_compiled=compile_one and len(data) == 1 and recogniser.can_compile)
    lasts = len(data) - 1 - np.unique(owners[::-1], return_index=True)[1]
    own = {name: x[lasts, 0] for name, x in found._asdict().items()}
    return Prediction(np.array(recogniser.class_names)[own.pop("label")], **own, rows=lasts)


def checked_rows(recogniser: Recogniser, data: ProfileSet) -> np.ndarray:
    """Magnitudes `(rows, cells)` in the recogniser's window, if it knows their kind."""
    profiles = to_window(data := data.amplitudes(), recogniser.window)
    check_assumptions(data, recogniser.typical, recogniser.window)
    return profiles


def number_tracks(data: ProfileSet) -> np.ndarray:
    """Each row's track `(rows,)`, numbered from 0 in the order of their first rows."""
    track = np.asarray(with_tracks(data).track)
    if (is_blank := np.isin(track.astype(str), ("", "nan"))).any():
        raise ValueError(f"{data.place(int(is_blank.argmax()))} has no track")
    _, firsts, owners = np.unique(track, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(firsts))[owners]


def tracker_aspects(
    recogniser: Recogniser, data: ProfileSet, error_deg: float | None
) -> np.ndarray:
    """The aspects `(rows, 1)` that may be used, or NaN."""
    if error_deg is None:
        return np.full((len(data), 1), np.nan)
    if not 0 <= error_deg < np.inf:
        raise ValueError(f"`aspect_error_deg` must be finite and not negative, not {error_deg}")
    if data.aspect_deg is None:
        raise ValueError("it has no aspects, so leave out `aspect_error_deg`")
    if not recogniser.has_aspects:
        raise ValueError(
            "the model has learnt no aspects: fit it on rows that have them, or leave out "
            "`aspect_error_deg`"
        )
    return data.aspect_deg[:, None] % 360.0


def follow(
    recogniser: Recogniser,
    profiles: np.ndarray,
    owners: np.ndarray,
    aspect_deg: np.ndarray,
    error_deg: float | None,
    priors: Mapping[str, float] | None = None,
    progress: Callable[[int], object] | None = None,
    is_compiled: bool = False,
) -> Verdict:
    """The verdict after each look `(rows, ways, ...)`, in bounded memory.

    Args:
        recogniser: from `fit`.
        profiles: `(rows, cells)`, from `to_window`.
        owners: `(rows, ways)`. Each column is one way to cut the rows into tracks, and all of them
            share the work on the profiles. The last one's tracks hold the others'.
        aspect_deg: `(rows, ways)`, the tracker's, or NaN.
        error_deg: their standard deviation.
        priors: as for `predict`.
        progress: likewise.
        is_compiled: whether lone looks go through one compiled call.
    """
    shares = tracks.class_priors(recogniser, priors)
    if owners.shape[1] == 1 and len(np.unique(owners)) == len(owners):

        def judge(rows: np.ndarray) -> Verdict:
            given = recogniser, profiles[rows], aspect_deg[rows, 0], error_deg or 0.0, shares
            return (compiled_verdicts if is_compiled else verdicts)(*given)[0]

        rows = np.arange(len(owners))
        found = judge(rows) if is_compiled else over_rows(recogniser.model, judge, rows, progress)
        return Verdict(*(np.asarray(x)[:, None] for x in found))
    order = np.argsort(owners[:, -1], kind="stable")
    is_first = np.diff(owners[order], axis=0, prepend=owners[order[:1]] - 1) != 0
    fresh = recogniser.blank_track()
    states = jax.tree.map(lambda x: np.stack([x] * owners.shape[1]), fresh)
    constants = recogniser.log_aspect_prior, recogniser.sketches.radius, error_deg or 0.0, shares

    def advance(places: np.ndarray) -> Verdict:
        nonlocal states
        looks = over_rows(
            recogniser.model, lambda x: recogniser.look(x)[0], profiles[order[places]]
        )
        states, found = _scan(constants, states, looks, aspect_deg[order[places]], is_first[places])
        return found

    size = _FEW_LOOKS if len(order) <= 2 * _FEW_LOOKS else batch_size(_LOOKS_AT_ONCE)
    found = in_chunks(advance, np.arange(len(order)), size, progress)
    return Verdict(*(x[np.argsort(order)] for x in found))


@jax.jit
def _scan(
    constants: tuple[Any, ...],
    states: TrackState,
    looks: Look,
    aspect_deg: jax.Array,
    is_first: jax.Array,
) -> tuple[TrackState, Verdict]:
    def step(
        state: TrackState, look: Look, aspect_deg: jax.Array, is_first: jax.Array
    ) -> tuple[TrackState, Verdict]:
        state = jax.tree.map(lambda x: jnp.where(is_first, 0, x), state)
        return tracks.step(*constants, state, look, aspect_deg)

    each_way = jax.vmap(step, (0, None, 0, 0))
    return jax.lax.scan(lambda own, x: each_way(own, *x), states, (looks, aspect_deg, is_first))
