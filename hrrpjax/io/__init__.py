"""Files of range profiles, one reader per format."""

from pathlib import Path

from hrrpjax.data import ProfileSet, reading
from hrrpjax.io.gotcha import read_gotcha
from hrrpjax.io.mstar import read_mstar
from hrrpjax.io.npz import read_npz
from hrrpjax.io.sample import read_sample

__all__ = ["load", "read_gotcha", "read_mstar", "read_sample"]


def load(path: Path | str) -> ProfileSet:
    """Read a `.npz` file of profiles. Values are not rescaled, and no code in the file is run.

    Raises:
        FileNotFoundError: there is no such file.
        ValueError: it cannot be read. The message names the file and the cause.
    """
    path = Path(path)
    if path.suffix.lower() != ".npz":
        raise ValueError(f"{path}: only .npz files can be read")
    with reading(path):
        return read_npz(path)
