"""Files of range profiles, one reader per format."""

import zipfile
import zlib
from pathlib import Path

from hrrpjax.data import ProfileSet
from hrrpjax.io.npz import read_npz

__all__ = ["load"]


def load(path: Path | str) -> ProfileSet:
    """Read a `.npz` file of profiles. Values are not rescaled, and no code in the file is run.

    Raises:
        FileNotFoundError: there is no such file.
        ValueError: it cannot be read. The message names the file and the cause.
    """
    path = Path(path)
    if path.suffix.lower() != ".npz":
        raise ValueError(f"{path}: only .npz files can be read")
    try:
        return read_npz(path)
    except (ValueError, zipfile.BadZipFile, zlib.error) as error:
        raise ValueError(f"{path}: {error}") from error
