"""Range profiles and what is known about them."""

import dataclasses
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

_COLUMNS = ("labels", "aspect_deg", "length_m", "width_m")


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

    def __post_init__(self) -> None:
        """Refuse fields that disagree, since JAX would clamp a bad index in silence."""
        for name in ("profiles", *_COLUMNS):
            if (values := getattr(self, name)) is not None:
                object.__setattr__(self, name, np.asarray(values))
        if self.class_names is not None:
            object.__setattr__(self, "class_names", tuple(self.class_names))
        if self.profiles.ndim != 2:
            raise ValueError(f"profiles must be (rows, cells), not {self.profiles.shape}")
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

    def labelled(self) -> tuple[np.ndarray, tuple[str, ...]]:
        """Return `labels` and `class_names`, or raise `ValueError` if there are none."""
        if self.labels is None or self.class_names is None:
            raise ValueError("these profiles have no labels")
        return self.labels, self.class_names
