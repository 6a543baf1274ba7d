"""A radar simulator: scattering centres, vehicles and ships made of them, and sensors."""

from hrrpjax.sim.coastal import CoastalRadar, observe_ship, simulate_ship_field, simulate_ships
from hrrpjax.sim.coherent import WIDE_BAND, add_noise, bursts, hide, noise_for_snr, simulate_bursts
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
from hrrpjax.sim.ships import SHIP_KINDS, Ship, fleet, ship
from hrrpjax.sim.vehicles import MSTAR_CLASSES, SAMPLE_CLASSES, vehicle

__all__ = [
    "FIELD_SENSOR",
    "FIELD_VARIATION",
    "MSTAR_CLASSES",
    "MSTAR_TARGET_SENSOR",
    "SAMPLE_CLASSES",
    "SHIP_KINDS",
    "WIDE_BAND",
    "CoastalRadar",
    "Sensor",
    "Ship",
    "Target",
    "Variation",
    "add_noise",
    "bursts",
    "corner",
    "cylinder",
    "dihedral",
    "dome",
    "echo",
    "fleet",
    "hide",
    "join",
    "line_of_sight",
    "noise_for_snr",
    "observe",
    "observe_ship",
    "pad",
    "pad_alike",
    "perturb",
    "plate",
    "point",
    "receive",
    "ship",
    "simulate",
    "simulate_bursts",
    "simulate_field",
    "simulate_ship_field",
    "simulate_ships",
    "solid",
    "vehicle",
    "visibility",
]
