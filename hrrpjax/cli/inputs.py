"""Reading a command's profiles, and saying what was found and what is assumed."""

import argparse
import contextlib
import dataclasses
import functools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from hrrpjax import io
from hrrpjax.cli.terminal import progress_bar, say
from hrrpjax.data import ProfileSet, check_magnitudes


def read_input(args: argparse.Namespace, path: Path | None = None, **defaults: Any) -> ProfileSet:
    """Load `path` or `args.file` by the options that were given, and else by `defaults`."""
    given = {field.name: getattr(args, field.name) for field in dataclasses.fields(io.Options)}
    options = defaults | {name: x for name, x in given.items() if x is not None}
    data = read(path or args.file, **options)
    if args.sweeps is None and (axis := io.sweep_axis(data)):
        turned = "columns" if (axis == "columns") != (args.axis == "columns") else "rows"
        say(
            f"these look like sweeps over frequency in {turned}, and not like profiles: if they "
            f"are, give --sweeps --axis {turned}"
        )
    return data


def read_complex(args: argparse.Namespace, path: Path | None = None) -> ProfileSet:
    """`read_input` of profiles that must have a phase. A complex chip gives its pulses."""
    data = read_input(args, path, view="pulses")
    with about(path or args.file):
        if not np.imag(data.profiles).any():
            raise ValueError("its profiles are real, and scatterers are found from the phase")
        check_magnitudes(data)
    return data


def read(path: Path, **options: Any) -> ProfileSet:
    """Load a file or a folder, undo any scale that it states, and say what it holds."""
    data = io.load(path, progress=functools.partial(progress_bar, unit="file"), **options)
    count = 0 if data.labels is None else len(set(data.labels))
    classes = {0: "no labels", 1: "1 class"}.get(count, f"{count} classes")
    rows, cells = data.profiles.shape
    say(f"{path}: {rows:,} profile{'s' * (rows > 1)} of {cells} cells, {classes}")
    with about(path):
        return data.amplitudes()


def lacks_scale(data: ProfileSet) -> bool:
    """Whether nothing says if the values are amplitudes, power or dB."""
    return data.scale is None and np.isrealobj(data.profiles)


def say_scale(path: Path, data: ProfileSet, option: str = "--scale") -> None:
    """Say so if the values are taken to be amplitudes on trust."""
    if lacks_scale(data):
        say(f"{path}: assuming that its values are amplitudes. If not, give {option}")


def say_spacing(path: Path, data: ProfileSet, other: str, other_m: float | None) -> None:
    """Say so if the cells are taken to be the size of the `other` ones on trust."""
    if other_m is None:
        say(f"{path}: assuming that its cells are the size of {other}, which is not known")
    elif data.range_spacing_m is None:
        say(f"{path}: assuming that its range spacing is {other}, {other_m:.4g} m")


@contextlib.contextmanager
def about(path: Path) -> Iterator[None]:
    """Name the file whose content a `ValueError` is about."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error
