"""Range profiles and what is known about them."""

import dataclasses
import functools
import unicodedata
from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

FACTS = ("aspect_deg", "length_m", "width_m", "elevation_deg", "domain", "burst", "source", "track")
DOMAINS = ("measured", "simulated", "generated")
SCALES = ("amplitude", "power", "db")

_COLUMNS = ("labels", *FACTS, "file_row")


@dataclasses.dataclass(frozen=True, eq=False)
class ProfileSet:
    """Range profiles, one per row, with `None` for whatever is not known.

    Attributes:
        profiles: `(rows, cells)`, real or complex. Range grows with the cell index.
        labels: `(rows,)` integers that index `class_names` from 0.
        class_names: one name per class.
        aspect_deg: `(rows,)`, 0 when the target faces the radar.
        range_spacing_m: the distance between neighbouring cells.
        length_m: `(rows,)`, the target's overall length.
        width_m: `(rows,)`, its overall width.
        elevation_deg: `(rows,)`, the radar's elevation as seen from the target.
        domain: `(rows,)`, `measured`, `simulated` or `generated`.
        burst: `(rows,)` integers. Neighbouring rows with one number are successive pulses.
        source: `(rows,)`, each row's file within the folder that was read.
        scale: what real values are: `amplitude`, `power` or `db`.
        file_row: `(rows,)`, each row's number in its table, from 1, as a spreadsheet shows it.
            `load` gives it where it has skipped rows: empty ones, or those of another domain.
        track: `(rows,)`, numbers or text. Rows that share one are looks at one target, in order.

    >>> data = ProfileSet(np.eye(3), np.array([0, 1, 1]), ("tank", "truck"))
    >>> len(data.take(data.labels == 1))
    2
    """

    profiles: np.ndarray
    labels: np.ndarray | None = None
    class_names: tuple[str, ...] | None = None
    aspect_deg: np.ndarray | None = None
    range_spacing_m: float | None = None
    length_m: np.ndarray | None = None
    width_m: np.ndarray | None = None
    elevation_deg: np.ndarray | None = None
    domain: np.ndarray | None = None
    burst: np.ndarray | None = None
    source: np.ndarray | None = None
    scale: str | None = None
    file_row: np.ndarray | None = None
    track: np.ndarray | None = None

    def __post_init__(self) -> None:
        """Refuse fields that disagree, since JAX would clamp a bad index in silence."""
        for name in ("profiles", *_COLUMNS):
            if (values := getattr(self, name)) is not None:
                object.__setattr__(self, name, np.asarray(values))
        if self.class_names is not None:
            object.__setattr__(self, "class_names", tuple(self.class_names))
        if self.profiles.ndim != 2:
            raise ValueError(f"profiles must be (rows, cells), not {self.profiles.shape}")
        if self.scale not in (None, *SCALES):
            raise ValueError(f"the scale is one of {', '.join(SCALES)}, not {self.scale!r}")
        for name in _COLUMNS:
            column = getattr(self, name)
            if column is not None and column.shape != (len(self),):
                raise ValueError(f"{name} has shape {column.shape} for {len(self)} profiles")
        if self.labels is not None:
            indices = np.arange(len(self.class_names or ()))
            if self.labels.dtype.kind not in "iu" or not np.isin(self.labels, indices).all():
                raise ValueError("labels must be integers that index class_names from 0")

    def __len__(self) -> int:
        """The number of rows."""
        return len(self.profiles)

    def take(self, rows: ArrayLike) -> Self:
        """Select rows by index or by Boolean mask. Labels keep their meaning."""
        index, columns = np.asarray(rows), ("profiles", *_COLUMNS)
        taken = {name: x[index] for name in columns if (x := getattr(self, name)) is not None}
        return dataclasses.replace(self, **taken)

    def magnitudes(self) -> Self:
        """Replace complex profiles by their magnitudes. Real ones, which may be in dB, stay."""
        is_complex = np.iscomplexobj(self.profiles)
        return dataclasses.replace(self, profiles=np.abs(self.profiles)) if is_complex else self

    def amplitudes(self) -> Self:
        """Undo the set's `scale` of power or dB. Any other set is returned as it is.

        >>> ProfileSet(np.array([[0.0, -20.0]]), scale="db").amplitudes().profiles.tolist()
        [[1.0, 0.1]]
        """
        if self.scale not in ("power", "db"):
            return self
        if np.iscomplexobj(self.profiles):
            raise ValueError(f"its values are complex, so their `scale` cannot be {self.scale}")
        values = self.profiles.astype(float)
        if self.scale == "power" and (negative := (values < 0).any(1)).any():
            raise ValueError(
                f"{self.place(int(negative.argmax()))} is negative, so its `scale` is not power"
            )
        with np.errstate(over="ignore"):
            undone = 10 ** (values / 20) if self.scale == "db" else np.sqrt(values)
        return dataclasses.replace(self, profiles=undone, scale="amplitude")

    def labelled(self) -> tuple[np.ndarray, tuple[str, ...]]:
        """Return `labels` and `class_names`, or raise `ValueError` if there are none."""
        if self.labels is None or self.class_names is None:
            raise ValueError("these profiles have no labels")
        return self.labels, self.class_names

    def row_names(self) -> np.ndarray:
        """The name of each row's class, `(rows,)`."""
        labels, names = self.labelled()
        return np.array(names)[labels]

    def with_classes(self, class_names: Sequence[str]) -> Self:
        """The same rows, with labels that index `class_names`. Each row's class must be there.

        >>> ProfileSet(np.eye(2), np.array([0, 1]), ("b", "c")).with_classes("abc").labels.tolist()
        [1, 2]
        """
        labels, names = self.labelled()
        composed = functools.partial(unicodedata.normalize, "NFC")  # macOS spells é in two parts.
        numbers = {x: i for i, name in enumerate(class_names) for x in (composed(name), name)}
        moved = np.array([numbers.get(x, numbers.get(composed(x), -1)) for x in names])[labels]
        if (moved < 0).any():
            unknown = names[labels[moved.argmin()]]
            raise ValueError(f"the class {unknown!r} is not among {list(class_names)}")
        return dataclasses.replace(self, labels=moved, class_names=tuple(class_names))

    def place(self, row: int) -> str:
        """Words for a row, such as `profile 3 of 20`, by which a message points to it."""
        origin = "" if self.source is None else f" ({self.source[row]})"
        return f"profile {row + 1} of {len(self)}{origin}"
