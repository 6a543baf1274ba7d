"""`load`: any file or folder of profiles."""

import dataclasses
from pathlib import Path
from typing import Any

import numpy as np

from hrrpjax.data import DOMAINS, ProfileSet, reading
from hrrpjax.io.folders import Progress, read_folder
from hrrpjax.io.formats import read_file
from hrrpjax.io.labels import by_row, with_labels
from hrrpjax.io.options import Options
from hrrpjax.io.sidecars import read_aspects, read_labels


def load(path: Path | str, *, progress: Progress = iter, **options: Any) -> ProfileSet:
    """Read a file or a folder of profiles. Values are not rescaled, and no code in a file is run.

    Args:
        path: NumPy, CSV, HDF5, MATLAB, MSTAR, SAMPLE, Gotcha or FEKO data.
        progress: wraps the list of a folder's files, as `tqdm` does.
        **options: the fields of `hrrpjax.io.Options`, for what the file does not say itself.

    Raises:
        FileNotFoundError: there is no such file.
        ValueError: it cannot be read, or could be read in two ways. The message names the file,
            the cause and, if there is one, the option that settles it.
    """
    path, given = Path(path).expanduser(), Options(**options)
    path.stat()
    if path.is_dir():
        data = read_folder(path, given, progress)
    else:
        with reading(path):
            data = read_file(path, given)
    if given.label_file is not None:
        with reading(given.label_file):
            labels = read_labels(Path(given.label_file), given.max_bytes)
            data = with_labels(data, by_row("it", labels, len(data)))
    if given.aspect_table is not None:
        with reading(given.aspect_table):
            aspect_deg = read_aspects(Path(given.aspect_table), data, given.max_bytes)
            data = dataclasses.replace(data, aspect_deg=aspect_deg)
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
    if options.scale is not None:
        data = dataclasses.replace(data, profiles=_magnitudes(data, options.scale))
    if not data.profiles.size:
        raise ValueError("it is empty")
    if (bad := ~np.isfinite(data.profiles).all(1)).any():
        raise ValueError(f"{data.place(int(bad.argmax()))} holds NaN or infinity")
    return data


def _domains(written: np.ndarray | None) -> np.ndarray | None:
    """SAMPLE's words count too. A column called domain that holds other words is something else."""
    if written is None:
        return None
    is_measured, is_simulated = (
        np.isin(np.char.lower(written), names)
        for names in (("measured", "real"), ("simulated", "synth"))
    )
    return np.where(is_measured, *DOMAINS) if (is_measured | is_simulated).all() else None


def _magnitudes(data: ProfileSet, scale: str) -> np.ndarray:
    if np.iscomplexobj(data.profiles):
        if scale != "amplitude":
            raise ValueError(f"its values are complex, so their `scale` cannot be {scale}")
        return data.profiles
    values = data.profiles.astype(float)
    if scale == "db":
        with np.errstate(over="ignore"):
            return 10 ** (values / 20)
    if scale == "power" and (negative := (values < 0).any(1)).any():
        raise ValueError(
            f"{data.place(int(negative.argmax()))} is negative, so its `scale` is not power"
        )
    return np.sqrt(values) if scale == "power" else np.abs(values)
