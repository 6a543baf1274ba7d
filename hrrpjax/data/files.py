"""Writing files that are whole or absent, and naming the fault in one that cannot be read."""

import contextlib
import csv
import os
import struct
import tokenize
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from scipy.io.matlab import MatReadError

MAX_BYTES = 2**31  # of data in a file or a folder


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it has been written to the end."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def check_size(claimed_bytes: float, max_bytes: float) -> None:
    """Refuse a size that a header claims, before memory is taken for it."""
    if claimed_bytes > max_bytes:
        raise ValueError(
            f"it claims {claimed_bytes:,} bytes of data, over the limit of {max_bytes:,.0f}"
        )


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
        EOFError,
        OverflowError,
        RuntimeError,
        csv.Error,
        struct.error,
        tokenize.TokenError,
        MatReadError,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        raise ValueError(f"{path}: {error}") from error
