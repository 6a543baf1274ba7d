"""What a user can say about a file that the file does not say itself."""

import dataclasses
import math
from pathlib import Path

from hrrpjax import signal
from hrrpjax.data import DOMAINS, MAX_BYTES

AXES = ("rows", "columns")
SCALES = ("amplitude", "power", "db")
VIEWS = (*signal.VIEWS, "subapertures", "pulses")


@dataclasses.dataclass(frozen=True)
class Options:
    """The keywords of `load`. Columns count from 0, and negative ones from the end.

    Attributes:
        variable: the array that holds the profiles. In a FEKO file, `Etheta` or `Ephi`.
        axis: whether the profiles are the matrix's `rows` or its `columns`.
        label_column: the labels' array or column by name, `first`, `last`, a column's number, a
            `range` of one-hot columns, or `none`.
        cell_columns: the `range` of columns that are range cells.
        label_file: a file with one label for each profile.
        scale: the values are `amplitude`, `power` or `db`, and are to become magnitudes.
        range_spacing_m: the size of a cell.
        view: what to make of a chip: `target`, `strip` or `clutter`, or of a complex one
            `subapertures` or `pulses`.
        domain: keep only the `measured` or the `simulated` rows.
        aspect_table: a CSV file that gives the aspect of each file in a folder.
        max_bytes: the most data that a file or a folder may hold.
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

    def __post_init__(self) -> None:
        """Refuse what is no choice. Letter case does not matter, so `dB` will do."""
        choices = {"axis": AXES, "scale": SCALES, "view": VIEWS, "domain": DOMAINS}
        for name, allowed in choices.items():
            if (given := getattr(self, name)) is not None:
                if str(given).lower() not in allowed:
                    raise ValueError(f"`{name}` is one of {', '.join(allowed)}, not {given!r}")
                object.__setattr__(self, name, given.lower())
        if self.range_spacing_m is not None and not 0 < self.range_spacing_m < math.inf:
            raise ValueError(f"`range_spacing_m` must be positive, not {self.range_spacing_m}")
