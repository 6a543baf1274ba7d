"""Signal processing of range profiles: spectra, windows, alignment, spans and corruptions."""

from hrrpjax.signal.alignment import (
    above_floor,
    align,
    align_centroid,
    align_circular,
    centring_shift,
    interpolate,
    target_centre,
)
from hrrpjax.signal.augmentation import (
    Augmentation,
    add_pulses,
    augment,
    occlude,
    pulse_noise,
    random_gain,
    random_shift,
)
from hrrpjax.signal.chirp import Chirp, chirp_echo, dechirp, deskew, matched_filter
from hrrpjax.signal.geometry import (
    Span,
    aspect_distance_deg,
    resample,
    target_span,
    unit_length,
)
from hrrpjax.signal.phase import phasor, ramp, sine
from hrrpjax.signal.sar import (
    VIEWS,
    Chip,
    Pulses,
    chip_profile,
    chip_to_pulses,
    subaperture_profiles,
    target_mask,
)
from hrrpjax.signal.spectrum import (
    SPEED_OF_LIGHT_M_S,
    Band,
    named_window,
    taylor_window,
    to_profile,
    to_spectrum,
)

__all__ = [
    "SPEED_OF_LIGHT_M_S",
    "VIEWS",
    "Augmentation",
    "Band",
    "Chip",
    "Chirp",
    "Pulses",
    "Span",
    "above_floor",
    "add_pulses",
    "align",
    "align_centroid",
    "align_circular",
    "aspect_distance_deg",
    "augment",
    "centring_shift",
    "chip_profile",
    "chip_to_pulses",
    "chirp_echo",
    "dechirp",
    "deskew",
    "interpolate",
    "matched_filter",
    "named_window",
    "occlude",
    "phasor",
    "pulse_noise",
    "ramp",
    "random_gain",
    "random_shift",
    "resample",
    "sine",
    "subaperture_profiles",
    "target_centre",
    "target_mask",
    "target_span",
    "taylor_window",
    "to_profile",
    "to_spectrum",
    "unit_length",
]
