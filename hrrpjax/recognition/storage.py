"""A recogniser as one NumPy archive, with its settings as JSON and nothing pickled."""

from pathlib import Path

import jax
from flax import traverse_util

from hrrpjax import fewshot
from hrrpjax.data import opening_archive, write_archive
from hrrpjax.recognition.recogniser import Recogniser
from hrrpjax.recognition.window import Window

FORMAT_VERSION = 1


def save_recogniser(path: Path | str, recogniser: Recogniser) -> None:
    """Write `recogniser` to exactly `path`, whole or not at all."""
    settings = {
        "method": "crofnet",
        "backbone": recogniser.model.backbone.sizes(),
        "sharpness": float(recogniser.sharpness),
        "class_names": recogniser.class_names,
        "window": recogniser.window._asdict(),
        "reading": dict(recogniser.reading),
    }
    arrays = traverse_util.flatten_dict(recogniser.model.params, sep=".")
    write_archive(path, "recogniser", FORMAT_VERSION, settings, arrays)


def load_recogniser(path: Path | str) -> Recogniser:
    """Open what `save_recogniser` wrote.

    Raises:
        FileNotFoundError: there is no such file.
        ValueError: it is damaged, is something else, or is of a newer format.
    """
    with opening_archive(path, "recogniser", FORMAT_VERSION) as (settings, arrays):
        params = jax.device_put(traverse_util.unflatten_dict(arrays, sep="."))
        sizes, window = settings["backbone"], Window(**settings["window"])
        backbone = fewshot.Conformer(**sizes | {"channels": tuple(sizes["channels"])})
        return Recogniser(
            fewshot.Model(params, backbone, window.cells),
            settings["sharpness"],
            tuple(settings["class_names"]),
            window,
            tuple(settings["reading"].items()),
        )
