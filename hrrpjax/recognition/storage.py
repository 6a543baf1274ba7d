"""A recogniser as one NumPy archive, with its settings as JSON and nothing pickled."""

from pathlib import Path
from typing import Any

import jax

from hrrpjax import kernel
from hrrpjax.data import opening_archive, write_archive
from hrrpjax.recognition.recogniser import Recogniser
from hrrpjax.recognition.window import Window

FORMAT_VERSION = 1

_KERNEL_ARRAYS = ("taps", "thresholds", "mean", "unit", "damper", "template_unit")


def save_recogniser(path: Path | str, recogniser: Recogniser) -> None:
    """Write `recogniser` to exactly `path`, whole or not at all."""
    model = recogniser.model
    settings = {
        "method": "kernel",
        "design": model.kernel.design._asdict(),
        "frame": model.kernel.frame._asdict(),
        "sharpness": float(recogniser.sharpness),
        "class_names": recogniser.class_names,
        "window": recogniser.window._asdict(),
        "reading": dict(recogniser.reading),
    }
    arrays = {name: getattr(model.kernel, name) for name in _KERNEL_ARRAYS}
    arrays |= {"centres": model.profiles, "known_scores": recogniser.known_scores}
    arrays |= model.weights._asdict()
    write_archive(path, "recogniser", FORMAT_VERSION, settings, arrays)


def load_recogniser(path: Path | str) -> Recogniser:
    """Open what `save_recogniser` wrote.

    Raises:
        FileNotFoundError: there is no such file.
        ValueError: it is damaged, is something else, or is of a newer format.
    """
    with opening_archive(path, "recogniser", FORMAT_VERSION) as (settings, arrays):
        design = kernel.Design(**{name: _tuples(x) for name, x in settings["design"].items()})
        leaves = jax.device_put([arrays[name] for name in _KERNEL_ARRAYS])
        similarity = kernel.Kernel(
            **dict(zip(_KERNEL_ARRAYS, leaves, strict=True)),
            design=design,
            frame=kernel.Frame(**settings["frame"]),
        )
        weights = kernel.Heads(*(arrays[name] for name in kernel.Heads._fields))
        return Recogniser(
            kernel.make_model(similarity, arrays["centres"], weights),
            settings["sharpness"],
            arrays["known_scores"],
            tuple(settings["class_names"]),
            Window(**settings["window"]),
            tuple(settings["reading"].items()),
        )


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value
