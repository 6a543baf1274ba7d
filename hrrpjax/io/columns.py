"""From a table to profiles: which of its columns are cells, labels and facts."""

import collections
import dataclasses
import re
from typing import Any

import numpy as np

from hrrpjax.data import FACTS, ProfileSet, number_classes
from hrrpjax.io import edges
from hrrpjax.io.labels import with_labels
from hrrpjax.io.names import in_degrees, role, shorten
from hrrpjax.io.options import Options
from hrrpjax.io.orientation import check_upright, lies_in_columns, turn
from hrrpjax.io.table import Table, is_one_hot, is_whole

_TEXT_FACTS = ("domain", "source")


def from_table(table: Table, options: Options) -> ProfileSet:
    """The profiles of a table, with the labels and facts that its other columns hold."""
    if options.axis == "rows" or (options.axis is None and not lies_in_columns(table)):
        data = _from_rows(table, options.label_column, options)
        if options.axis is None and data.labels is None:
            check_upright(data.profiles)
        return data
    turned, names, spacing_m = turn(table)
    asked = options.label_column
    is_plain = asked is None and (names is not None or len(turned.values) == 1)
    data = _from_rows(turned, "none" if is_plain else asked, options)
    data = dataclasses.replace(data, range_spacing_m=spacing_m)
    return with_labels(data, np.array(names)) if is_plain and names else data


def _from_rows(table: Table, asked: str | int | range | None, options: Options) -> ProfileSet:
    roles, cells = _sort_columns(table)
    if options.cell_columns is not None:
        cells = _chosen(table, options.cell_columns, "cell_columns")
    labels = _label_columns(table, roles, asked)
    cells = [column for column in cells if column not in (labels or ())]
    if not cells:
        raise ValueError("it has no columns of numbers to serve as range cells")
    if options.cell_columns is None:
        if cells[0] == 0 and asked != "none" and edges.numbers_rows(table.values, cells):
            cells = cells[1:]
        if labels is None:
            labels, cells = edges.find_labels(table.values, cells)
        elif labels:
            edges.check_cells(table.values, cells)
        if len(unread := sorted(set(roles[None]) - set(labels))) >= len(cells):
            raise ValueError(
                f"{_names(table, unread[:2])} and {_names(table, cells[:2])} each begin a run of "
                "columns: say which are the range cells with `cell_columns`"
            )
    _check_numbers(table, cells, allow_silence=options.scale == "db")
    facts = {name: _fact(table, name, roles[name][0]) for name in FACTS if name in roles}
    return ProfileSet(_cells(table, cells), **_labels(table, labels or []), **facts)


def _sort_columns(table: Table) -> tuple[dict[str | None, list[int]], list[int]]:
    """The columns that are no cells, by their role or under `None`, and those that may be."""
    columns, values = range(table.values.shape[1]), table.values
    # A column of names may hold some numbers, as one of cells may hold some faults.
    is_text = np.isnan(values).all(0)
    for edge in {0, min(1, len(columns) - 1), len(columns) - 1}:
        if np.isnan(values[:, edge]).any() and not is_text[edge]:
            is_text[edge] = _is_names(table, edge)
    if table.header is None:
        is_numbered = len(columns) > 3 and is_text[1] and is_whole(values[:, 0]).all()
        inner = np.flatnonzero(~is_text)[int(is_numbered) :]
        cells = list(range(inner[0], inner[-1] + 1)) if inner.size else []
        return {None: sorted(set(columns) - set(cells))}, cells
    patterns = [
        re.sub(r"[-+]?\d+([.,]\d+)?([eE][-+]?\d+)?", "#", name.lower()) for name in table.header
    ]
    usual, count = collections.Counter(patterns).most_common(1)[0]
    is_numbered = "#" in usual and count > 1
    roles: dict[str | None, list[int]] = {None: []}
    cells = []
    for column, name in enumerate(table.header):
        meaning = None if role(name) == "profiles" or (not name and column) else role(name)
        is_cell = patterns[column] == usual if is_numbered else meaning is None
        if is_cell and not (is_text[column] and column in (0, 1, columns[-1])):
            cells.append(column)
        else:
            roles.setdefault(None if is_cell else meaning, []).append(column)
    return roles, _in_order(table, cells) if is_numbered else cells


def _in_order(table: Table, cells: list[int]) -> list[int]:
    """By the numbers in their names, since a sort by text puts `cell_10` before `cell_2`."""

    def number(column: int) -> float:
        found = re.findall(
            r"(?:(?<!\w)-)?\d+(?:[.,]\d+)?(?:[eE][-+]?\d+)?", (table.header or ())[column]
        )
        return float(found[-1].replace(",", "."))

    return sorted(cells, key=number)


