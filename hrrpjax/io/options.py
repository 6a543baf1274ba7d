"""What a user can say about a file that the file does not say itself."""

import dataclasses
import itertools
import math
from pathlib import Path

from hrrpjax import signal
from hrrpjax.data import DOMAINS, MAX_BYTES, SCALES

CUBE = ("bursts", "pulses", "cells")
AXES = ("rows", "columns", *map(",".join, itertools.permutations(CUBE)))
PARTS = (
    "real,imag",
    *map(",".join, itertools.product(("magnitude", "db"), ("degrees", "radians"))),
)
VIEWS = (*signal.VIEWS, "subapertures", "pulses")


@dataclasses.dataclass(frozen=True)
class Options:
    """The keywords of `load`. Columns count from 0, and negative ones from the end.

    Attributes:
        variable: the array, sheet or quantity that holds the profiles, such as `S21` or `Etheta`.
            With `parts`, it may be two arrays, such as `Er,Ei`.
        axis: whether the profiles are the matrix's `rows` or its `columns`, or the order of three
            axes, such as `cells,pulses,bursts`.
        label_column: the labels' array or column by name, `first`, `last`, a column's number, a
            `range` of one-hot columns, or `none`.
        cell_columns: the `range` of columns that are range cells.
        label_file: a file with a label for each profile, or a table of labels and facts.
        scale: the values are `amplitude`, `power` or `db`, and are to become magnitudes.
        range_spacing_m: the size of a cell.
        view: what to make of a chip: `target`, `strip` or `clutter`, or of a complex one
            `subapertures` or `pulses`.
        domain: keep only the `measured`, the `simulated` or the `generated` rows.
        aspect_table: a table that gives the aspect of each file in a folder, or of each profile.
        max_bytes: the most data that a file or a folder may hold.
        sweeps: whether the values are samples at stepped frequencies, and are to become profiles.
        frequency_step_hz: the step of such sweeps, which gives the spacing. It implies `sweeps`.
        parts: what an axis of length two, or columns in turn, hold of complex numbers:
            `real,imag`, or `magnitude` or `db` and then `degrees` or `radians`.
        first_label: whether numbers index the class names from 0 or from 1.
        decimal: whether a table's decimal mark is a `point` or a `comma`.
        name_pattern: where the names of files hold `{class}`, `{aspect}`, `{elevation}`, `{theta}`
            and `{phi}`, with `*` for anything else.
        files: which of a folder's files to read, such as `*.mat`.
    """

    variable: str | None = None
    axis: str | None = None
    label_column: str | int | range | None = None
    cell_columns: range | None = None
    label_file: Path | str | None = None
    scale: str | None = None
    range_spacing_m: float | None = None
    view: str = "target"
    domain: str | None = None
    aspect_table: Path | str | None = None
    max_bytes: float = MAX_BYTES
    sweeps: bool | None = None
    frequency_step_hz: float | None = None
    parts: str | None = None
    first_label: int | None = None
    decimal: str | None = None
    name_pattern: str | None = None
    files: str | None = None

    def __post_init__(self) -> None:
        """Refuse what is no choice. Letter case does not matter, so `dB` will do."""
        choices = {"axis": AXES, "scale": SCALES, "view": VIEWS, "domain": DOMAINS}
        choices |= {"parts": PARTS, "decimal": ("point", "comma")}
        for name, allowed in choices.items():
            if (given := getattr(self, name)) is not None:
                if (choice := str(given).lower().replace(" ", "")) not in allowed:
                    listed = (" or " if "," in allowed[-1] else ", ").join(allowed)
                    raise ValueError(f"`{name}` is one of {listed}, not {given!r}")
                object.__setattr__(self, name, choice)
        for name in ("range_spacing_m", "frequency_step_hz"):
            if (given := getattr(self, name)) is not None and not 0 < given < math.inf:
                raise ValueError(f"`{name}` must be positive, not {given}")
        if self.first_label not in (None, 0, 1):
            raise ValueError(f"`first_label` is 0 or 1, not {self.first_label!r}")
        if self.frequency_step_hz is not None and self.sweeps is None:
            object.__setattr__(self, "sweeps", True)

    def names_label_column(self) -> bool:
        """Whether `label_column` is a name, and not a place or `none`."""
        asked = self.label_column
        return isinstance(asked, str) and asked not in ("first", "last", "none")
