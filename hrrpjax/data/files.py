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

import filelock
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
    except OSError as error:
        if error.errno is None or error.filename:
            raise
        raise OSError(error.errno, error.strerror, str(path)) from error  # such as a full disk
    finally:
        partial.unlink(missing_ok=True)


@contextlib.contextmanager
def locking(folder: Path) -> Iterator[None]:
    """Hold `folder`, or raise `BlockingIOError` if another does. A killed process lets it go."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = filelock.FileLock(folder / ".lock").acquire(blocking=False)
    except filelock.Timeout:
        raise BlockingIOError(f"another run is using {folder}: wait, or choose another") from None
    with held:
        yield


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
