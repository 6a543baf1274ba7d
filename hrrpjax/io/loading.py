"""`load`: any file or folder of profiles."""

import dataclasses
from pathlib import Path
from typing import Any

import numpy as np

from hrrpjax.data import DOMAINS, ProfileSet, reading
from hrrpjax.io.files import read_one
from hrrpjax.io.folders import Progress, by_names, read_folder
from hrrpjax.io.listing import check_no_sidecar, list_folder
from hrrpjax.io.options import Options
from hrrpjax.io.sidecars import find_sidecar, with_sidecars


def load(
    path: Path | str, *, progress: Progress = iter, default_scale: str | None = None, **options: Any
) -> ProfileSet:
    """Read a file or a folder of profiles. Values are not rescaled, and no code in a file is run.

    Args:
        path: NumPy, HDF5, MATLAB, CSV, Excel, Touchstone, FEKO, MSTAR, SAMPLE or Gotcha data.
        progress: wraps the list of a folder's files, as `tqdm` does.
        default_scale: stands in for the option `scale` where a file does not state its own. It is
            an assumption, so the set's `scale` stays `None`.
        **options: the fields of `hrrpjax.io.Options`, for what the file does not say itself.

    Raises:
        FileNotFoundError: there is no such file.
        ValueError: it cannot be read, or could be read in two ways. The message names the file,
            the cause and, if there is one, the option that settles it.
    """
    path, given = Path(path).expanduser(), Options(**options)
    path.stat()
    if path.is_dir():
        with reading(path):
            listing = list_folder(path, given)
            if not given.label_file and (
                table := find_sidecar(path, listing.files, given.max_bytes)
            ):
                given = dataclasses.replace(given, label_file=path / table)
                listing.files.remove(table)
            check_no_sidecar(listing.files)
        data, has_gaps = read_folder(path, listing, given, default_scale, progress)
    else:
        data, has_gaps = read_one(path, given, default_scale)
        with reading(path):
            data = by_names(data, {path.absolute(): data}, given)
    is_shifted = has_gaps or given.domain is not None
    data = with_sidecars(data if is_shifted else dataclasses.replace(data, file_row=None), given)
    with reading(path):
        return _finish(data, given)


def _finish(data: ProfileSet, options: Options) -> ProfileSet:
    spacing_m = options.range_spacing_m or data.range_spacing_m
    if spacing_m is not None and not 0 < spacing_m < np.inf:
        raise ValueError(f"its range spacing is {spacing_m}: set `range_spacing_m`")
    data = dataclasses.replace(data, range_spacing_m=spacing_m, domain=_domains(data.domain))
    if options.domain is not None:
        if data.domain is None or options.domain not in data.domain:
            raise ValueError(f"none of its rows is marked as of the `domain` {options.domain}")
        data = data.take(data.domain == options.domain)
    if not data.profiles.size:
        raise ValueError("it is empty")
    if (bad := ~np.isfinite(data.profiles).all(1)).any():
        raise ValueError(f"{data.place(int(bad.argmax()))} holds NaN or infinity")
    return data


def _domains(written: np.ndarray | None) -> np.ndarray | None:
    """SAMPLE's words count too. A column called domain that holds other words is something else."""
    if written is None:
        return None
    words = {"real": "measured", "synth": "simulated"} | {name: name for name in DOMAINS}
    found, rows = np.unique(np.char.lower(written), return_inverse=True)
    return np.array([words[x] for x in found])[rows] if words.keys() >= set(found) else None
