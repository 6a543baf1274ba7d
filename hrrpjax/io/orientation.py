"""Tables whose profiles lie in columns: telling them, and turning them."""

import collections
import re
from typing import NamedTuple

import numpy as np

from hrrpjax.io.edges import has_label_row
from hrrpjax.io.names import role, words
from hrrpjax.io.table import Table, as_table, as_text, is_ramp, is_whole


class Turned(NamedTuple):
    """A table with a profile in each row, and what its header and its range axis said."""

    table: Table
    row_names: list[str] | None
    range_spacing_m: float | None


def lies_in_columns(table: Table) -> bool:
    """They do if there is just one, beside a range axis, or under class names or labels."""
    values, header = table.values, table.header
    if values.shape[1] == 1 or (values.shape[1] == 2 and is_ramp(values[:, 0])):
        return True
    if header is not None:
        repeated = [
            x for x, count in collections.Counter(_plain(header)).items() if x and count > 1
        ]
        return len(repeated) > 1 or (role(header[0]) == "range" and is_ramp(values[:, 0]))
    # Whole numbers count rows. Other steps could be range or aspect, so they settle nothing.
    if len(values) >= 8 and _has_axis(values) and not is_whole(values[:, 0]).all():
        raise ValueError(
            "its first column rises in even steps, as range or aspect does: set `axis` to columns "
            "if it is range, or set it to rows and give `cell_columns`"
        )
    return has_label_row(values)


def turn(table: Table) -> Turned:
    """Drop a first column of ranges or cell numbers, and transpose the rest."""
    values, header = table.values, table.header or ()
    middle = values[len(values) // 4 : len(values) - len(values) // 4, :2]  # clear of any labels
    first = int(_has_axis(middle))

    def text(row: int) -> np.ndarray:
        if np.isnan(values[row]).all():
            return np.array([table.text(column)[row] for column in range(first, values.shape[1])])
        return as_text(values[row, first:])

    turned = as_table(values[:, first:].T)._replace(
        text=text, place=lambda row, column: table.place(column, row + first)
    )
    names = _plain(header)[first:]
    is_serial = len(set(names)) == len(names) and len({re.sub(r"\d", "", x) for x in names}) < 2
    is_metres = first and header and words(header[0])[-1:] == ["m"]
    spacing_m = float(np.diff(middle[:, 0].real).mean()) if is_metres else None
    return Turned(turned, names if all(names) and not is_serial else None, spacing_m)


def check_upright(profiles: np.ndarray) -> None:
    """Refuse a matrix whose mean shows a target down its columns, and none along its rows."""
    if len(profiles) < 32 or (np.isrealobj(profiles) and profiles.min() < 0):
        return

    def contrast(mean: np.ndarray) -> float:
        smooth = np.convolve(mean, np.ones(-(-len(mean) // 16)), "valid")
        return float(smooth.std() / max(smooth.mean(), np.finfo(float).tiny))

    down, along = (contrast(np.abs(profiles).mean(axis, float)) for axis in (1, 0))
    if down > max(0.3, 2 * along):
        raise ValueError("its columns look more like profiles than its rows do: set `axis`")


def _has_axis(values: np.ndarray) -> bool:
    return values.shape[1] > 1 and is_ramp(values[:, 0]) and not is_ramp(values[:, 1])


def _plain(header: tuple[str, ...]) -> list[str]:
    """Without the numbers by which pandas tells repeated names apart, as in `tank.1`."""
    stems = [re.sub(r"(?<=\D)\.\d+$", "", name) for name in header]
    return [stem if stem in header else name for stem, name in zip(stems, header, strict=True)]
