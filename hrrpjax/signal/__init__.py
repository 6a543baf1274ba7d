"""Signal processing of range profiles: spectra, windows, alignment, spans and corruptions."""

from hrrpjax.signal.corruptions import add_pulses, occlude, random_gain, random_shift
from hrrpjax.signal.geometry import (
    Span,
    align_centroid,
    aspect_distance_deg,
    target_span,
    unit_length,
)
from hrrpjax.signal.phase import phasor, ramp, sine
from hrrpjax.signal.sar import Chip, Pulses, chip_to_pulses
from hrrpjax.signal.spectrum import (
    SPEED_OF_LIGHT_M_S,
    Band,
    taylor_window,
    to_profile,
    to_spectrum,
)

__all__ = [
    "SPEED_OF_LIGHT_M_S",
    "Band",
    "Chip",
    "Pulses",
    "Span",
    "add_pulses",
    "align_centroid",
    "aspect_distance_deg",
    "chip_to_pulses",
    "occlude",
    "phasor",
    "ramp",
    "random_gain",
    "random_shift",
    "sine",
    "target_span",
    "taylor_window",
    "to_profile",
    "to_spectrum",
    "unit_length",
]
