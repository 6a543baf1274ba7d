"""From a user's labelled profiles to a calibrated recogniser, by any method."""

import dataclasses
import functools
import inspect
import pkgutil
from collections.abc import Callable, Iterator
from typing import Any

import jax
import numpy as np

from hrrpjax.data import (
    DOMAINS,
    Classifier,
    CrossValidated,
    Folds,
    Method,
    ProfileSet,
    find_groups,
    in_chunks,
)
from hrrpjax.data.groups import split_key
from hrrpjax.devices import in_batches
from hrrpjax.kernel import kernel_ridge
from hrrpjax.recognition import holdout
from hrrpjax.recognition.aspect import aspect_fitter
from hrrpjax.recognition.assumptions import describe_training
from hrrpjax.recognition.calibration import (
    by_rule,
    fit_calibration,
    held_out_scores,
)
from hrrpjax.recognition.detection import fit_detector
from hrrpjax.recognition.floor import fit_floor, level_floors
from hrrpjax.recognition.preprocessing import LIGHT_ROWS, Window, conform, standardise
from hrrpjax.recognition.recogniser import Recogniser, Training, TrainingRows, clean
from hrrpjax.recognition.repeats import find_originals, sketch

# By where each lies, so that using one does not import the others.
METHODS = {
    "kernel": "hrrpjax.kernel:kernel_ridge",
    "crofnet": "hrrpjax.fewshot:crofnet",
    "svm": "hrrpjax.baselines:svm",
    "knn": "hrrpjax.baselines:knn",
    "template": "hrrpjax.baselines:template_matching",
    "cnn": "hrrpjax.baselines:cnn",
    "cnn-plain": "hrrpjax.baselines:plain_cnn",
    "resnet": "hrrpjax.baselines:resnet",
    "vit": "hrrpjax.baselines:vit",
    "protonet": "hrrpjax.baselines:protonet",
    "maml": "hrrpjax.baselines:maml",
    "dann": "hrrpjax.baselines:dann",
}
_ENOUGH_HELD_OUT = 500  # groups, after which no further fold is fitted. Twice that for the kernel.
_UNCALIBRATED_LOG_ODDS = 5.0  # of a typical training row. It suits one shot of the tuning sector.
_CROWDING = 0.85  # It suits one and two shots of 50 and of 200 simulated ships.
_MARGIN_ROWS = 256


def find_method(name: str) -> Method:
    """The method of a name in `METHODS`, in any letter case."""
    if name.lower() not in METHODS:
        raise ValueError(f"`method` is one of {', '.join(METHODS)}, not {name!r}")
    return pkgutil.resolve_name(METHODS[name.lower()])


