"""The named arrays of any file that holds some."""

from pathlib import Path

import h5py
import numpy as np

from hrrpjax.data import MAX_BYTES, read_npy, read_npz
from hrrpjax.io.hdf5 import read_hdf5
from hrrpjax.io.matlab import read_matlab

SUFFIXES = (".npy", ".npz", ".mat", ".h5", ".hdf5", ".hdf")


def read_variables(path: Path, max_bytes: float = MAX_BYTES) -> dict[str, np.ndarray]:
    """The arrays of a NumPy, MATLAB or HDF5 file. One that cannot be read is `array(None)`."""
    suffix = path.suffix.lower()
    if not path.stat().st_size:
        raise ValueError("it is empty")
    if suffix == ".npy":
        return {"the array": read_npy(path, max_bytes)}
    if suffix == ".npz":
        return read_npz(path, max_bytes)
    is_classic = suffix == ".mat" and not h5py.is_hdf5(path)
    return (read_matlab if is_classic else read_hdf5)(path, max_bytes)
