"""Writing files that are whole or absent, and naming the fault in one that cannot be read."""

import contextlib
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from scipy.io.matlab import MatReadError


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it has been written to the end."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    with partial.open("wb") as file:
        yield file
    partial.replace(path)


@contextlib.contextmanager
def reading(path: Path | str) -> Iterator[None]:
    """Turn a fault in the file's content into a `ValueError` that names the file and the cause."""
    try:
        yield
    except (FileNotFoundError, PermissionError):
        raise
    except KeyError as error:
        raise ValueError(f"{path}: it has no field {error}") from error
    except (
        ValueError,
        LookupError,
        TypeError,
        OSError,
        MatReadError,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        raise ValueError(f"{path}: {error}") from error
