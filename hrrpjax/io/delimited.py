"""Delimited text, as spreadsheets, pandas, NumPy and MATLAB write it."""

import csv
import itertools
import math
import re
import statistics
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hrrpjax.data import check_size
from hrrpjax.io.names import role
from hrrpjax.io.table import Table, as_text, is_ramp

_SEPARATORS = ("\t", ";", "|", ",", " ")
_SAMPLE_LINES = 30
_TRUTHS = {"false": 0.0, "true": 1.0}  # as pandas writes one-hot columns
_TOTAL = r"(grand )?(total|sum|mean|average):?"
_UNIT = r"|-|[(\[].*[)\]]|°|deg(rees)?|rad|m|m2|m\^2|v|db\w*|a\.u\.|units?"


class _Dialect(NamedTuple):
    separator: str
    decimal: str = "."

    def rows(self, lines: list[str]) -> Iterator[tuple[int, list[str]]]:
        """Each row that is not blank, with its line's number."""
        trimmed = (line.strip() for line in lines) if self.separator == " " else lines
        reader = csv.reader(trimmed, delimiter=self.separator, skipinitialspace=True)
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                yield reader.line_num, cells

    def number(self, cell: str) -> complex:
        """NaN for what is no number. A point beside decimal commas could group thousands."""
        if self.decimal == ",":
            cell = "" if "." in cell else cell.replace(",", ".")
        try:
            return float(cell)
        except ValueError:
            if not re.search(r"\d ?[ij]\)?$", cell):
                return _TRUTHS.get(cell.lower(), math.nan)
        try:
            return complex(cell.replace(" ", "").replace("i", "j"))
        except ValueError:
            return math.nan

    def numbers(self, cells: list[str]) -> np.ndarray:
        return np.array([self.number(cell) for cell in cells])

    def count(self, cells: list[str]) -> int:
        """How many cells are numbers, a written NaN among them."""
        return int((~np.isnan(self.numbers(cells))).sum()) + [c.lower() for c in cells].count("nan")


def read_rows(path: Path, max_bytes: float) -> list[list[str]]:
    """The cells of a table of names, in which a space separates nothing, with no blank rows."""
    lines = _lines(path, max_bytes)
    separator = next((mark for mark in "\t;" if mark in lines[0]), ",")
    return [cells[: _filled_width(cells)] for _, cells in _Dialect(separator).rows(lines)]


def read_table(path: Path, max_bytes: float) -> Table:
    """The numbers of a file, under its header if it has one. It skips titles, units and a total."""
    lines = _lines(path, max_bytes)
    dialect = _dialect(lines)
    if re.fullmatch(_TOTAL, next(dialect.rows(lines[-1:]))[1][0].lower()):
        lines.pop()
    head = [cells for _, cells in itertools.islice(dialect.rows(lines), _SAMPLE_LINES)]
    skipped = _rows_above_data(head, dialect)

    _check_grouping(head[skipped:], dialect)
    above = [
        cells
        for cells in head[:skipped]
        if not all(re.fullmatch(_UNIT, x.lower()) for x in cells[1:] or cells)
    ]

    def body() -> Iterator[tuple[int, list[str]]]:
        return itertools.islice(dialect.rows(lines), skipped, None)

    width = statistics.mode(len(cells) for cells in reversed(head[skipped:]))
    rows, line_numbers, used = [], [], 0
    for line, cells in body():
        if len(cells) < width or any(cells[width:]):
            raise ValueError(f"line {line} has {len(cells)} values, where the others have {width}")
        rows.append(dialect.numbers(cells[:width]))
        line_numbers.append(line)
        used = max(used, _filled_width(cells))

    def text(column: int) -> np.ndarray:
        written = [cells[column] for _, cells in body()]
        # NumPy writes the label 1 as 1.000e+00.
        is_float = all(re.fullmatch(r"-?\d+[.,](0*|\d+[eE][-+]\d+)", cell) for cell in written)
        return as_text(dialect.numbers(written)) if is_float else np.array(written)

    return Table(
        np.stack(rows)[:, :used],
        text,
        lambda row, column: f"line {line_numbers[row]}, value {column + 1}",
        _header(above[-1], used) if above else None,
    )


