"""Signal processing of range profiles: spectra, windows, alignment, spans and corruptions."""

from hrrpjax.signal.corruptions import add_pulses, occlude, random_gain, random_shift
from hrrpjax.signal.geometry import (
    Span,
    align_centroid,
    aspect_distance_deg,
    target_span,
    unit_length,
)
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
    "Span",
    "add_pulses",
    "align_centroid",
    "aspect_distance_deg",
    "occlude",
    "random_gain",
    "random_shift",
    "target_span",
    "taylor_window",
    "to_profile",
    "to_spectrum",
    "unit_length",
]
