"""Labels and aspects that are kept in a file of their own."""

import re
from pathlib import Path, PurePosixPath

import numpy as np

from hrrpjax.data import ProfileSet
from hrrpjax.io.arrays import read_variables
from hrrpjax.io.delimited import read_rows, read_table
from hrrpjax.io.formats import format_of
from hrrpjax.io.names import in_degrees, role, shorten
from hrrpjax.io.table import is_one_hot


def read_labels(path: Path, max_bytes: float) -> np.ndarray:
    """The one array of a file, or the last column of a text, or its one-hot rows."""
    if format_of(path) == "arrays":
        variables = read_variables(path, max_bytes)
        named = [name for name in variables if role(name) == "labels"] or list(variables)
        if len(named) != 1:
            raise ValueError(f"it holds {shorten(variables)}, and must hold just the labels")
        return variables[named[0]]
    rows = read_rows(path, max_bytes)
    has_header = role(rows[0][-1]) == "labels" and rows[0] not in rows[1:]
    if len(rows[-1]) == 1 and not re.fullmatch(r"[-+.e\d]+( +[-+.e\d]+)+", rows[-1][0]):
        written = np.array([row[0] for row in rows[has_header:]])
        is_float = all("." in x and x.strip("0123456789.e+-") == "" for x in written)
        return written.astype(float) if is_float else written
    if len(rows) == 1:
        return np.array(rows[0] if rows[0][1:] else rows[0][0].split())
    if len(rows[-1]) == 2 and has_header and role(rows[0][0]) == "index":
        return np.array([row[1] for row in rows[1:]])
    if not is_one_hot(values := read_table(path, max_bytes).values):
        raise ValueError("it must hold one column of labels, or one-hot rows")
    return values


def read_aspects(path: Path, data: ProfileSet, max_bytes: float) -> np.ndarray:
    """The aspect of each row's file, from columns such as `file`, `aspect_deg` and maybe `class`.

    A file may be given by any ending of its path, with or without its suffix, in any letter case.
    """
    if data.source is None:
        raise ValueError("it gives the aspects of a folder's files, and a single file was read")
    table = read_table(path, max_bytes)
    columns = {role(name): column for column, name in enumerate(table.header or ())}
    if not {"source", "aspect_deg"} <= set(columns) or table.header is None:
        raise ValueError("it needs a header with the columns file and aspect_deg")
    column = columns["aspect_deg"]
    aspects_deg = in_degrees(table.header[column], table.values[:, column].real)
    files = table.text(columns["source"])
    if "labels" in columns:
        files = np.array(
            [
                x if "/" in x else f"{c}/{x}"
                for c, x in zip(table.text(columns["labels"]), files, strict=True)
            ]
        )

    # Under each ending of its path, so that either side may have the longer one.
    listed: dict[tuple[str, ...], set[float]] = {}
    for row, (file, aspect_deg) in enumerate(zip(files, aspects_deg, strict=True)):
        if not np.isfinite(aspect_deg):
            raise ValueError(f"{table.place(row, column)} is not an aspect")
        for ending in _endings(file):
            listed.setdefault(ending, set()).add(float(aspect_deg))
    whole = {_endings(file)[0] for file in files}

    def look_up(source: str) -> float:
        first, *shorter = _endings(source)
        found = listed.get(first) or next((listed[x] for x in shorter if x in whole), set())
        if len(found) != 1:
            raise ValueError(f"it gives {len(found) or 'no'} aspects for {source}")
        return next(iter(found))

    return np.array([look_up(source) for source in data.source])


def _endings(file: str) -> list[tuple[str, ...]]:
    path = PurePosixPath(file.replace("\\", "/").lower())
    parts = (path.with_suffix("") if format_of(Path(path.name)) else path).parts
    return [parts[first:] for first in range(len(parts))]
