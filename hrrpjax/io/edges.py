"""Labels that lie unnamed at the edge of a matrix, beside its range cells."""

from typing import NamedTuple

import numpy as np

from hrrpjax.io.table import is_one_hot, is_whole

_CHANCE = 0.02  # under which a column of whole numbers is taken to be no accident
_ADVICE = "set `label_column` to first, last or none"


class Parts(NamedTuple):
    """Column numbers: one of labels, several for one-hot labels or none, and the range cells."""

    labels: list[int]
    cells: list[int]


def find_labels(values: np.ndarray, columns: list[int]) -> Parts:
    """Split `columns` of `values` into labels and cells, or refuse if that would be a guess.

    Labels are a one-hot block, or whole numbers beside cells that are not whole.
    """
    blocks = [block for side in (columns, columns[::-1]) if (block := _one_hot(values, side))]
    marked = [
        [edge]
        for edge in (columns[0], columns[-1])
        if not any(edge in block for block in blocks) and _stands_out(values, edge, columns)
    ]
    if len(found := blocks + marked) > 1:
        raise ValueError(f"its first and its last column could both be labels: {_ADVICE}")
    labels = found[0] if found else []
    cells = [column for column in columns if column not in labels]
    if labels:
        check_cells(values, cells)
    elif _could_be_labels(values, columns):
        raise ValueError(
            f"a column at its edge has so few values that it could be labels: {_ADVICE}"
        )
    return Parts(labels, cells)


def check_cells(values: np.ndarray, cells: list[int]) -> None:
    """Refuse cells that begin or end with a column unlike the rest, such as a second label."""
    for edge in cells[:1] + cells[-1:]:
        if _stands_out(values, edge, cells):
            raise ValueError(
                f"column {edge}, counting from 0, holds only whole numbers, unlike a range cell: "
                "give it as `label_column`, or say which columns are cells with `cell_columns`"
            )


def has_label_row(values: np.ndarray) -> bool:
    """Whether the first or the last row, and no row in between, holds a few whole numbers."""
    if len(values) < 4 or values.shape[1] < 2:
        return False
    rows = list(range(len(values)))
    for side in (rows, rows[::-1]):
        repeats = len(np.unique(values[side[0]])) < values.shape[1]
        if repeats and (_one_hot(values.T, side) or _stands_out(values.T, side[0], rows)):
            return True
    return False


def numbers_rows(values: np.ndarray, columns: list[int]) -> bool:
    """Whether the first of `columns` is an index: a count, or whole numbers that never repeat."""
    first = values[:, columns[0]]
    if len(first) < 2 or len(columns) < 3:
        return False
    is_count = first[0] in (0, 1) and (np.diff(first.real.astype(float)) == 1).all()
    is_unique = len(np.unique(first)) == len(first)
    return bool(is_unique and _stands_out(values, columns[0], columns)) or (
        is_count and len(first) > 3
    )


def _stands_out(values: np.ndarray, edge: int, columns: list[int]) -> bool:
    """Zeros say nothing, since windows are padded with them."""
    column = values[:, edge]
    if len(columns) < 3 or not column.any() or not is_whole(column).all():
        return False
    sample = values[:: -(-len(values) // 200)][:, columns[1:-1]]
    sample = sample[(sample != 0) & (sample != 1)]
    share = is_whole(sample).mean() if sample.size else 1.0
    return bool(share ** np.count_nonzero(column) < _CHANCE)


def _one_hot(values: np.ndarray, side: list[int]) -> list[int]:
    """The one-hot block with which `side` begins, if it does."""
    total = np.zeros(len(values))
    for count, column in enumerate(side[:-2], 1):
        if not np.isin(values[:, column], (0, 1)).all():
            break
        if (total := total + values[:, column].real).all():
            block = side[:count]
            # Profiles that are scaled to a peak of 1 could pass for one row of labels.
            if count < 2 or len(values) < 2 or not is_one_hot(values[:, block]):
                break
            if not values[:, side[count]].any() and values[:, side[-1]].any():
                raise ValueError(
                    f"its {count} one-hot columns lie beside zeros, which could be absent classes "
                    "or range cells: give the block as `label_column`, such as 0:10"
                )
            return sorted(block)
    return []


def _could_be_labels(values: np.ndarray, columns: list[int]) -> bool:
    if len(values) < 2 or len(columns) < 3:
        return False
    for edge, neighbour in ((columns[0], columns[1]), (columns[-1], columns[-2])):
        column, beside = values[:, edge], len(np.unique(values[:, neighbour]))
        distinct = np.unique(column.real)
        counts_up = distinct[0] in (0, 1) and (np.diff(distinct) == 1).all() and distinct.any()
        is_coarse = 2 * len(distinct) <= beside > 3 or not values[:, neighbour].any()
        if counts_up or (is_coarse and np.count_nonzero(column) > len(column) / 3):
            return True
    return False
