"""From labelled profiles to a recogniser, with settings that suit the size of the data."""

import dataclasses
import functools
import re
from collections.abc import Callable

import jax
import numpy as np
from scipy import optimize, special

from hrrpjax import fewshot
from hrrpjax.data import ProfileSet, stratified_split
from hrrpjax.recognition.recogniser import Recogniser, predict
from hrrpjax.recognition.window import Window, to_window

MAX_CLASSES = 1000

_MOST_STEPS = 10_000  # at 128 cells
_MOST_SIMULATED = 20_000  # rows, as matching their moments takes the square of their number
_LEAST_TO_HOLD_OUT = 30  # rows of each class


def default_recipe(rows: int, cells: int, steps: int | None = None) -> fewshot.Recipe:
    """CROF-Net at half the paper's width, for 200 epochs or a few minutes, whichever is less.

    >>> default_recipe(100, 128).schedule(100, 0), default_recipe(10**6, 128).schedule(10**6, 0)
    ({'train': 625}, {'train': 10000})
    """
    most = max(1000, _MOST_STEPS * 128 // max(128, cells))
    return fewshot.Recipe(
        fewshot.Conformer((32, 64, 128), feed_forward=128),
        # A user's simulator seldom has the real fine detail, so lean on the measured rows.
        matching=fewshot.Matching(expansion=0.6, prior_shots=0.2),
        epochs=0,
        simulated_epochs=0,
        min_steps=min(max(200, 200 * rows // 32), most) if steps is None else steps,
    )


def fit(
    key: jax.Array,
    measured: ProfileSet,
    simulated: ProfileSet | None = None,
    recipe: fewshot.Recipe | None = None,
    *,
    progress: Callable[[int, int], object] | None = None,
) -> Recogniser:
    """Train a recogniser. Profiles need not be aligned or scaled.

    Where each class has 30 rows or more, a tenth of them are held out to calibrate confidences.

    Args:
        key: the source of the split, the initial weights and the batches.
        measured: the labelled profiles. Rows whose `domain` is `simulated` count as `simulated`.
        simulated: profiles of the same classes, which may have another spacing.
        recipe: by default, `default_recipe`.
        progress: called now and then with the steps in all, and those done.
    """
    split_key, simulated_key, train_key = jax.random.split(key, 3)
    if measured.domain is not None and len(set(measured.domain)) > 1:
        if simulated is not None:
            raise ValueError("it holds simulated rows too: set `domain` to measured")
        is_real = measured.domain == "measured"
        measured, simulated = measured.take(is_real), measured.take(~is_real)
    measured = measured.with_classes(_classes(measured))
    labels, names = measured.labelled()
    window = Window(measured.profiles.shape[1], measured.range_spacing_m)
    training, held_out = _in_window(measured, window), None
    if np.bincount(labels).min() >= _LEAST_TO_HOLD_OUT:
        training, held_out = map(training.take, stratified_split(split_key, labels, 0.9))
    if simulated is not None:
        try:
            simulated = _in_window(_like(simulated_key, simulated, names), window)
        except ValueError as error:
            raise ValueError(f"in the simulated data, {error}") from error

    recipe = recipe or default_recipe(len(training), window.cells)
    steps = sum(recipe.schedule(len(training), len(simulated or ())).values())
    report = None if progress is None else functools.partial(progress, steps)
    model = fewshot.fit(train_key, training, simulated, recipe, progress=report).model
    # With too few rows to calibrate, the rule that fits 1 to 10 shots of MSTAR's tuning sector.
    sharpness = min(7.0, 2 * (len(labels) / len(names)) ** 0.5)
    recogniser = Recogniser(model, sharpness, names, window)
    return recogniser if held_out is None else _calibrate(recogniser, held_out)


def _classes(data: ProfileSet) -> list[str]:
    """The classes that have rows."""
    if data.labels is None:
        raise ValueError("it has no labels: say where they are with `label_column` or `label_file`")
    labels, listed = data.labelled()
    names = [listed[label] for label in np.unique(labels)]
    if len(names) == 1:
        raise ValueError(f"it holds only the class {names[0]!r}, and recognition needs two or more")
    if len(names) > MAX_CLASSES:
        raise ValueError(f"it has {len(names)} classes, over the limit of {MAX_CLASSES}")
    spellings: dict[str, str] = {}
    for name in names:
        if (other := spellings.setdefault(name.strip().casefold(), name)) != name:
            raise ValueError(
                f"the classes {other!r} and {name!r} look like one: spell them alike, or apart"
            )
    return names


def _in_window(data: ProfileSet, window: Window) -> ProfileSet:
    profiles, spacing_m = to_window(data, window), window.range_spacing_m
    has_aspects = data.aspect_deg is not None and np.isfinite(data.aspect_deg).all()
    aspect_deg = data.aspect_deg if has_aspects else None
    return ProfileSet(profiles, data.labels, data.class_names, aspect_deg, spacing_m)


def _like(key: jax.Array, simulated: ProfileSet, names: tuple[str, ...]) -> ProfileSet:
    """The simulated rows of the classes `names`, which they may spell as `zsu_23` for `ZSU-23`."""
    labels, own = simulated.labelled()
    by_letters = {re.sub(r"[\W_]", "", name.casefold()): name for name in names}
    spelt = [
        x if x in names else by_letters.get(re.sub(r"[\W_]", "", x.casefold()), x) for x in own
    ]
    if missing := set(names) - {spelt[label] for label in np.unique(labels)}:
        raise ValueError(f"there is no class {min(missing)!r}, only {', '.join(own[:20])}")
    renamed = dataclasses.replace(simulated, class_names=tuple(spelt))
    order, row_names = np.asarray(jax.random.permutation(key, len(labels))), renamed.row_names()
    rows = [order[row_names[order] == name][: _MOST_SIMULATED // len(names)] for name in names]
    return renamed.take(np.sort(np.concatenate(rows))).with_classes(names)


def _calibrate(recogniser: Recogniser, held_out: ProfileSet) -> Recogniser:
    """The sharpness under which the held-out labels are likeliest."""
    cosines = np.log(
        predict(recogniser.replace(sharpness=1.0), held_out).probabilities.astype(float)
    )
    # As in Platt's scaling, soft targets keep a few rows that are all right from meaning certainty.
    rows, classes = cosines.shape
    targets = (rows * np.eye(classes)[held_out.labels] + 1 / classes) / (rows + 1)

    def surprise(sharpness: float) -> float:
        return float(-(targets * special.log_softmax(sharpness * cosines, 1)).sum())

    return recogniser.replace(
        sharpness=float(optimize.minimize_scalar(surprise, bounds=(0.1, 64)).x)
    )
