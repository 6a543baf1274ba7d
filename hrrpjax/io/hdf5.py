"""HDF5 files, and MATLAB's v7.3 files, which are HDF5 with their axes reversed."""

from pathlib import Path
from typing import Any

import h5py
import numpy as np

from hrrpjax.data import check_size
from hrrpjax.io.matlab import stack_cells

_UNREADABLE = ("MATLAB_object_decode", "MATLAB_sparse")


def read_hdf5(path: Path, max_bytes: float) -> dict[str, np.ndarray]:
    """Each data set by its path, and the attributes. Links to other files are not followed."""
    variables: dict[str, np.ndarray] = {}
    claimed = 0

    def read(node: h5py.Dataset, may_nest: bool = True) -> np.ndarray:
        nonlocal claimed
        if not isinstance(node, h5py.Dataset) or any(key in node.attrs for key in _UNREADABLE):
            return np.array(None)
        if node.external or node.is_virtual:
            raise ValueError(f"{node.name} keeps its data in other files, which are not opened")
        if node.shape is None or node.attrs.get("MATLAB_empty"):
            return np.zeros(0)
        check_size(claimed := claimed + node.size * node.dtype.itemsize, max_bytes)
        if h5py.check_string_dtype(node.dtype):
            return np.array(node.asstr("utf-8")[()], str)
        values = np.asarray(node[()])
        if h5py.check_ref_dtype(node.dtype):
            cells = [read(node.file[ref], False) for ref in values.ravel()] if may_nest else []
            return stack_cells(cells)
        return _from_matlab(values, node.attrs) if "MATLAB_class" in node.attrs else _join(values)

    def visit(name: str, node: Any) -> None:
        if name.startswith("#"):  # MATLAB's own stores
            return
        if isinstance(node, h5py.Dataset):
            variables[name] = read(node)
        for key, value in node.attrs.items():
            if not key.isupper() and not key.startswith(
                ("MATLAB_", "Python.")
            ):  # nor libraries' own
                values = np.asarray(value)
                variables[f"{name}/{key}".lstrip("/")] = (
                    values.astype(str) if values.dtype == object else values
                )

    with path.open("rb") as handle, h5py.File(handle) as file:
        visit("", file)
        file.visititems(visit)
    return variables


def _join(values: np.ndarray) -> np.ndarray:
    """Complex numbers, from a compound of two parts."""
    parts = {name.lower(): name for name in values.dtype.names or ()}
    for real, imaginary in (("real", "imag"), ("re", "im"), ("i", "q")):
        if set(parts) == {real, imaginary}:
            return values[parts[real]] + 1j * values[parts[imaginary]]
    return values


def _from_matlab(stored: np.ndarray, attributes: Any) -> np.ndarray:
    values = _join(stored).T
    if attributes["MATLAB_class"] not in (b"char", "char"):
        return values
    width = values.dtype.itemsize
    rows = [row.astype(f"<u{width}").tobytes().decode(f"utf-{8 * width}-le") for row in values]
    return np.char.rstrip(np.array(rows))
