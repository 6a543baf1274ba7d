"""The kinds of file that commands write, and which files they may replace."""

import argparse
import contextlib
import functools
import json
import os
import re
import zipfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import jax
import numpy as np
from PIL import Image

from hrrpjax import io
from hrrpjax.cli.terminal import print_table, say
from hrrpjax.data import ProfileSet, replacing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_INPUTS = (
    "file",
    "held_out",
    "model",
    "library",
    "generator",
    "simulated",
    "label_file",
    "aspect_table",
    "like",
)
_LISTED_INPUTS = ("more", "meshes", "echoes")
_DPI = 110
_MOST_HEADER_BYTES = 2**24


class Kind(NamedTuple):
    """Words for a kind of output, whether a file's content is of it, and any endings it needs."""

    name: str
    holds: Callable[[Path], bool]
    suffixes: tuple[str, ...] = ()


def check(path: Path | None, kind: Kind, args: argparse.Namespace) -> None:
    """Refuse, before the work, an output that cannot be written or would spoil another file."""
    if path is None:
        return
    if kind.suffixes and path.suffix.lower() not in kind.suffixes:
        raise ValueError(f"{path}: its name must end in {' or '.join(kind.suffixes)}")
    if path.exists() and not path.is_file():
        raise ValueError(f"{path}: it is a folder or a device, and the output is a file")
    listed = [x for name in _LISTED_INPUTS for x in getattr(args, name, None) or ()]
    for given in (*(getattr(args, name, None) for name in _INPUTS), *listed):
        if isinstance(given, Path) and given.exists():
            _check_apart(path, given)
    folder = next(parent for parent in path.resolve().parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise ValueError(f"{path}: cannot write in {folder}")
    if path.exists() and path.stat().st_size and not args.force:
        with contextlib.suppress(Exception):  # What cannot be opened as this kind is not of it.
            if kind.holds(path):
                return
        raise ValueError(
            f"{path}: it exists, and is not {kind.name} as this command writes: choose another "
            "name, or replace it with `force`"
        )


def check_distinct(path: Path, other: Path | None) -> None:
    """Refuse two outputs of one name, since the second would replace the first."""
    if other is not None and path.resolve() == other.resolve():
        raise ValueError(f"{path}: it is named for two outputs")


def _check_apart(path: Path, given: Path) -> None:
    if path.exists() and path.samefile(given):
        raise ValueError(f"{path}: it is an input of this command, and would be lost")
    kind, is_beside = io.format_of(path), path.resolve().parent == given.resolve()
    is_data = kind is not None and not (kind == "image" and is_beside and ".inspect." in path.name)
    if is_data and path.resolve().is_relative_to(given.resolve()):
        raise ValueError(f"{path}: it would be read as data of {given}: write it outside")


def write_plot(path: Path, figure: "Figure") -> None:
    """Write a figure, whole or not at all."""
    with replacing(path) as file:
        figure.savefig(file, format=path.suffix[1:].lower(), dpi=_DPI)
    say(f"wrote {path}")


def report(out: Path | None, columns: Mapping[str, Any]) -> None:
    """Write a table to `out`, or else print it."""
    if out is None:
        print_table(columns)
    else:
        io.write_csv(out, columns)
        say(f"wrote {out}")


def origins(rows: ProfileSet) -> dict[str, np.ndarray]:
    """The columns that lead from a table of answers back to the input, where order does not."""
    known = {"source": rows.source, "row": rows.file_row}
    return {name: column for name, column in known.items() if column is not None}


def _has_array(name: str, path: Path) -> bool:
    with zipfile.ZipFile(path) as archive:
        return f"{name}.npy" in archive.namelist()


def _has_header(pattern: str, path: Path) -> bool:
    """A table to which its user has added a column is theirs."""
    with path.open("rb") as file:
        line = file.readline(_MOST_HEADER_BYTES).decode("utf-8-sig")
    return re.fullmatch(pattern, line.rstrip("\r\n")) is not None


def _is_saved_set(path: Path) -> bool:
    if path.suffix.lower() == ".npz":
        return _has_array("format_version", path) and _has_array("profiles", path)
    facts = "".join(f"({name},)?" for name in ("label", *io.SAVED_COLUMNS))
    return _has_header(rf"{facts}cell_0(,cell_\d+)*", path)


def _is_plot(path: Path) -> bool:
    """Matplotlib signs the chips that `imsave` writes too, but they lack our resolution."""
    if path.suffix.lower() != ".png":
        return b"Matplotlib v" in path.read_bytes()
    with Image.open(path) as image:
        return "Matplotlib" in image.info["Software"] and round(image.info["dpi"][0]) == _DPI


def _is_export(path: Path) -> bool:
    program = jax.export.deserialize(bytearray(path.read_bytes()))
    return "format_version" in str(program.out_tree)


def _table(name: str, header: str, last: str = "") -> Kind:
    return Kind(
        f"a table of {name}", functools.partial(_has_header, f"{header}(,source)?(,row)?{last}")
    )


MODEL = Kind("a model", functools.partial(_has_array, "recogniser"))
LIBRARY = Kind("a library", functools.partial(_has_array, "library"))
GENERATOR = Kind("a generator", functools.partial(_has_array, "generator"))
EXPORT = Kind("an export", _is_export)
SAVED_SET = Kind("a saved set", _is_saved_set, io.SAVED_SUFFIXES)
PLOT = Kind("a plot", _is_plot, (".png", ".pdf", ".svg"))
REPORT = Kind("a report", lambda path: b'"generator" content="hrrpjax"' in path.read_bytes())
SCORES = Kind(
    "an evaluation", lambda path: {"hrrpjax", "evaluations"} <= json.loads(path.read_bytes()).keys()
)
LABELS = _table(
    "predictions",
    "(track,)?label,confidence(,is_known,nearest_label)?(,looks)?",
    "(,familiarity)?(,estimated_aspect_deg)?",
)
MATCHES = _table(
    "matches", "(track,)?label,score(,aspect_deg)?(,is_known)?(,nearest_label)?(,bursts)?"
)
GEOMETRY = _table("lengths and aspects", "(track,)?length_m,keel_angle_deg")
SCATTERERS = _table("scatterers", "profile,range_(m|cells),magnitude,phase_deg")