def _lines(path: Path, max_bytes: float) -> list[str]:
    check_size(path.stat().st_size, max_bytes)
    try:
        with path.open(encoding="utf-8-sig") as file:
            lines = file.readlines()
    except UnicodeDecodeError:
        raise ValueError("it is not UTF-8 text: save it as CSV UTF-8") from None
    while lines and not re.search(r'[^\s,;|"]', lines[-1]):
        lines.pop()
    if not lines:
        raise ValueError("it is empty")
    return lines


def _dialect(lines: list[str]) -> _Dialect:
    """The one under which the most of the last lines' text is numbers."""
    filled = (line for line in reversed(lines) if line.strip(" \t\n,;|"))
    sample = [*itertools.islice(filled, _SAMPLE_LINES)][::-1]

    def digits_read(dialect: _Dialect) -> int:
        cells = [cell for _, row in dialect.rows(sample) for cell in row[:200]]
        return sum(sum(map(str.isdigit, cell)) for cell in cells if dialect.count([cell]))

    present = [mark for mark in _SEPARATORS if any(mark in line for line in sample)] or [","]
    best = max((_Dialect(mark, point) for mark in present for point in ".,"), key=digits_read)
    # One column of decimal commas, unless the part before the comma counts the rows.
    pairs = [re.fullmatch(r"(-?\d+)(,\d+([eE][-+]?\d+)?)?", line.strip()) for line in sample[2:]]
    if len(pairs) > 2 and all(pairs) and not is_ramp(np.array([float(p[1]) for p in pairs if p])):
        return _Dialect(";", ",")
    return best


def _rows_above_data(head: list[list[str]], dialect: _Dialect) -> int:
    """Titles and headers are mostly words, or number their columns."""
    usual = statistics.median_high([dialect.count(cells) for cells in head] or [0])
    for index, cells in enumerate(head):
        count = dialect.count(cells)
        if count and (2 * count > usual or count == sum(map(bool, cells)) > 1):
            rising = [_rises(dialect.numbers(row)) for row in head[index : index + 3]]
            return index + (rising[0] and not all(rising))
    raise ValueError("it holds no rows of numbers")


def _rises(numbers: np.ndarray) -> bool:
    """As the numbers or the ranges of cells do, however they were rounded."""
    known = numbers[~np.isnan(numbers)]
    return is_ramp(known) or (len(known) >= 12 and bool((np.diff(known.real) > 0).all()))


def _check_grouping(rows: list[list[str]], dialect: _Dialect) -> None:
    """Counts such as 950 and 2,136 must not pass for 950 and a little over 2."""
    numbers = [cell for cells in rows for cell in cells if dialect.count([cell])]
    marked = [cell for cell in numbers if dialect.decimal in cell]
    is_possible = dialect.decimal == "," or dialect.separator == ";"
    is_grouped = marked and all(re.fullmatch(r"-?[1-9]\d{0,2}[.,]\d{3}", cell) for cell in marked)
    if is_possible and is_grouped and any(re.fullmatch(r"\d{3}", cell) for cell in numbers):
        raise ValueError(
            f"{marked[0]} could be a decimal or thousands: save it without grouping digits"
        )


def _header(cells: list[str], width: int) -> tuple[str, ...] | None:
    """The row above the data, unless it is a title."""
    cells = [
        cell.lstrip("#%").strip() for cell in cells[cells[0] in ("#", "%") and len(cells) > width :]
    ]
    if len(cells) == width - 1 > 1:  # R leaves out the name of its row names
        cells = ["", *cells]
    is_fit = len(cells) >= width >= _filled_width(cells)
    is_named = 2 * sum(map(bool, cells)) > width or any(role(cell) for cell in cells[1:] if cell)
    return tuple(cells[:width]) if is_fit and is_named else None


def _filled_width(cells: list[str]) -> int:
    return next((len(cells) - back for back, cell in enumerate(reversed(cells)) if cell), 0)
