"""The file of a stored object: a NumPy archive of its arrays, with its settings as JSON."""

import contextlib
import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from hrrpjax.data.files import reading, replacing
from hrrpjax.data.npy import read_npz


def write_archive(
    path: Path | str, kind: str, version: int, settings: dict[str, Any], arrays: Mapping[str, Any]
) -> None:
    """Write to exactly `path`, whole or not at all, with nothing pickled."""
    header = {kind: json.dumps({"format_version": version, **settings})}
    with replacing(Path(path)) as file:
        np.savez(file, allow_pickle=False, **header, **arrays)


@contextlib.contextmanager
def opening_archive(
    path: Path | str, kind: str, version: int
) -> Iterator[tuple[dict[str, Any], dict[str, np.ndarray]]]:
    """The settings and arrays of `write_archive`. A fault in them is named as by `reading`."""
    with reading(f"cannot open {path} as a {kind}"):
        arrays = read_npz(Path(path))
        if kind not in arrays:
            raise ValueError("it holds something else")
        settings = json.loads(arrays.pop(kind).item())
        if (found := settings.pop("format_version")) > version:
            raise ValueError(f"its format {found} is newer than this hrrpjax: upgrade")
        yield settings, arrays
