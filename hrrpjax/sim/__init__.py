"""A radar simulator: scattering centres, rays on meshes, vehicles, ships, aircraft and sensors."""

from hrrpjax.sim.airframes import AIRCRAFT, aircraft
from hrrpjax.sim.centres import Reduction, to_centres
from hrrpjax.sim.coastal import CoastalRadar, observe_ship, simulate_ship_field, simulate_ships
from hrrpjax.sim.coherent import WIDE_BAND, add_spikes, bursts, hide, simulate_bursts
from hrrpjax.sim.domains import (
    FIELD_SENSOR,
    FIELD_VARIATION,
    Variation,
    perturb,
    simulate,
    simulate_field,
)
from hrrpjax.sim.ground import GROUNDS, Ground
from hrrpjax.sim.likeness import sensor_like
from hrrpjax.sim.mesh import Mesh, join_meshes, load_mesh, mesh_parts, save_mesh
from hrrpjax.sim.physics import echo, line_of_sight, visibility
from hrrpjax.sim.pictures import EchoMap, locate_echoes
from hrrpjax.sim.recording import MESH_SENSOR, record, simulate_meshes, simulate_sweeps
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
from hrrpjax.sim.sensor import (
    MSTAR_TARGET_SENSOR,
    Sensor,
    add_noise,
    noise_for_snr,
    observe,
    receive,
)
from hrrpjax.sim.ships import SHIP_KINDS, Ship, fleet, ship
from hrrpjax.sim.tracing import trace
from hrrpjax.sim.vehicles import MSTAR_CLASSES, SAMPLE_CLASSES, vehicle

__all__ = [
    "AIRCRAFT",
    "FIELD_SENSOR",
    "FIELD_VARIATION",
    "GROUNDS",
    "MESH_SENSOR",
    "MSTAR_CLASSES",
    "MSTAR_TARGET_SENSOR",
    "SAMPLE_CLASSES",
    "SHIP_KINDS",
    "WIDE_BAND",
    "CoastalRadar",
    "EchoMap",
    "Ground",
    "Mesh",
    "Reduction",
    "Sensor",
    "Ship",
    "Target",
    "Variation",
    "add_noise",
    "add_spikes",
    "aircraft",
    "bursts",
    "corner",
    "cylinder",
    "dihedral",
    "dome",
    "echo",
    "fleet",
    "hide",
    "join",
    "join_meshes",
    "line_of_sight",
    "load_mesh",
    "locate_echoes",
    "mesh_parts",
    "noise_for_snr",
    "observe",
    "observe_ship",
    "pad",
    "pad_alike",
    "perturb",
    "plate",
    "point",
    "receive",
    "record",
    "save_mesh",
    "sensor_like",
    "ship",
    "simulate",
    "simulate_bursts",
    "simulate_field",
    "simulate_meshes",
    "simulate_ship_field",
    "simulate_ships",
    "simulate_sweeps",
    "solid",
    "to_centres",
    "trace",
    "vehicle",
    "visibility",
]