def _is_names(table: Table, column: int) -> bool:
    """Whether a column of text and numbers names things, as `2S1` and `130` do."""
    numbers, written = table.values[:, column], np.char.lower(table.text(column))
    has_words = set(written[np.isnan(numbers)].tolist()) - {"", "nan", "na", "n/a", "#n/a"}
    repeats = 2 * len(set(written)) <= len(written)
    return bool(has_words and (repeats or is_whole(numbers[~np.isnan(numbers)]).all()))


def _label_columns(
    table: Table, roles: dict[str | None, list[int]], asked: str | int | range | None
) -> list[int] | None:
    """`None` if neither the user nor the names settle them."""
    if asked is not None:
        return [] if asked == "none" else _chosen(table, asked, "label_column")
    named, others = roles.get("labels", []), roles[None]
    for block in (sorted(named + others), named):
        if len(block) > 1 and is_one_hot(table.values[:, block]):
            return block
    whole = [column for column in others if is_whole(table.values[:, column]).all()]
    if not named:
        texts = [column for column in others if np.isnan(table.values[:, column]).any()]
        # Text that never repeats may name the rows.
        named = [column for column in texts if len(set(table.text(column))) < len(table.values)]
        named = named or ([] if whole and table.header else texts)
    if not named and whole:
        raise ValueError(
            f"no column is called label, and {_names(table, whole)} could be the labels: name one "
            "with `label_column`, or set it to none"
        )
    if len(named) > 1:
        raise ValueError(f"{_names(table, named)} could each be the labels: set `label_column`")
    return named or None


def _chosen(table: Table, asked: str | int | range, option: str) -> list[int]:
    width, names = table.values.shape[1], [name.lower() for name in table.header or ()]
    if isinstance(asked, str):
        found = {"first": 0, "last": -1} | {name: column for column, name in enumerate(names)}
        if asked.lower() not in found:
            raise ValueError(
                f"`{option}` is {asked!r}, and the columns are {_names(table, range(width))}"
            )
        asked = found[asked.lower()]
    wanted = asked if isinstance(asked, range) else range(asked, asked + 1)
    if not wanted or not -width <= wanted[0] <= wanted[-1] < width:
        raise ValueError(f"`{option}` lies outside its {width} columns, which count from 0")
    return [column % width for column in wanted]


def _names(table: Table, columns: list[int] | range) -> str:
    return shorten(repr(table.header[c]) if table.header else f"column {c}" for c in columns)


def _labels(table: Table, columns: list[int]) -> dict[str, Any]:
    if not columns:
        return {}
    if len(columns) == 1:
        written = table.text(columns[0])
        if (missing := np.isin(written, ("", "nan", "NaN"))).any():
            raise ValueError(f"{table.place(int(missing.argmax()), columns[0])}: no label is given")
        return dict(zip(("labels", "class_names"), number_classes(written), strict=True))
    block = table.values[:, columns]
    if not is_one_hot(block):
        raise ValueError(f"{_names(table, columns)} do not hold a single 1 in each row")
    names = [table.header[column] for column in columns] if table.header else []
    is_positional = [*map(str, columns)] == names
    own = names if len(set(names)) == len(columns) and not is_positional else range(len(columns))
    return {"labels": block.real.argmax(1), "class_names": tuple(map(str, own))}


def _fact(table: Table, name: str, column: int) -> Any:
    if name in _TEXT_FACTS:
        return table.text(column)
    _check_numbers(table, [column])
    return in_degrees(table.header[column] if table.header else "", table.values[:, column].real)


def _cells(table: Table, cells: list[int]) -> np.ndarray:
    is_run = cells == list(range(cells[0], cells[-1] + 1))
    return table.values[:, cells[0] : cells[-1] + 1] if is_run else table.values[:, cells]


def _check_numbers(table: Table, columns: list[int], allow_silence: bool = False) -> None:
    values = _cells(table, columns)
    if (bad := ~(np.isfinite(values) | (allow_silence & (values == -np.inf)))).any():
        row, index = map(int, np.unravel_index(bad.argmax(), bad.shape))
        written = str(table.text(columns[index])[row])[:40]
        cause = f"{written!r} is not a finite number" if written else "it is empty"
        raise ValueError(f"{table.place(row, columns[index])}: {cause}")
