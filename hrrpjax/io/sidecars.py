"""Labels and facts that are kept in a file of their own, by row or by the name of each file."""

import contextlib
import re
from pathlib import Path, PurePosixPath

import numpy as np

from hrrpjax.data import ProfileSet, reading
from hrrpjax.io.formats.cell_text import as_column
from hrrpjax.io.formats.delimited import read_rows
from hrrpjax.io.formats.files import format_of, read_arrays, read_texts
from hrrpjax.io.formats.table import check_readable, is_one_hot
from hrrpjax.io.layout.labels import NUMBERS, described, label_name
from hrrpjax.io.layout.names import Named, role, shorten
from hrrpjax.io.options import Options

_LABELS, _ASPECTS = {"labels", "class_names"}, {"aspect_deg", "phi"}
_MOST_UNKNOWN = 8  # columns of numbers with no known name, past which they may be cells
_MOST_FOUND_BYTES = 2**26  # of a table that is looked into unasked


def with_sidecars(data: ProfileSet, options: Options) -> ProfileSet:
    """`data` with what its `label_file` and its `aspect_table` say."""
    if options.label_file is not None:
        with reading(options.label_file):
            named = _read(Path(options.label_file).expanduser(), options.max_bytes)
            sizes = {len(data), *map(np.size, named.values())}
            asked = options.label_column if options.names_label_column() else None
            label = label_name(named, sizes, asked, is_table=True)
            if label is None and not _ASPECTS & set(map(role, named)):
                raise ValueError(f"it holds {shorten(named)}, and no labels")
            named = _by_row(named, data, label)
            labels = check_readable(label, named.pop(label)) if label else None
            data = described(data, named, labels, options.first_label)
    if options.aspect_table is not None:
        with reading(options.aspect_table):
            named = _read(Path(options.aspect_table).expanduser(), options.max_bytes, "aspect_deg")
            if not _ASPECTS & set(map(role, named)):
                raise ValueError("it needs a header with the columns file and aspect_deg")
            label = next((name for name in named if role(name) in _LABELS), None)
            data = described(data, _by_row(named, data, label), None, None)
    return data


def find_sidecar(root: Path, names: list[Path], max_bytes: float) -> Path | None:
    """The table among a folder's files that labels the others, or gives one other's aspects."""
    tables = [x for x in names if len(x.parts) == 1 and format_of(x) in ("text", "workbook")]
    if len(tables) > 1:
        tables = [x for x in tables if re.search("meta|label|annot|index", x.stem.lower())]
    if len(tables) == 1 < len(names):
        with contextlib.suppress(ValueError):  # Then it is data, or is refused as such.
            unnamed = "labels" if role(tables[0].stem) == "labels" else ""
            named = _read(root / tables[0], min(max_bytes, _MOST_FOUND_BYTES), unnamed)
            roles = [role(name) for name in named if name]
            is_data = roles.count(None) > _MOST_UNKNOWN or {"profiles", "frequency"} & set(roles)
            if not is_data and set(roles) & (_LABELS | _ASPECTS if len(names) == 2 else _LABELS):
                return tables[0]
    return None


def _read(path: Path, max_bytes: float, unnamed: str = "labels") -> Named:
    """Its arrays or its columns. Values that have no telling name get the name `unnamed`."""
    if format_of(path) == "arrays":
        arrays = read_arrays(path, max_bytes)
        return arrays if len(arrays) != 1 else {unnamed: arrays.popitem()[1]}
    rows = max((read_rows(text) for text in read_texts(path, max_bytes).values()), key=len)
    is_spaced = all(role(x) or as_column([x]).dtype.kind == "f" for x in rows[0][0].split())
    if is_spaced and {*map(len, rows)} == {1} and len({len(row[0].split()) for row in rows}) == 1:
        rows = [row[0].split() for row in rows]
    width, header = len(rows[-1]), list[str]()
    for line, row in enumerate(rows[: min(10 if width > 1 else 1, len(rows) - 1)], 1):
        if (
            len(row) >= width
            and set(map(role, row)) & (_LABELS | _ASPECTS)
            and row not in rows[line:]
        ):
            header, rows = row, rows[line:]
            break
    if not header and (len(rows) == 1 or {*map(len, rows)} == {1}):
        return {unnamed: as_column([x for row in rows for x in row], unnamed == "labels")}
    if not header and as_column(rows[0]).dtype.kind == "U":
        header, rows = rows[0], rows[1:]
    columns = [
        as_column([[*row[x:], ""][0] for row in rows], role(name) in (*_LABELS, "source", "track"))
        for x, name in enumerate(header or [""] * width)
    ]
    hot = np.array([as_column(column.astype(str).tolist()) for column in columns]).T
    if len(columns) > 1 and hot.dtype.kind == "f" and is_one_hot(hot):
        return {unnamed: hot} | ({"class_names": np.array(header)} if header else {})
    if not header:
        raise ValueError("it must hold one column of labels, one-hot rows, or named columns")
    return dict(zip(header, columns, strict=True))


def _by_row(named: Named, data: ProfileSet, label: str | None) -> Named:
    """In the order of the profiles: by the files that it names, if they came from several."""
    facts = [name for name in named if role(name) in NUMBERS]
    for name in facts:
        if named[name].dtype.kind not in "fiu" or not np.isfinite(named[name]).all():
            raise ValueError(f"{name} holds something that is not a finite number")
    source = next((name for name in named if role(name) == "source"), None)
    if source is None or data.source is None or len(set(data.source)) == 1:
        if wrong := [x for x in facts if named[x].size not in (1, len(data))]:
            raise ValueError(
                f"{wrong[0]} has {named[wrong[0]].size} values for {len(data)} profiles"
            )
        return named
    listed: dict[tuple[str, ...], list[int]] = {}
    for row, file in enumerate(files := named.pop(source).astype(str)):
        is_bare = label is not None and not re.search(r"[/\\]", file)
        for ending in _endings(f"{named[label or ''][row]}/{file}" if is_bare else file):
            listed.setdefault(ending, []).append(row)
    whole, rows = {_endings(file)[0] for file in files}, np.zeros(len(data), int)
    for name in dict.fromkeys(data.source):
        first, *shorter = _endings(name)  # Either side may have the longer path.
        found = listed.get(first) or next((listed[x] for x in shorter if x in whole), [])
        if len({tuple(x[row] for x in named.values()) for row in found}) == 1:
            found = found[:1]
        if len(found) not in (1, (is_own := data.source == name).sum()):
            raise ValueError(
                f"it gives {len(found) or 'no'} {'aspects' if facts else 'labels'} for {name}"
            )
        rows[is_own] = found
    return {name: values[rows] for name, values in named.items()}


def _endings(file: str) -> list[tuple[str, ...]]:
    """A file may be given by any ending of its path, with no suffix, in any letter case."""
    path = PurePosixPath(file.replace("\\", "/").lower())
    parts = (path.with_suffix("") if format_of(Path(path.name)) else path).parts
    return [parts[first:] for first in range(len(parts))] or [()]
