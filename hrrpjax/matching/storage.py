"""A template library as one NumPy archive, with its settings as JSON and nothing pickled."""

import dataclasses
from pathlib import Path

import jax.numpy as jnp

from hrrpjax.data import opening_archive, write_archive
from hrrpjax.matching.library import Library, on_devices
from hrrpjax.matching.score import Errors, Scoring
from hrrpjax.matching.signature import Extraction, Signature, completed

FORMAT_VERSION = 2

_STORED = (
    "ranges",
    "intensities",
    "weights",
    "left",
    "envelope",
    "power",
)  # Format 1 has no power.


def save_library(path: Path | str, library: Library) -> None:
    """Write `library` to exactly `path`, whole or not at all."""
    settings = {
        "class_names": library.class_names,
        "extraction": dataclasses.asdict(library.extraction),
        "scoring": library.scoring._asdict(),
        "errors": library.errors._asdict(),
        "threshold": library.threshold,
        "range_spacing_m": library.range_spacing_m,
        "method": library.method,
    }
    arrays = {"labels": library.labels, "aspect_deg": library.aspect_deg}
    arrays |= {name: getattr(completed(library.templates), name) for name in _STORED}
    write_archive(path, "library", FORMAT_VERSION, settings, arrays)


def load_library(path: Path | str) -> Library:
    """Open what `save_library` wrote.

    Raises:
        FileNotFoundError: there is no such file.
        ValueError: it is damaged, is something else, or is of a newer format.
    """
    with opening_archive(path, "library", FORMAT_VERSION) as (settings, arrays):
        library = Library(
            Signature(*(jnp.asarray(arrays[x]) for x in _STORED if x != "power" or x in arrays)),
            arrays["labels"],
            tuple(settings["class_names"]),
            arrays["aspect_deg"],
            Extraction(**settings["extraction"]),
            Scoring(**settings["scoring"]),
            Errors(**settings["errors"]),
            settings["threshold"],
            settings.get("range_spacing_m"),
            method=settings.get("method", "ssm-anm"),
        )
    return on_devices(library)
