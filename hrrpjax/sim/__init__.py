"""A radar simulator: scattering centres, vehicles made of them, and a sensor."""

from hrrpjax.sim.coherent import WIDE_BAND, add_noise, bursts, hide, noise_for_snr
from hrrpjax.sim.domains import (
    FIELD_SENSOR,
    FIELD_VARIATION,
    Variation,
    perturb,
    simulate,
    simulate_field,
)
from hrrpjax.sim.physics import echo, line_of_sight, visibility
from hrrpjax.sim.scatterers import (
    Target,
    corner,
    cylinder,
    dihedral,
    dome,
    join,
    pad,
    pad_alike,
    plate,
    point,
    solid,
)
from hrrpjax.sim.sensor import MSTAR_TARGET_SENSOR, Sensor, observe, receive
from hrrpjax.sim.vehicles import MSTAR_CLASSES, SAMPLE_CLASSES, vehicle

__all__ = [
    "FIELD_SENSOR",
    "FIELD_VARIATION",
    "MSTAR_CLASSES",
    "MSTAR_TARGET_SENSOR",
    "SAMPLE_CLASSES",
    "WIDE_BAND",
    "Sensor",
    "Target",
    "Variation",
    "add_noise",
    "bursts",
    "corner",
    "cylinder",
    "dihedral",
    "dome",
    "echo",
    "hide",
    "join",
    "line_of_sight",
    "noise_for_snr",
    "observe",
    "pad",
    "pad_alike",
    "perturb",
    "plate",
    "point",
    "receive",
    "simulate",
    "simulate_field",
    "solid",
    "vehicle",
    "visibility",
]
