"""FEKO's far-field exports, `.ffe`: blocks of directions, each at one frequency."""

import collections
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from hrrpjax.data import ProfileSet, check_size
from hrrpjax.io.options import Options
from hrrpjax.io.sweeps import as_pulses, from_pulses

_COMPONENTS = ("etheta", "ephi")
_SETTING = ("configuration name", "request name", "incident wave direction")


def read_feko(path: Path, options: Options) -> ProfileSet:
    """A complex profile for each direction, of `options.variable` or the stronger field."""
    check_size(path.stat().st_size, options.max_bytes)
    sweeps: dict[tuple, dict[float, list[complex]]] = collections.defaultdict(dict)
    for block, row in _rows(path.read_text("latin-1").splitlines()):
        look = (*(block.get(key) for key in _SETTING), row["theta"], row["phi"])
        fields = [complex(row[f"re({name})"], row[f"im({name})"]) for name in _COMPONENTS]
        sweeps[look][float(block["frequency"])] = fields
    if not sweeps:
        raise ValueError("it holds no far fields")
    frequencies_hz = sorted(set().union(*sweeps.values()))
    for (*_, theta, phi), sweep in sweeps.items():
        if len(sweep) < len(frequencies_hz):
            raise ValueError(
                f"it is incomplete: theta {theta:g}, phi {phi:g} has {len(sweep)} of its "
                f"{len(frequencies_hz)} frequencies"
            )
    fields_by_look = np.array([[sweep[f] for f in frequencies_hz] for sweep in sweeps.values()])
    stronger = _COMPONENTS[np.square(np.abs(fields_by_look)).sum((0, 1)).argmax()]
    if (component := (options.variable or stronger).lower()) not in _COMPONENTS:
        raise ValueError(f"`variable` is Etheta or Ephi here, not {options.variable!r}")
    pulses = as_pulses(fields_by_look[..., _COMPONENTS.index(component)], np.array(frequencies_hz))
    theta_deg, phi_deg = np.array([look[-2:] for look in sweeps]).T
    return from_pulses(pulses, aspect_deg=phi_deg, elevation_deg=90 - theta_deg)


def _rows(lines: list[str]) -> Iterator[tuple[dict[str, str], dict[str, float]]]:
    """Each row by its columns' names, with the keys of its block."""
    block: dict[str, str] = {}
    names: list[str] = []
    is_in_data = False
    for number, whole in enumerate(lines, 1):
        line = whole.partition("**")[0].strip().lower()
        if line.startswith("#"):
            if is_in_data:
                block, names, is_in_data = {}, [], False
            if quoted := re.findall(r'"(.*?)"', line) if line[1:].lstrip().startswith('"') else []:
                names = names or quoted
            else:
                key, _, value = line.lstrip("#").partition(":")
                block[key.strip()] = value.strip()
        elif line:
            is_in_data = True
            try:
                row = dict(zip(names, map(float, line.split()), strict=True))
            except ValueError:
                raise ValueError(
                    f"line {number} is not the {len(names)} numbers that its header names"
                ) from None
            yield block, row
