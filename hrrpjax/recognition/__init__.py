"""A recogniser for users' own profiles: preprocessing, a model, class names and confidences."""

from hrrpjax.recognition.exporting import export
from hrrpjax.recognition.fitting import fit
from hrrpjax.recognition.recogniser import Prediction, Recogniser, predict
from hrrpjax.recognition.sets import conform, standardise
from hrrpjax.recognition.storage import load_recogniser, save_recogniser
from hrrpjax.recognition.window import Window, to_window

__all__ = [
    "Prediction",
    "Recogniser",
    "Window",
    "conform",
    "export",
    "fit",
    "load_recogniser",
    "predict",
    "save_recogniser",
    "standardise",
    "to_window",
]
