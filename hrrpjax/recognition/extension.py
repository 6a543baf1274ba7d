"""Adding rows or classes to a fitted kernel model."""

from collections.abc import Callable

import jax

from hrrpjax.data import ProfileSet
from hrrpjax.recognition.assumptions import check_assumptions
from hrrpjax.recognition.fitting import fit
from hrrpjax.recognition.preprocessing import join
from hrrpjax.recognition.recogniser import Recogniser, TrainingRows


def extend(
    key: jax.Array,
    recogniser: Recogniser,
    measured: ProfileSet,
    *,
    progress: Callable[[int], object] | None = None,
) -> Recogniser:
    """Add rows, of known classes or of new ones, to a kernel model.

    The model keeps its training rows, so this is the fit of old and new rows together. It uses
    aspects only if both have them. New classes follow the old ones.

    Raises:
        ValueError: it is another method's, or see `to_window`.
    """
    if (training := recogniser.training) is None:
        raise ValueError(
            "only a kernel model that holds all its training rows can be extended: fit a new one "
            "on the old and the new files together"
        )

    def as_set(rows: TrainingRows) -> ProfileSet:
        profiles, labels, aspect_deg, groups = jax.device_get(rows)
        spacing_m = recogniser.window.range_spacing_m
        names = recogniser.class_names
        return ProfileSet(profiles, labels, names, aspect_deg, spacing_m, track=groups)

    check_assumptions(measured := measured.amplitudes(), recogniser.typical, recogniser.window)
    both, simulated = join([as_set(training.measured), measured]), None
    if training.simulated is not None:  # A new class's own rows stand in for its simulated ones.
        is_new = both.labelled()[0] >= len(recogniser.class_names)
        simulated = join([as_set(training.simulated), *[both.take(is_new)] * int(is_new.any())])
    fitted = fit(key, both, simulated, training.recipe, progress=progress)
    return fitted.replace(reading=recogniser.reading)
