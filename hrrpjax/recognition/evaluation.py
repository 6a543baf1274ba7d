"""Scoring a recogniser so that the figures can be published: on a test set, or by cross-validation.

Every interval is at 95 %, and takes the rows of a track, or near-copies, as one cluster.
"""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np
from sklearn.metrics import confusion_matrix, roc_auc_score

from hrrpjax.data import ProfileSet, assign_folds, with_tracks
from hrrpjax.metrics import Interval, calibration_error, mean_interval, share_interval
from hrrpjax.recognition.answers import Answers, Examined, examine, independent_groups, pool
from hrrpjax.recognition.fitting import find_method, fit
from hrrpjax.recognition.preprocessing import respell
from hrrpjax.recognition.recogniser import Recogniser
from hrrpjax.recognition.shortcuts import Shortcut, find_shortcuts
from hrrpjax.signal import aspect_distance_deg

LOOKS = (1, 2, 3, 5, 10)
SNRS_DB = (30.0, 20.0, 10.0, 5.0, 0.0)
SPLITS = ("track", "file", "sector")

_BINS, _SECTORS = 10, 12


class Score(NamedTuple):
    """Of some profiles or tracks.

    Attributes:
        size: how many are of known classes. The next three are of those, and ignore rejection.
        accuracy: the share that is right.
        confidence: its mean.
        false_rejection: the share that is answered unknown, if the model has a threshold.
        true_rejection: that of the unknown classes, if there are any.
        auroc: the chance that a known target is more familiar than an unknown one.
    """

    size: int
    accuracy: Interval
    confidence: float
    false_rejection: Interval | None
    true_rejection: Interval | None
    auroc: float | None


class Evaluation(NamedTuple):
    """The scores of one recogniser. They are of single profiles unless `per_track` was asked for.

    Attributes:
        overall: of all of them.
        balanced_accuracy: the mean over the classes.
        calibration_error: see `metrics.calibration_error`.
        by_class: for each known class that has rows.
        by_confidence: for each tenth, by its middle. This is the reliability diagram.
        by_looks: for runs of so many looks.
        by_snr_db: for single profiles with noise added.
        by_aspect_deg: for twelve sectors, by their middles.
        aspect_error_deg: the median error of the estimated aspect.
        class_names: the known classes.
        unknown_classes: the others.
        confusion: counts with a row for each of those, known then unknown, by predicted class.
        rows: how many profiles there are.
        groups: how many independent tracks or sets of near-copies they form.
        repeats: how many repeat a training row.
        without_repeats: the score of the others, if there are both.
        shortcuts: see `find_shortcuts`.
        gain: in cross-validation, the accuracy less the first method's, paired.
    """

    overall: Score
    balanced_accuracy: float
    calibration_error: float
    by_class: dict[str, Score]
    by_confidence: dict[float, Score]
    by_looks: dict[int, Score]
    by_snr_db: dict[float, Score]
    by_aspect_deg: dict[float, Score]
    aspect_error_deg: float | None
    class_names: tuple[str, ...]
    unknown_classes: tuple[str, ...]
    confusion: list[list[int]]
    rows: int
    groups: int
    repeats: int
    without_repeats: Score | None
    shortcuts: tuple[Shortcut, ...]
    gain: Interval | None = None


def evaluate(
    key: jax.Array,
    recogniser: Recogniser,
    data: ProfileSet,
    *,
    per_track: bool = False,
    aspect_error_deg: float | None = None,
    priors: Mapping[str, float] | None = None,
    false_rejection: float = 0.05,
    looks: Sequence[int] = LOOKS,
    snrs_db: Sequence[float] = SNRS_DB,
    progress: Callable[[int], object] | None = None,
) -> Evaluation:
    """Score a recogniser on labelled profiles. Classes that it does not know are the open set.

    Args:
        key: the source of the added noise and of the shortcut control.
        recogniser: from `fit`.
        data: the test rows.
        per_track: as for `predict`.
        aspect_error_deg: likewise.
        priors: likewise.
        false_rejection: the share at which the threshold is set.
        looks: the lengths of the runs. They stay within a track. If the set has no tracks, each
            class is one, in order of aspect or else of the file.
        snrs_db: the levels of added noise, as for `with_noise`, on up to 1,000 rows.
        progress: called with the number of rows done since its last call.

    Raises:
        ValueError: as `predict` does, or none of the classes is known.
    """
    data = respell(_of_one_domain(data, per_track), names := recogniser.class_names)
    if not np.isin(data.row_names(), names).any():
        own, theirs = (", ".join(x[:8]) for x in (data.labelled()[1], names))
        raise ValueError(f"none of its classes ({own}) is among the model's ({theirs})")
    groups = independent_groups(data)
    found = examine(
        key,
        recogniser,
        data,
        looks=sorted({1, *looks}),
        snrs_db=snrs_db,
        false_rejection=false_rejection,
        aspect_error_deg=aspect_error_deg,
        priors=priors,
        progress=progress,
    )
    return _summarise(found, data, names, groups, per_track, find_shortcuts(key, data, groups))


