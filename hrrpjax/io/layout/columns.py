"""A table with a profile in each row: which of its columns are cells, labels and facts."""

import collections
import re

import numpy as np

from hrrpjax.io.formats.table import Table, is_one_hot, is_ramp, is_whole
from hrrpjax.io.layout import edges, parts
from hrrpjax.io.layout.assembly import Layout
from hrrpjax.io.layout.labels import NUMBERS, label_name
from hrrpjax.io.layout.names import HERTZ, METRES, NUMBER, Named, find, letters, role, shorten
from hrrpjax.io.options import Options


def from_rows(table: Table, options: Options) -> Layout:
    """The cells, and the other columns by name. Columns that the options choose are not doubted."""
    asked, given = options.label_column, options.cell_columns
    labels, cells = chosen(table, asked), table.columns(given, "cell_columns")
    names, matrix, used = parts.of_columns(table, cells, options, least=3)
    cells = used or (_cells(table) if given is None else cells)
    if not (cells := [column for column in cells if column not in labels]):
        raise ValueError("it has no columns of numbers to serve as range cells")
    others = sorted(set(table.columns()) - {*cells, *labels})
    labels = _named_labels(table, others) if asked is None else labels
    if not used:
        are_called_cells = letters(table.name(cells[0])) in ("cell", "bin")
        if given is None and asked != "none" and not are_called_cells:
            labels, cells = edges.split(table.values, cells, labels, seeks_labels=asked is None)
        table.check(cells, allow_silence=options.scale == "db")
        names, matrix = [*map(table.name, cells)], table.block(cells)
    named = named_columns(table, [column for column in others if column not in labels])
    if table.header and given is None:
        matrix, named = _in_order(matrix, names, named)
    written = table.text(labels[0]) if len(labels) == 1 else None
    if written is not None and (missing := np.isin(written, ("", "nan", "NaN"))).any():
        raise ValueError(f"{table.place(int(missing.argmax()), labels[0])}: no label is given")
    if len(labels) > 1:
        names, written = [*map(table.name, labels)], table.values[:, labels].real
        if not is_one_hot(written):
            raise ValueError(f"{shorten(names)} do not hold a single 1 in each row")
        if table.header and len(set(names)) == len(names) and names != [*map(str, labels)]:
            named["class_names"] = np.array(names)
    return Layout(matrix, named, written, lines=table.lines, is_cut=True)


def chosen(table: Table, asked: str | int | range | None) -> list[int]:
    """The columns that `label_column` means."""
    if isinstance(asked, str) and asked != "none":
        names = {"first": 0, "last": -1} | {x: i for i, x in enumerate(table.header or ())}
        asked = names[find(asked, names, "label_column")]
    return [] if asked is None or isinstance(asked, str) else table.columns(asked, "label_column")


def named_columns(table: Table, columns: list[int]) -> Named:
    """Each column that is not empty by its name, as numbers if it is all numbers, or as text."""
    named = {}
    for column in columns:
        name, values = table.name(column), table.values[:, column].real
        if role(name) not in ("source", "track") and np.isfinite(values).all():
            named[name] = values
        elif any(table.text(column)):
            table.check([column] * (role(name) in NUMBERS))
            named[name] = table.text(column)
    return named


def series(table: Table) -> list[int]:
    """The columns of the longest series of numbered names, such as `c0` to `c127`."""
    stems = {i: letters(x) for i, x in enumerate(table.header or ()) if re.search(r"\d", x)}
    usual, count = [*collections.Counter(stems.values()).most_common(1), ("", 0)][0]
    return [column for column, stem in stems.items() if stem == usual and count > 1]


def _cells(table: Table) -> list[int]:
    """The series of numbered columns, or else all of numbers that no name sets apart."""
    numeric = {x: table.name(x) for x in table.columns() if not table.is_names(x)}
    if table.header is None:
        is_indexed = [*numeric][:2] == [0, 2] and is_whole(table.values[:, 0]).all()
        inner = [*numeric][int(is_indexed and len(numeric) > 2) :]
        return list(range(inner[0], inner[-1] + 1)) if inner else []
    free = [
        x for x, name in numeric.items() if role(name) in (None, "profiles") or x > 0 == len(name)
    ]
    if not (cells := [x for x in series(table) if x in numeric or _is_spoilt(table, x)]):
        return free
    # A misspelt name still fills a gap in the series, or continues it.
    numbers, stem = _numbers([*map(table.name, cells)]), letters(table.name(cells[0]))
    first, last, has_gaps, rest = cells[0], cells[-1], not is_ramp(np.sort(numbers)), []
    for column in sorted(set(numeric) - set(cells)):
        own = np.array(re.findall(r"\d+", name := numeric[column]), float)
        continues = own.size and is_ramp(np.sort(np.append(numbers, own)))
        is_like = column in free and (continues or (stem and name.lower()[:-1] == stem))
        if (is_like and first - 1 <= column <= last + 1) or (has_gaps and first < column < last):
            cells.append(column)
        elif column in free and not np.isin(table.values[:, column], (0, 1)).all():
            rest.append(name)
    if len(rest) >= len(cells) or sum(x[-1:].isdigit() for x in rest) > 2 + len(cells) / 4:
        raise ValueError(
            f"{rest[0]!r} and {table.name(first)!r} each begin a run of columns: say which are the "
            "range cells with `cell_columns`"
        )
    return sorted(cells)


def _is_spoilt(table: Table, column: int) -> bool:
    """Whether a column of text is empty or partly numbers, and so a cell that is to be refused."""
    return not any(table.text(column)) or np.isfinite(table.values[:, column]).any()


def _named_labels(table: Table, others: list[int]) -> list[int]:
    others = [x for x in others if role(table.name(x)) in ("labels", "class_names", None)]
    for block in (others, [x for x in others if role(table.name(x))]):
        if len(block) > 1 and is_one_hot(table.values[:, block]):
            return block
    name = label_name(named_columns(table, others), {len(table.values)}, is_table=True)
    return [x for x in others if table.name(x) == name][-1:]


def _numbers(names: list[str]) -> np.ndarray:
    """The number in each name, or none if more than that varies. R turns a minus into a point."""
    pieces = [[x.strip() for x in re.split(f"({NUMBER})", name.lower())] for name in names]
    varying = [x for x in zip(*pieces, strict=False) if len(set(x)) > 1]
    is_plain = len({*map(len, pieces)}) == len(varying) == 1 and not pieces[0][0].endswith(".")
    is_plain = is_plain and re.fullmatch(NUMBER, varying[0][0]) is not None
    return np.array([float(x.replace(",", ".")) for x in varying[0]] if is_plain else [])


def _in_order(matrix: np.ndarray, names: list[str], named: Named) -> tuple[np.ndarray, Named]:
    """Sorted by the numbers in the names if those prove an order, with any axis that they give."""
    numbers = np.sort(written := _numbers(names))
    is_proven = is_ramp(numbers) or names == sorted(names) or (written == numbers[::-1]).all()
    if len(set(numbers)) < len(names) or not (is_proven or (written == numbers).all()):
        return matrix, named
    unit = re.split(NUMBER, names[0].lower())[-1].strip(" _()[]")
    if unit in HERTZ or unit in METRES:
        named = named | {f"{'frequency' if unit in HERTZ else 'range'}_{unit}": numbers}
    return (matrix if (written == numbers).all() else matrix[:, np.argsort(written)]), named