def fit(
    key: jax.Array,
    measured: ProfileSet,
    simulated: ProfileSet | None = None,
    recipe: Any = None,
    *,
    method: str | Method = "kernel",
    folds: int | None = None,
    subcell: bool = True,
    hidden_aspect: bool | None = None,
    progress: Callable[[int], object] | None = None,
    **settings: Any,
) -> Recogniser:
    """Fit a recogniser, and calibrate its confidence. Profiles need not be aligned or scaled.

    Every method sees the same rows: magnitudes without their noise floor, centred and of unit
    length. Its scores become probabilities by temperature scaling, on training rows that are held
    out with their tracks and near-copies, and tried at lower SNRs too. Classes count alike. If all
    rows have aspects, it learns how each class turns. The recogniser itself is fitted to all rows.

    Args:
        key: the source of all randomness.
        measured: the labelled profiles. Simulated or generated rows among them count as such.
        simulated: profiles of the same classes, which may have another spacing.
        recipe: the settings of a method that has a `Recipe`, as `kernel` and `crofnet` do.
        method: a name in `METHODS`, or a function such as those.
        folds: of the cross-validation, each of which is another fit: by default 5 for a method
            that trains a network, and else 10. Folds stop once 500 groups have been held out.
            With 0, or under three rows a class, the confidence is a rule of thumb. The kernel
            leaves its folds out in closed form, and so always has some.
        subcell: whether to centre targets to a fraction of a cell, or by whole cells.
        hidden_aspect: whether the aspect model speaks for the class even of one look with no
            aspect given. By default only the kernel's does, and other methods keep their labels.
        progress: called with the number of rows compared since the last call, by the kernel.
        **settings: the method's other keywords, such as `network` or `penalty`.

    Raises:
        ValueError: there is no such method, or the rows cannot be learnt from.
    """
    function = find_method(method) if isinstance(method, str) else method
    keywords = inspect.signature(function).parameters.keys()
    if folds is None:  # Fewer folds train on fewer rows, and so understate a few shots' accuracy.
        folds = 5 if keywords & {"network", "recipe"} else 10
    if folds < 0 or folds == 1:
        raise ValueError(f"`folds` is 0, or 2 or more, not {folds}")
    settings |= {} if recipe is None else {"recipe": recipe}
    if "progress" in keywords:
        settings["progress"] = progress
    measured, simulated = _domains(measured, simulated)
    labels, names = measured.labelled()
    fold_key, trial_key, detector_key, noise_key = split_key(jax.random.fold_in(key, 1), 4)
    floor = fit_floor(measured.profiles, labels)
    prepare = functools.partial(clean, floor, subcell=subcell)

    def prepared(data: ProfileSet) -> ProfileSet:
        return dataclasses.replace(data, profiles=in_batches(prepare, data.profiles, LIGHT_ROWS)[0])

    plain, others = prepared(measured), [] if simulated is None else [prepared(simulated)]
    levelled = level_floors(noise_key, floor, measured.profiles, labels)
    is_level = levelled is measured.profiles
    rows = plain if is_level else prepared(dataclasses.replace(measured, profiles=levelled))

    groups, has_folds = find_groups(plain), "folds" in keywords
    counts = holdout.count_classes(labels, groups)
    owners = holdout.choose_folds(
        fold_key, labels, groups, folds or 10, _ENOUGH_HELD_OUT * (1 + has_folds)
    )
    originals = [find_originals(x.profiles, plain.profiles, groups) for x in others]
    their_owners = [np.where(x >= 0, owners[x], -1) for x in originals]
    if has_folds:
        settings["folds"] = Folds(owners, np.concatenate([owners[:0], *their_owners]))

    train = functools.partial(function, **settings)
    model, fold_models = train(key, rows, *others), tuple[Classifier, ...]()
    if isinstance(model, CrossValidated):
        margin, features = 1.0, model.features
        fold_models, model = model.fold_classifiers, model.classifier
    else:
        margin, features = _margin(model, rows), rows.profiles[:, :0]
    fit_aspects = functools.cache(lambda: aspect_fitter(rows, features, groups))

    def fold_fits() -> Iterator[holdout.FoldFit]:
        for fold in range(owners.max() + 1):
            pairs = zip((rows, *others), (owners, *their_owners), strict=True)
            sets = (x.take(own != fold) for x, own in pairs)
            own = fold_models[fold] if fold_models else train(jax.random.fold_in(key, fold), *sets)
            yield holdout.FoldFit(own, fit_aspects()(owners != fold))

    # A ridge regression shares a new row's score among all similar classes, so many need more.
    crowding = 1 + has_folds * _CROWDING * np.log(max(1, len(names) / 10))
    calibration = by_rule(crowding * _UNCALIBRATED_LOG_ODDS / margin, len(names))
    known_scores = np.zeros(0)
    if (folds or has_folds) and holdout.can_hold_out(counts):
        held = holdout.hold_out(trial_key, measured, groups, owners, fold_fits(), prepare)
        is_joined = has_folds if hidden_aspect is None else hidden_aspect
        calibration = fit_calibration(held, None if has_folds else margin, is_joined, counts)
        known_scores = held_out_scores(calibration, held)
    is_needed = len(known_scores) or rows.aspect_deg is not None
    return Recogniser(
        model,
        calibration,
        known_scores,
        sketch(plain.profiles, groups),
        names,
        Window(rows.profiles.shape[1], rows.range_spacing_m),
        typical=describe_training(measured.profiles),
        subcell=subcell,
        floor=floor,
        detector=fit_detector(detector_key, measured.profiles, rows.profiles.mean(0)),
        aspects=fit_aspects()(np.ones(len(rows), bool)) if is_needed else None,
        training=_keep(measured, groups, simulated, recipe) if function is kernel_ridge else None,
    )


def _keep(
    measured: ProfileSet, groups: np.ndarray, simulated: ProfileSet | None, recipe: Any
) -> Training:
    own = TrainingRows(measured.profiles, measured.labelled()[0], measured.aspect_deg, groups)
    other = None if simulated is None else TrainingRows(simulated.profiles, simulated.labelled()[0])
    return Training(own, other, recipe)


def _domains(
    measured: ProfileSet, simulated: ProfileSet | None
) -> tuple[ProfileSet, ProfileSet | None]:
    """Both domains in the measured one's classes and cells."""
    if measured.domain is not None and len(set(measured.domain)) > 1:
        real, *others = sorted(set(measured.domain), key=DOMAINS.index)
        if simulated is not None:
            raise ValueError(f"it holds {others[0]} rows too: set `domain` to {real}")
        is_real = measured.domain == real
        measured, simulated = measured.take(is_real), measured.take(~is_real)
    if measured.aspect_deg is not None and not np.isfinite(measured.aspect_deg).all():
        measured = dataclasses.replace(measured, aspect_deg=None)
    measured = standardise(measured)
    try:
        return measured, None if simulated is None else conform(simulated, measured)
    except ValueError as error:
        raise ValueError(f"in the simulated data, {error}") from error


def _margin(model: Classifier, data: ProfileSet) -> float:
    """How far a typical training row's best score is over its others, which sets their unit."""
    rows = data.profiles[:: -(-len(data) // _MARGIN_ROWS)]
    scores = np.sort(in_chunks(model, rows).scores, 1)
    return float(np.median(scores[:, -1] - scores[:, :-1].mean(1))) or 1.0
