"""Our own `.npz` sets, in which nothing is left to work out.

Format 2 is format 1 with the optional arrays `scale`, `file_row` and `track`.
"""

from collections.abc import Mapping

import numpy as np

from hrrpjax.data import ProfileSet

FORMAT_VERSION = 2
FIELDS = {"format_version", "profiles"}


def to_saved(data: ProfileSet) -> dict[str, np.ndarray]:
    """An array for each field that is known, and the format's version."""
    known = {name: np.asarray(x) for name, x in vars(data).items() if x is not None}
    return {"format_version": np.asarray(FORMAT_VERSION), **known}


def from_saved(arrays: Mapping[str, np.ndarray]) -> ProfileSet:
    """Undo `to_saved`."""
    fields = dict(arrays)
    if (version := fields.pop("format_version")) > FORMAT_VERSION:
        raise ValueError(f"its format {version} is newer than this hrrpjax: upgrade")
    plain = {
        x: fields[x].tolist() for x in ("class_names", "range_spacing_m", "scale") if x in fields
    }
    return ProfileSet(**fields | plain)  # type: ignore[arg-type]
