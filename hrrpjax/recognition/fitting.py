"""From a user's labelled profiles to a recogniser."""

import dataclasses
import re
from collections.abc import Callable

import jax
import numpy as np

from hrrpjax import kernel
from hrrpjax.data import ProfileSet
from hrrpjax.metrics import fit_sharpness
from hrrpjax.recognition.recogniser import Recogniser
from hrrpjax.recognition.window import Window, to_window

MAX_CLASSES = 1000

_LEAST_TO_CALIBRATE = 3  # rows of a typical class, of which one is left out at a time
_UNCALIBRATED_SHARPNESS = 3.5  # suits one shot of MSTAR's tuning sector


def fit(
    key: jax.Array,
    measured: ProfileSet,
    simulated: ProfileSet | None = None,
    recipe: kernel.Recipe = kernel.Recipe(),
    *,
    progress: Callable[[int], object] | None = None,
) -> Recogniser:
    """Fit a recogniser, and calibrate it by leave-one-out. Profiles need not be aligned or scaled.

    Args:
        key: the source of all randomness.
        measured: the labelled profiles. If it has rows of both domains, they are told apart.
        simulated: profiles of the same classes, which may have another spacing.
        recipe: the settings.
        progress: called with the number of rows compared since the last call.
    """
    if measured.domain is not None and len(set(measured.domain)) > 1:
        if simulated is not None:
            raise ValueError("it holds simulated rows too: set `domain` to measured")
        is_real = measured.domain == "measured"
        measured, simulated = measured.take(is_real), measured.take(~is_real)
    measured = measured.with_classes(_classes(measured))
    labels, names = measured.labelled()
    window = Window(measured.profiles.shape[1], measured.range_spacing_m)
    measured = _in_window(measured, window)
    if simulated is not None:
        try:
            simulated = _in_window(_like(simulated, names), window)
        except ValueError as error:
            raise ValueError(f"in the simulated data, {error}") from error

    fitted = kernel.fit(key, measured, simulated, recipe, progress=progress)
    if np.median(np.bincount(labels)) < _LEAST_TO_CALIBRATE:
        return Recogniser(fitted.model, _UNCALIBRATED_SHARPNESS, np.zeros(0), names, window)
    sharpness = fit_sharpness(fitted.left_out, fitted.labels).factor
    return Recogniser(fitted.model, sharpness, np.sort(fitted.left_out.max(1)), names, window)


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
    return ProfileSet(to_window(data, window), data.labels, data.class_names)


def _like(simulated: ProfileSet, names: tuple[str, ...]) -> ProfileSet:
    """The simulated rows of the classes `names`, which they may spell as `zsu_23` for `ZSU-23`."""
    labels, own = simulated.labelled()
    by_letters = {re.sub(r"[\W_]", "", name.casefold()): name for name in names}
    spelt = [
        x if x in names else by_letters.get(re.sub(r"[\W_]", "", x.casefold()), x) for x in own
    ]
    if missing := set(names) - {spelt[label] for label in np.unique(labels)}:
        raise ValueError(f"there is no class {min(missing)!r}, only {', '.join(own[:20])}")
    renamed = dataclasses.replace(simulated, class_names=tuple(spelt))
    return renamed.take(np.isin(renamed.row_names(), names)).with_classes(names)
