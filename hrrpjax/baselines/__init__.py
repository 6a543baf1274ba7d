"""Methods to compare with. Each is a `data.Method`, with defaults from MSTAR's tuning sector."""

from hrrpjax.baselines.classical import knn, svm, template_matching
from hrrpjax.baselines.peers import multirocket_hydra

__all__ = ["knn", "multirocket_hydra", "svm", "template_matching"]
