"""NumPy archives whose arrays are named as the fields of a `ProfileSet`."""

from pathlib import Path

import numpy as np

from hrrpjax.data import ProfileSet


def read_npz(path: Path) -> ProfileSet:
    """Read `profiles` and, where present, the set's other fields.

    Labels may be text or numbers, and classes are numbered in their sorted order. With a
    `class_names` array, labels are indices into it.
    """
    with np.lib.npyio.NpzFile(path.open("rb"), own_fid=True, allow_pickle=False) as archive:
        if "profiles" not in archive:
            raise ValueError(f"no array is called 'profiles', only {list(archive)}")
        profiles, labels = archive["profiles"], archive.get("labels")
        names, aspect_deg = archive.get("class_names"), archive.get("aspect_deg")
        spacing = archive.get("range_spacing_m")
        sizes = archive.get("length_m"), archive.get("width_m")
    if labels is not None and names is None:
        names, labels = np.unique(labels, return_inverse=True)
    return ProfileSet(
        profiles,
        labels,
        None if names is None else tuple(names.astype(str).tolist()),
        aspect_deg,
        None if spacing is None else float(spacing.item()),
        *sizes,
    )
