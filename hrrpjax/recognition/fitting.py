"""From a user's labelled profiles to a recogniser."""

from collections.abc import Callable

import jax
import numpy as np

from hrrpjax import kernel
from hrrpjax.data import ProfileSet
from hrrpjax.metrics import fit_sharpness
from hrrpjax.recognition.recogniser import Recogniser
from hrrpjax.recognition.sets import conform, standardise
from hrrpjax.recognition.window import Window

_LEAST_TO_CALIBRATE = 3  # rows of a typical class, of which one is left out at a time
_UNCALIBRATED_SHARPNESS = 5.0  # suits one shot of MSTAR's tuning sector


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
    measured = standardise(measured)
    labels, names = measured.labelled()
    window = Window(measured.profiles.shape[1], measured.range_spacing_m)
    if simulated is not None:
        try:
            simulated = conform(simulated, measured)
        except ValueError as error:
            raise ValueError(f"in the simulated data, {error}") from error

    fitted = kernel.fit(key, measured, simulated, recipe, progress=progress)
    if np.median(np.bincount(labels)) < _LEAST_TO_CALIBRATE:
        return Recogniser(fitted.model, _UNCALIBRATED_SHARPNESS, np.zeros(0), names, window)
    sharpness = fit_sharpness(fitted.left_out, fitted.labels).factor
    return Recogniser(fitted.model, sharpness, np.sort(fitted.left_out.max(1)), names, window)
