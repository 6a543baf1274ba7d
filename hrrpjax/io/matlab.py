"""MATLAB files up to v7, through SciPy."""

import math
import struct
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy.io import loadmat, matlab, whosmat

from hrrpjax.data import check_size

_MATRIX, _COMPRESSED, _SPARSE_CLASS, _OPAQUE_CLASS = 14, 15, 5, 17
_LAST_TYPE, _RESERVED = 18, (8, 10, 11)


def read_matlab(path: Path, max_bytes: float) -> dict[str, np.ndarray]:
    """Each variable by name, and each field of a struct as `struct/field`."""
    check_size(path.stat().st_size, max_bytes)
    with path.open("rb") as file:
        if matlab.matfile_version(file)[0] == 0:
            check_size(sum(8 * math.prod(shape) for _, shape, _ in whosmat(file)), max_bytes)
        else:
            content = path.read_bytes()
            order = "<" if content[126:128] == b"IM" else ">"
            _check_elements(memoryview(content)[128:], order, max_bytes)
        fields = loadmat(file, simplify_cells=True)
    return dict(_flatten("", {k: x for k, x in fields.items() if not k.startswith("__")}))


def stack_cells(cells: Sequence[np.ndarray]) -> np.ndarray:
    """A cell array of names, numbers or vectors of one length. Any other is `array(None)`."""
    cells = [cell.squeeze() for cell in cells]
    kinds = {(cell.shape, cell.dtype.kind == "U") for cell in cells}
    is_plain = len(kinds) == 1 and all(cell.dtype != object and cell.ndim < 2 for cell in cells)
    return np.stack(cells) if is_plain else np.array(None)


def _flatten(name: str, value: Any) -> Iterator[tuple[str, np.ndarray]]:
    if isinstance(value, dict):
        for field, inner in value.items():
            yield from _flatten(f"{name}/{field}".lstrip("/"), inner)
    elif isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
        for field in value[0]:  # a struct array, with an element for each profile
            yield f"{name}/{field}", stack_cells([np.asarray(item.get(field)) for item in value])
    elif isinstance(
        value, matlab.MatlabOpaque | matlab.MatlabObject | matlab.MatlabFunction | list
    ):
        yield name, np.array(None)
    elif (array := np.asarray(value)).dtype == object:
        yield name, stack_cells([np.asarray(cell) for cell in array.ravel()])
    else:
        yield name, np.char.rstrip(array) if array.dtype.kind == "U" else array


def _check_elements(content: memoryview, order: str, max_bytes: float) -> int:
    """Check the sizes that tags claim, at any depth, as SciPy trusts them. Gives the total."""
    total = 0
    while len(content) >= 8:
        kind, size = struct.unpack_from(f"{order}II", content)
        if not 0 < kind & 0xFFFF <= _LAST_TYPE or kind & 0xFFFF in _RESERVED:
            raise ValueError(f"it is damaged: it has data of the unknown type {kind & 0xFFFF}")
        size = 0 if kind >> 16 else size  # a small element lies within its tag
        if size > len(content) - 8:
            raise ValueError(
                f"it is truncated: {size:,} bytes should follow, and {len(content) - 8:,} do"
            )
        body, content = (
            content[8 : 8 + size],
            content[8 + size + (kind != _COMPRESSED) * (-size % 8) :],
        )
        if kind == _COMPRESSED:
            _, claimed = struct.unpack(f"{order}II", zlib.decompressobj().decompress(body, 8))
            check_size(total + claimed, max_bytes)
            size = _check_elements(
                memoryview(zlib.decompressobj().decompress(body, claimed + 8)), order, max_bytes
            )
        elif kind == _MATRIX and size:
            flags, _, _, dimension_bytes = struct.unpack_from(f"{order}4I", body, 8)
            if not 0 < flags & 0xFF <= _OPAQUE_CLASS:
                raise ValueError(
                    f"it is damaged: it has an array of the unknown class {flags & 0xFF}"
                )
            if flags & 0xFF not in (_SPARSE_CLASS, _OPAQUE_CLASS):
                count = math.prod(struct.unpack_from(f"{order}{dimension_bytes // 4}I", body, 24))
                if count > size:
                    raise ValueError(f"it is damaged: it claims {count:,} values in {size:,} bytes")
            _check_elements(body, order, max_bytes)
        total += 8 + size
    return total
