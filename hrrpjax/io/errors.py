"""One kind of error for a file that cannot be read, whatever library found the fault."""

import contextlib
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

from scipy.io.matlab import MatReadError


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
        OSError,
        MatReadError,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        raise ValueError(f"{path}: {error}") from error
