"""Which reader a file goes to."""

import re
from pathlib import Path

from hrrpjax.data import ProfileSet
from hrrpjax.io import arrays, chips, gotcha, sample
from hrrpjax.io.columns import from_table
from hrrpjax.io.delimited import read_table
from hrrpjax.io.feko import read_feko
from hrrpjax.io.mstar import parse_mstar
from hrrpjax.io.options import Options
from hrrpjax.io.variables import from_variables

_SUFFIXES = {
    "arrays": arrays.SUFFIXES,
    "text": (".csv", ".tsv", ".txt", ".dat"),
    "image": chips.IMAGE_SUFFIXES,
    "feko": (".ffe",),
}


def format_of(path: Path) -> str | None:
    """`arrays`, `text`, `image`, `feko`, `mstar` or `None`, by the end of the file's name."""
    if re.fullmatch(r"\.\d{3,4}", path.suffix):
        return "mstar"
    return next((kind for kind, ends in _SUFFIXES.items() if path.suffix.lower() in ends), None)


def read_file(path: Path, options: Options) -> ProfileSet:
    """The profiles of one file, as it holds them."""
    match format_of(path):
        case "text":
            return from_table(read_table(path, options.max_bytes), options)
        case "image":
            return chips.read_image(path, options.view)
        case "mstar":
            return chips.from_chip(parse_mstar(path, options.max_bytes), path, options.view)
        case "feko":
            return read_feko(path, options)
        case "arrays":
            variables = arrays.read_variables(path, options.max_bytes)
            if options.variable is None and set(variables) >= sample.FIELDS:
                return chips.from_chip(sample.as_chip(variables), path, options.view)
            if options.variable is None and set(variables) >= gotcha.FIELDS:
                return gotcha.from_gotcha(variables)
            return from_variables(variables, options, int(path.suffix.lower() == ".mat"))
    known = ", ".join(end for ends in _SUFFIXES.values() for end in ends)
    raise ValueError(f"files are read by their ending: {known}, or digits for a raw MSTAR chip")
