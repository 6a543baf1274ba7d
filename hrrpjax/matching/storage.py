"""A template library as one NumPy archive, with its settings as JSON and nothing pickled."""

import dataclasses
import json
import zipfile
import zlib
from pathlib import Path

import jax
import numpy as np

from hrrpjax.data import replacing
from hrrpjax.matching.library import Library
from hrrpjax.matching.score import Errors, Scoring
from hrrpjax.matching.signature import Extraction, Signature

FORMAT_VERSION = 1


def save_library(path: Path | str, library: Library) -> None:
    """Write `library` to exactly `path`, whole or not at all."""
    settings = {
        "format_version": FORMAT_VERSION,
        "class_names": library.class_names,
        "extraction": dataclasses.asdict(library.extraction),
        "scoring": library.scoring._asdict(),
        "errors": library.errors._asdict(),
        "threshold": library.threshold,
    }
    arrays = {"labels": library.labels, "aspect_deg": library.aspect_deg}
    with replacing(Path(path)) as file:
        np.savez(
            file,
            allow_pickle=False,
            library=json.dumps(settings),
            **arrays,
            **library.templates._asdict(),
        )


def load_library(path: Path | str) -> Library:
    """Open what `save_library` wrote.

    Raises:
        FileNotFoundError: there is no such file.
        ValueError: it is damaged, is something else, or is of a newer format.
    """
    try:
        with Path(path).open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
            settings = json.loads(archive["library"].item())
            if (version := settings["format_version"]) > FORMAT_VERSION:
                raise ValueError(f"its format {version} is newer than this hrrpjax: upgrade")
            return Library(
                Signature(*(jax.device_put(archive[name]) for name in Signature._fields)),
                archive["labels"],
                tuple(settings["class_names"]),
                archive["aspect_deg"],
                Extraction(**settings["extraction"]),
                Scoring(**settings["scoring"]),
                Errors(**settings["errors"]),
                settings["threshold"],
            )
    except (ValueError, KeyError, TypeError, zipfile.BadZipFile, zlib.error) as error:
        raise ValueError(f"cannot open {path} as a template library: {error}") from error
