"""From samples at stepped frequencies to a set of profiles."""

from typing import Any

import numpy as np

from hrrpjax.data import ProfileSet
from hrrpjax.io.table import is_ramp
from hrrpjax.signal import Band, Pulses, to_profile


def as_pulses(spectra: np.ndarray, frequencies_hz: np.ndarray) -> Pulses:
    """Samples `(pulses, samples)` at frequencies that must rise in even steps."""
    frequencies_hz, samples = frequencies_hz.astype(float), len(frequencies_hz)
    if not is_ramp(frequencies_hz):
        raise ValueError(f"a profile needs evenly stepped frequencies, and its {samples} are not")
    step_hz = float(frequencies_hz[-1] - frequencies_hz[0]) / (samples - 1)
    return Pulses(spectra, Band(float(frequencies_hz[samples // 2]), step_hz * samples, samples))


def from_pulses(pulses: Pulses, **facts: Any) -> ProfileSet:
    """Complex, unwindowed profiles with a cell for each frequency, and range 0 in the middle."""
    profiles = np.asarray(to_profile(pulses.spectra))
    return ProfileSet(profiles, range_spacing_m=pulses.band.resolution_m, **facts)
