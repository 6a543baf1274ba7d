"""Any method behind one interface: calibration, tracks, aspect, evaluation, storage and export."""

from typing import TYPE_CHECKING

from hrrpjax import lazy
from hrrpjax.recognition import tracks
from hrrpjax.recognition.extension import extend
from hrrpjax.recognition.fitting import METHODS, find_method, fit
from hrrpjax.recognition.fusion import TrackState, Verdict
from hrrpjax.recognition.noise import with_noise
from hrrpjax.recognition.prediction import Prediction, predict
from hrrpjax.recognition.preprocessing import Window, conform, join, prepare, standardise, to_window
from hrrpjax.recognition.recogniser import Recogniser
from hrrpjax.recognition.storage import export, load_recogniser, save_recogniser

if TYPE_CHECKING:
    from hrrpjax.recognition.estimator import ProfileClassifier
    from hrrpjax.recognition.evaluation import Evaluation, cross_validate, evaluate
    from hrrpjax.recognition.shortcuts import find_shortcuts

__all__ = [
    "METHODS",
    "Evaluation",
    "Prediction",
    "ProfileClassifier",
    "Recogniser",
    "TrackState",
    "Verdict",
    "Window",
    "conform",
    "cross_validate",
    "evaluate",
    "export",
    "extend",
    "find_method",
    "find_shortcuts",
    "fit",
    "join",
    "load_recogniser",
    "predict",
    "prepare",
    "save_recogniser",
    "standardise",
    "to_window",
    "tracks",
    "with_noise",
]

# scikit-learn takes a second to import.
__getattr__ = lazy.importer(
    __name__,
    {"ProfileClassifier": "estimator", "find_shortcuts": "shortcuts"}
    | dict.fromkeys(("Evaluation", "cross_validate", "evaluate"), "evaluation"),
)
