"""A command's input and output."""

import argparse
import contextlib
import dataclasses
import functools
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hrrpjax import io
from hrrpjax.cli.terminal import progress_bar, say
from hrrpjax.data import ProfileSet, replacing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PLOT_SUFFIXES = (".png", ".pdf", ".svg")

_INPUTS = ("file", "model", "library", "generator", "simulated", "label_file", "aspect_table")


def read_input(args: argparse.Namespace, **defaults: Any) -> ProfileSet:
    """Load `args.file` by the options that were given, and else by `defaults`."""
    given = {field.name: getattr(args, field.name) for field in dataclasses.fields(io.Options)}
    return read(args.file, **defaults | {name: x for name, x in given.items() if x is not None})


def read(path: Path, **options: Any) -> ProfileSet:
    """Load a file or a folder, and say what it holds."""
    data = io.load(path, progress=functools.partial(progress_bar, unit="file"), **options)
    count = 0 if data.labels is None else len(set(data.labels))
    classes = {0: "no labels", 1: "1 class"}.get(count, f"{count} classes")
    rows, cells = data.profiles.shape
    say(f"{path}: {rows:,} profile{'s' * (rows > 1)} of {cells} cells, {classes}")
    return data


@contextlib.contextmanager
def about(path: Path) -> Iterator[None]:
    """Name the file whose content a `ValueError` is about."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error


def check_output(path: Path | None, args: argparse.Namespace, suffixes: Sequence[str] = ()) -> None:
    """Refuse, before the work, an output that cannot be written or would spoil an input."""
    if path is None:
        return
    if suffixes and path.suffix.lower() not in suffixes:
        raise ValueError(f"{path}: its name must end in {' or '.join(suffixes)}")
    if path.exists() and not path.is_file():
        raise ValueError(f"{path}: it is a folder or a device, and the output is a file")
    for given in (getattr(args, name, None) for name in _INPUTS):
        if not isinstance(given, Path) or not given.exists():
            continue
        if path.exists() and path.samefile(given):
            raise ValueError(f"{path}: it is an input of this command, and would be lost")
        kind = io.format_of(path)
        is_beside = path.resolve().parent == given.resolve()
        is_data = kind is not None and not (
            kind == "image" and is_beside and ".inspect." in path.name
        )
        if is_data and path.resolve().is_relative_to(given.resolve()):
            raise ValueError(f"{path}: it would be read as data of {given}: write it outside")
    folder = next(parent for parent in path.resolve().parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise ValueError(f"{path}: cannot write in {folder}")


def write_plot(path: Path, figure: "Figure") -> None:
    """Write a figure, whole or not at all."""
    with replacing(path) as file:
        figure.savefig(file, format=path.suffix[1:].lower(), dpi=110)
    say(f"wrote {path}")
