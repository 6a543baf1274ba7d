"""Signal processing of range profiles: spectra, windows, alignment, spans and corruptions."""

from hrrpjax.signal.augmentation import Augmentation, augment
from hrrpjax.signal.corruptions import add_pulses, occlude, pulse_noise, random_gain, random_shift
from hrrpjax.signal.geometry import (
    Span,
    align_centroid,
    align_circular,
    aspect_distance_deg,
    resample,
    target_span,
    unit_length,
)
from hrrpjax.signal.phase import phasor, ramp, sine
from hrrpjax.signal.sar import Chip, Pulses, chip_to_pulses, subaperture_profiles
from hrrpjax.signal.spectrum import (
    SPEED_OF_LIGHT_M_S,
    Band,
    taylor_window,
    to_profile,
    to_spectrum,
)
from hrrpjax.signal.views import VIEWS, chip_profile, target_mask

__all__ = [
    "SPEED_OF_LIGHT_M_S",
    "VIEWS",
    "Augmentation",
    "Band",
    "Chip",
    "Pulses",
    "Span",
    "add_pulses",
    "align_centroid",
    "align_circular",
    "aspect_distance_deg",
    "augment",
    "chip_profile",
    "chip_to_pulses",
    "occlude",
    "phasor",
    "pulse_noise",
    "ramp",
    "random_gain",
    "random_shift",
    "resample",
    "sine",
    "subaperture_profiles",
    "target_mask",
    "target_span",
    "taylor_window",
    "to_profile",
    "to_spectrum",
    "unit_length",
]
