"""The phase histories of AFRL's Gotcha circular SAR collection, as MATLAB files."""

from pathlib import Path

import numpy as np

from hrrpjax.data import ProfileSet, reading
from hrrpjax.io.arrays import read_variables
from hrrpjax.io.sweeps import as_pulses, from_pulses
from hrrpjax.io.variables import Variables
from hrrpjax.signal import Pulses

FIELDS = {"data/fp", "data/freq"}
NAME_START = "data_3dsar"  # its files are degrees of azimuth, not classes


def read_gotcha(path: Path | str) -> Pulses:
    """Read the pulses of one file, with the scene's centre at range 0."""
    with reading(path):
        return _pulses(read_variables(Path(path)))


def from_gotcha(variables: Variables) -> ProfileSet:
    """A complex profile for each pulse, with the antenna's azimuth and elevation."""
    angles = {"aspect_deg": "data/th", "elevation_deg": "data/phi"}
    known = {name: np.ravel(variables[key]) for name, key in angles.items() if key in variables}
    return from_pulses(_pulses(variables), **known)


def _pulses(variables: Variables) -> Pulses:
    frequencies_hz = variables["data/freq"].ravel()
    return as_pulses(variables["data/fp"].reshape(len(frequencies_hz), -1).T, frequencies_hz)