def cross_validate(
    key: jax.Array,
    data: ProfileSet,
    methods: Sequence[str] = ("kernel",),
    *,
    by: str = "track",
    folds: int = 5,
    per_track: bool = False,
    aspect_error_deg: float | None = None,
    false_rejection: float = 0.05,
    looks: Sequence[int] = LOOKS,
    snrs_db: Sequence[float] = SNRS_DB,
    progress: Callable[[int], object] | None = None,
) -> dict[str, Evaluation]:
    """Fit and calibrate each method without each fold, and score all held-out rows together.

    Args:
        key: the source of the folds, which all methods share, and of the fits.
        data: labelled profiles.
        methods: names in `METHODS`.
        by: what is held out whole. `track` means tracks, bursts and near-copies, `file` each
            `source`, and `sector` a span of aspect with equally many rows.
        folds: how many there are, at most.
        per_track: as for `evaluate`, and so are the next four.
        aspect_error_deg: see there.
        false_rejection: see there.
        looks: see there.
        snrs_db: see there.
        progress: called with 1 after each fit.

    Raises:
        ValueError: the set cannot be split so, or a fold would take all of a class.
    """
    functions = {name.lower(): find_method(name) for name in methods}
    data = _of_one_domain(data, per_track).amplitudes()
    data = data.with_classes(
        names := tuple(data.labelled()[1][x] for x in np.unique(data.labelled()[0]))
    )
    groups = independent_groups(data)
    owners, shortcuts = _split(key, data, groups, by, folds), find_shortcuts(key, data, groups)
    ask = functools.partial(
        examine,
        looks=sorted({1, *looks}),
        snrs_db=snrs_db,
        false_rejection=false_rejection,
        aspect_error_deg=aspect_error_deg,
        priors=None,
        progress=None,
    )
    found, first = dict[str, Evaluation](), np.zeros(0)
    for name, method in functions.items():
        parts = []
        for fold in np.unique(owners):
            own, rows = jax.random.fold_in(key, fold), np.flatnonzero(owners == fold)
            fitted = fit(own, data.take(owners != fold), method=method)
            parts.append((rows, ask(own, fitted.replace(typical=()), data.take(rows))))
            if progress is not None:
                progress(1)
        answers = (pooled := pool(parts)).by_looks[0 if per_track else 1]
        is_right = (answers.names == data.row_names()[answers.rows]).astype(float)
        gain = mean_interval(is_right - first, groups[answers.rows]) if found else None
        first = first if found else is_right
        found[name] = _summarise(pooled, data, names, groups, per_track, shortcuts)._replace(
            gain=gain
        )
    return found


def _split(key: jax.Array, data: ProfileSet, groups: np.ndarray, by: str, folds: int) -> np.ndarray:
    """Each row's fold."""
    labels, names = data.labelled()
    if by not in SPLITS or folds < 2:
        raise ValueError(f"`by` is one of {', '.join(SPLITS)}, and `folds` is 2 or more")
    if by == "sector":
        if data.aspect_deg is None or not np.isfinite(data.aspect_deg).all():
            raise ValueError("it does not give every row's aspect, so it has no sectors")
        aspects = (data.aspect_deg % 360)[np.unique(groups, return_index=True)[1]][groups]
        owners = np.searchsorted(np.quantile(aspects, np.arange(1, folds) / folds), aspects)
    elif by == "file" and data.source is None:
        raise ValueError("its rows are all from one file: give a folder or several files")
    else:
        owners = assign_folds(
            key, labels, np.asarray(data.source if by == "file" else groups), folds
        )
    for label, name in enumerate(names):
        if len(set(owners[labels == label])) == 1:
            raise ValueError(
                f"all of the class {name!r} lies in one {by}, so it cannot be held out"
            )
    return owners


