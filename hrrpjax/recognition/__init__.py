"""A recogniser for users' own profiles: preprocessing, a network, class names and confidences."""

from hrrpjax.recognition.exporting import export
from hrrpjax.recognition.fitting import default_recipe, fit
from hrrpjax.recognition.recogniser import Prediction, Recogniser, predict, probabilities
from hrrpjax.recognition.storage import load_recogniser, save_recogniser
from hrrpjax.recognition.window import Window, to_window

__all__ = [
    "Prediction",
    "Recogniser",
    "Window",
    "default_recipe",
    "export",
    "fit",
    "load_recogniser",
    "predict",
    "probabilities",
    "save_recogniser",
    "to_window",
]
