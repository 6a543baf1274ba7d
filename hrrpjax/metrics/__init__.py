"""Recognition scores, and the cost of a model."""

from hrrpjax.metrics.cost import count_flops, count_parameters
from hrrpjax.metrics.recognition import (
    accuracy,
    confusion_matrix,
    feature_shift,
    intra_class_similarity,
)

__all__ = [
    "accuracy",
    "confusion_matrix",
    "count_flops",
    "count_parameters",
    "feature_shift",
    "intra_class_similarity",
]