def _of_one_domain(data: ProfileSet, per_track: bool) -> ProfileSet:
    if data.domain is not None and len(set(data.domain)) > 1:
        raise ValueError(
            f"it holds {' and '.join(sorted(set(data.domain)))} rows: choose with `domain`"
        )
    return with_tracks(data) if per_track else data


def _summarise(
    found: Examined,
    data: ProfileSet,
    names: tuple[str, ...],
    groups: np.ndarray,
    per_track: bool,
    shortcuts: tuple[Shortcut, ...],
) -> Evaluation:
    truth, main = data.row_names(), found.by_looks[0 if per_track else 1]

    def score(answers: Answers, chosen: np.ndarray | slice = slice(None)) -> Score | None:
        own = Answers(*(x[chosen] for x in answers))
        return _score(own, truth[own.rows], names, groups[own.rows], found.can_reject)

    def each(parts: Mapping[Any, Answers]) -> dict[Any, Score]:
        return {x: own for x, answers in parts.items() if (own := score(answers))}

    def split(values: np.ndarray) -> dict[Any, Score]:
        return {x: own for x in np.unique(values).tolist() if (own := score(main, values == x))}

    is_known, by_aspect, error_deg = np.isin(truth[main.rows], names), {}, None
    if data.aspect_deg is not None and np.isfinite(data.aspect_deg).all():
        aspects = data.aspect_deg[main.rows] % 360.0
        by_aspect = split(_middles(aspects, aspects.min(), aspects.max(), _SECTORS).round(1))
        errors = np.asarray(aspect_distance_deg(aspects, main.aspect_deg))[is_known]
        error_deg = float(np.median(errors)) if np.isfinite(errors).all() else None
    unknown, by_class = tuple(sorted(set(truth.tolist()) - set(names))), split(truth[main.rows])
    counts = confusion_matrix(truth[main.rows], main.names, labels=[*names, *unknown])
    is_repeat = np.isin(main.rows, found.repeats)
    if per_track:
        is_repeat = np.isin(groups[main.rows], groups[found.repeats])
    return Evaluation(
        each({0: main})[0],
        float(np.mean([x.accuracy.value for x in by_class.values()])),
        calibration_error(main.confidence[is_known], (main.names == truth[main.rows])[is_known]),
        by_class,
        split(_middles(main.confidence.astype(float), 0, 1, _BINS).round(2)),
        each({count: x for count, x in found.by_looks.items() if count}),
        each(found.by_snr_db),
        by_aspect,
        error_deg,
        names,
        unknown,
        counts[:, : len(names)].tolist(),
        len(data),
        len(set(groups)),
        len(found.repeats),
        score(main, ~is_repeat) if is_repeat.any() else None,
        shortcuts,
    )


def _score(
    answers: Answers,
    truth: np.ndarray,
    names: tuple[str, ...],
    groups: np.ndarray,
    can_reject: bool,
) -> Score | None:
    if not (is_known := np.isin(truth, names)).any():
        return None

    def rejected(rows: np.ndarray) -> Interval | None:
        return (
            share_interval(answers.is_rejected[rows], groups[rows])
            if can_reject and rows.any()
            else None
        )

    return Score(
        int(is_known.sum()),
        share_interval((answers.names == truth)[is_known], groups[is_known]),
        float(answers.confidence[is_known].mean()),
        rejected(is_known),
        rejected(~is_known),
        None if is_known.all() else float(roc_auc_score(is_known, answers.familiarity)),
    )


def _middles(values: np.ndarray, low: float, high: float, bins: int) -> np.ndarray:
    width = max(high - low, 1e-6) / bins
    return low + width * (np.minimum((values - low) // width, bins - 1) + 0.5)
