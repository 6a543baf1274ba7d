"""Writing profiles and tables, whole or not at all."""

import csv
import io
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np

from hrrpjax.data import FACTS, ProfileSet, replacing
from hrrpjax.io.variables import FORMAT_VERSION

SAVED_SUFFIXES = (".npz", ".csv")


def save(path: Path | str, data: ProfileSet) -> None:
    """Write a `.npz` file, which `load` reads back exactly, or a `.csv` file, with no spacing."""
    path = Path(path)
    if path.suffix.lower() not in SAVED_SUFFIXES:
        raise ValueError(f"{path}: profiles are saved as {' or '.join(SAVED_SUFFIXES)}")
    known = {name: values for name, values in vars(data).items() if values is not None}
    if path.suffix.lower() == ".npz":
        with replacing(path) as file:
            np.savez(file, allow_pickle=False, format_version=FORMAT_VERSION, **known)
        return
    labels = {} if data.labels is None else {"label": data.row_names()}
    cells = {f"cell_{cell}": values for cell, values in enumerate(data.profiles.T)}
    write_csv(path, labels | {name: known[name] for name in FACTS if name in known} | cells)


def write_csv(path: Path | str, columns: Mapping[str, Iterable[object]]) -> None:
    """Write named columns. Text that a spreadsheet would run gets a leading `'`."""
    with replacing(Path(path)) as file:
        text = io.TextIOWrapper(file, "utf-8", "backslashreplace", newline="")
        writer = csv.writer(text)
        writer.writerow(map(_inert, columns))
        writer.writerows(map(_inert, row) for row in zip(*columns.values(), strict=True))
        text.detach()


def _inert(value: object) -> str:
    text = str(value)
    is_formula = isinstance(value, str) and re.match(r"[\t\r]|\s*[=+\-@].", text, re.DOTALL)
    return f"'{text}" if is_formula and not re.fullmatch(r"[-+]\d+(\.\d+)?", text) else text
