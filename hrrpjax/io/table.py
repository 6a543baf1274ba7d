"""A matrix whose columns may hold anything: range cells, labels, facts or row numbers."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np


class Table(NamedTuple):
    """What a CSV file or a bare array holds.

    Attributes:
        values: `(rows, columns)`, with NaN wherever there is no number.
        text: gives a column as it was written, `(rows,)`.
        place: gives words for a row and a column, by which a message points to them.
        header: a name for each column, if the file has them.
    """

    values: np.ndarray
    text: Callable[[int], np.ndarray]
    place: Callable[[int, int], str]
    header: tuple[str, ...] | None = None


def as_table(matrix: np.ndarray) -> Table:
    """An array of numbers `(rows, columns)` as a table."""
    return Table(
        matrix,
        lambda column: as_text(matrix[:, column]),
        lambda row, column: f"profile {row + 1}, value {column + 1}",
    )


def as_text(values: np.ndarray) -> np.ndarray:
    """Labels as text. Numbers that are all whole lose their decimal point.

    >>> as_text(np.array([1.0, 10.0])).tolist()
    ['1', '10']
    """
    if values.dtype.kind == "S":
        return np.char.decode(values, "utf-8")
    if values.dtype.kind in "fc":
        return (values.real.astype(int) if is_whole(values).all() else values.real).astype(str)
    return values.astype(str)


def is_whole(values: np.ndarray) -> np.ndarray:
    """Which values are whole numbers, and small enough for that to be no accident of rounding."""
    most = 2**20 if values.real.dtype in (np.float16, np.float32) else 2**40
    return (values == np.round(values.real)) & (np.abs(values) < np.float64(most))


def is_ramp(values: np.ndarray) -> bool:
    """Whether three or more real numbers rise in even steps, to the rounding of a printed axis."""
    if len(values) < 3 or values.imag.any() or not np.isfinite(values).all():
        return False
    steps = np.diff(values.real.astype(float))
    return bool(steps.mean() > 0 and np.abs(steps - steps.mean()).max() < 0.1 * steps.mean())


def is_one_hot(block: np.ndarray) -> bool:
    """Whether each row of `(rows, columns)` is all zero but for a single 1."""
    return bool(block.size and ((block == 0) | (block == 1)).all() and (block.sum(1) == 1).all())
