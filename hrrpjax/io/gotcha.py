"""The phase histories of AFRL's Gotcha circular SAR collection, as MATLAB files."""

from pathlib import Path

from scipy.io import loadmat

from hrrpjax.data import reading
from hrrpjax.signal import Band, Pulses


def read_gotcha(path: Path | str) -> Pulses:
    """Read the pulses of one file, with the scene's centre at range 0."""
    with Path(path).open("rb") as file, reading(path):
        data = loadmat(file, simplify_cells=True)["data"]
        frequencies_hz = data["freq"].astype(float)
        samples = len(frequencies_hz)
        step_hz = float(frequencies_hz[-1] - frequencies_hz[0]) / (samples - 1)
        band = Band(float(frequencies_hz[samples // 2]), step_hz * samples, samples)
        return Pulses(data["fp"].reshape(samples, -1).T, band)
