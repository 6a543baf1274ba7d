"""A recogniser's answers on labelled rows: as they are, under noise, and on runs of looks."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import jax
import numpy as np

from hrrpjax.data import ProfileSet, find_groups
from hrrpjax.data.groups import host_generator
from hrrpjax.devices import in_batches
from hrrpjax.recognition.floor import fit_floor
from hrrpjax.recognition.fusion import Verdict
from hrrpjax.recognition.noise import with_noise
from hrrpjax.recognition.prediction import checked_rows, follow, number_tracks, tracker_aspects
from hrrpjax.recognition.preprocessing import Window, to_window
from hrrpjax.recognition.recogniser import Recogniser, clean

_MOST_NOISY_ROWS = 1000


class Answers(NamedTuple):
    """For each profile or track that was labelled, `(answers,)`.

    Attributes:
        rows: the index of its last row.
        names: the likeliest class.
        confidence: its probability.
        familiarity: the best score.
        is_rejected: whether that is under the threshold, or false if the model has none.
        aspect_deg: the estimate.
    """

    rows: np.ndarray
    names: np.ndarray
    confidence: np.ndarray
    familiarity: np.ndarray
    is_rejected: np.ndarray
    aspect_deg: np.ndarray


class Examined(NamedTuple):
    """All that one recogniser answered.

    Attributes:
        by_looks: for runs of so many looks, and under 0 for whole tracks if the set has them.
        by_snr_db: for some single profiles with noise added.
        repeats: the indices of the rows that repeat a training row.
        can_reject: whether the model has a threshold at the share that was asked.
    """

    by_looks: dict[int, Answers]
    by_snr_db: dict[float, Answers]
    repeats: np.ndarray
    can_reject: bool


def examine(
    key: jax.Array,
    recogniser: Recogniser,
    data: ProfileSet,
    *,
    looks: Sequence[int],
    snrs_db: Sequence[float],
    false_rejection: float,
    aspect_error_deg: float | None,
    priors: Mapping[str, float] | None,
    progress: Callable[[int], object] | None,
) -> Examined:
    """See `evaluate`. Runs stay within a track, or else follow a class in order of aspect."""
    profiles = checked_rows(recogniser, data)
    aspects, (labels, _) = tracker_aspects(recogniser, data, aspect_error_deg), data.labelled()
    can_reject = false_rejection >= recogniser.least_false_rejection
    threshold = recogniser.threshold(false_rejection) if can_reject else -np.inf

    def answers(rows: np.ndarray, found: Verdict, *chosen: np.ndarray | slice | int) -> Answers:
        own = jax.tree.map(lambda x: x[chosen], found)
        names, best = np.array(recogniser.class_names)[own.label], own.scores.max(1)
        return Answers(rows, names, own.confidence, best, best < threshold, own.aspect_deg)

    whole = labels if data.track is None else number_tracks(data)
    is_by_aspect = data.track is None and data.aspect_deg is not None
    order = np.lexsort(
        (np.asarray(data.aspect_deg) if is_by_aspect else np.arange(len(data)), whole)
    )
    owners = whole[order]
    places = np.arange(len(data)) - np.searchsorted(owners, owners)
    ways = np.stack([*(np.cumsum(places % count == 0) for count in looks), owners], 1)
    given = np.repeat(aspects[order], ways.shape[1], 1)
    found = follow(recogniser, profiles[order], ways, given, aspect_error_deg, priors, progress)
    ends = {count: (places + 1) % count == 0 for count in looks}
    ends |= {} if data.track is None else {0: np.diff(owners, append=-1) != 0}
    by_looks = {
        count: answers(order[is_end], found, is_end, way)
        for way, (count, is_end) in enumerate(ends.items())
        if is_end.any()
    }

    some, by_snr_db = host_generator(key).permutation(len(data))[:_MOST_NOISY_ROWS], {}
    for snr_db in snrs_db:
        noisy = with_noise(jax.random.fold_in(key, 1), profiles[some], snr_db)
        found = follow(
            recogniser, noisy, some[:, None], aspects[some], aspect_error_deg, priors, progress
        )
        by_snr_db[snr_db] = answers(some, found, slice(None), 0)
    prepared = in_batches(lambda x: clean(recogniser.floor, x, recogniser.subcell)[0], profiles)
    return Examined(
        by_looks, by_snr_db, np.flatnonzero(recogniser.sketches.repeats(prepared)), can_reject
    )


def pool(parts: Sequence[tuple[np.ndarray, Examined]]) -> Examined:
    """The answers of several folds as one, given the indices of each fold's rows."""

    def gather(field: str) -> dict:
        pooled: dict[float, list[Answers]] = {}
        for rows, part in parts:
            for setting, own in getattr(part, field).items():
                pooled.setdefault(setting, []).append(own._replace(rows=rows[own.rows]))
        return {
            x: Answers(*map(np.concatenate, zip(*own, strict=True))) for x, own in pooled.items()
        }

    repeats = np.concatenate([rows[part.repeats] for rows, part in parts])
    return Examined(
        gather("by_looks"), gather("by_snr_db"), repeats, all(x.can_reject for _, x in parts)
    )


def independent_groups(data: ProfileSet) -> np.ndarray:
    """The `find_groups` of rows as they were measured, in which every track is whole."""
    labels, _ = data.labelled()
    if data.track is not None:
        owners = number_tracks(data)
        if (is_mixed := labels != labels[np.unique(owners, return_index=True)[1]][owners]).any():
            raise ValueError(
                f"the track {str(data.track[is_mixed.argmax()])!r} has rows of two classes: give "
                "each track a name of its own"
            )
    profiles = to_window(data, Window(data.profiles.shape[1], data.range_spacing_m))
    floor = fit_floor(profiles, labels)
    prepared = in_batches(lambda x: clean(floor, x, True)[0], profiles)
    rows = dataclasses.replace(data, profiles=prepared)
    if data.track is None:
        return find_groups(rows)
    return find_groups(dataclasses.replace(rows, burst=None, source=None), least_marked=1)
