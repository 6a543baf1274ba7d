"""The paper's scores of a network's features."""

import jax
import numpy as np

from hrrpjax import ProfileSet, metrics
from hrrpjax.signal import unit_length


def feature_scores(
    trained_on: jax.Array | np.ndarray, found: jax.Array | np.ndarray, test: ProfileSet
) -> dict[str, float]:
    """D_shift, raw and at unit length, and S_intra. `found` are the features of the rows `test`."""
    labels, names = test.labelled()
    return {
        "d_shift": float(metrics.feature_shift(trained_on, found)),
        "d_shift_unit": float(metrics.feature_shift(unit_length(trained_on), unit_length(found))),
        "s_intra": float(metrics.intra_class_similarity(found, labels, len(names))),
    }
