"""Labelled sets of simulated profiles: the simulator's own domain, and a "field" beside it."""

from collections.abc import Mapping
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from numpy.typing import ArrayLike

from hrrpjax.data import ProfileSet, map_batched
from hrrpjax.devices import on_cores
from hrrpjax.signal import Band
from hrrpjax.sim.scatterers import Target, pad_alike
from hrrpjax.sim.sensor import Sensor, check_window, observe


class Variation(NamedTuple):
    """How one vehicle differs from its model, as standard deviations.

    Attributes:
        stretch: the relative error of each overall dimension.
        position_m: the error of each centre's place, along each axis.
        amplitude_db: the error of each centre's strength.
    """

    stretch: float = 0.01
    position_m: float = 0.05
    amplitude_db: float = 2.0


FIELD_VARIATION = Variation(stretch=0.02, position_m=0.06, amplitude_db=3.0)
FIELD_SENSOR = Sensor(
    band=Band(9.3e9, 521.5e6, 90),
    sidelobe_db=25.0,
    noise_dbsm=-20.0,
    clutter_dbsm=-14.0,
    clutter_shape=2.0,
    ground_reflection=-0.45,
    pulses=8,
    aperture_deg=3.0,
)


@jax.jit
def perturb(key: jax.Array, target: Target, variation: Variation = Variation()) -> Target:
    """A random relative of `target`, with its sizes, centres and strengths slightly off."""
    stretch_key, position_key, amplitude_key = jax.random.split(key, 3)
    scale = 1 + variation.stretch * jax.random.normal(stretch_key, (3,))
    errors_m = variation.position_m * jax.random.normal(position_key, target.position_m.shape)
    errors_db = variation.amplitude_db * jax.random.normal(amplitude_key, target.amplitude.shape)
    return target._replace(
        position_m=target.position_m * scale + errors_m,
        amplitude=target.amplitude * 10 ** (errors_db / 20),
        edges_m=target.edges_m * scale,
        boxes_m=target.boxes_m * scale,
    )


def simulate(
    key: jax.Array,
    targets: Mapping[str, Target],
    aspects_deg: ArrayLike,
    depression_deg: float = 17.0,
    sensor: Sensor = Sensor(),
    variation: Variation = Variation(),
) -> ProfileSet:
    """One profile per target and aspect, each of a fresh variation of that target.

    Raises:
        ValueError: a target is too long for the sensor's range window, and would wrap around.

    >>> from hrrpjax.sim import vehicle
    >>> simulate(jax.random.key(0), {"T72": vehicle("T72")}, [0, 45, 90]).profiles.shape
    (3, 128)
    """
    aspects = np.atleast_1d(np.asarray(aspects_deg, np.float32))
    if not targets or not aspects.size:
        raise ValueError("give at least one target and one aspect")
    check_window(targets, sensor)
    looks = zip(jax.random.split(key, len(targets)), pad_alike(targets).values(), strict=True)
    profiles = on_cores(lambda x: _sweep(*x, aspects, depression_deg, variation, sensor), [*looks])
    return ProfileSet(
        np.concatenate(profiles),
        labels=np.repeat(np.arange(len(targets)), len(aspects)),
        class_names=tuple(targets),
        aspect_deg=np.tile(aspects, len(targets)),
        range_spacing_m=sensor.range_spacing_m,
    )


def simulate_field(
    key: jax.Array,
    targets: Mapping[str, Target],
    aspects_deg: ArrayLike,
    depression_deg: float = 15.0,
) -> ProfileSet:
    """A stand-in for measurements, itself simulated.

    Each target is built once, well off its model, and seen by another radar on rougher ground.
    """
    sensor_key, *keys = jax.random.split(key, len(targets) + 1)
    built = {
        name: perturb(class_key, target, FIELD_VARIATION)
        for class_key, (name, target) in zip(keys, pad_alike(targets).items(), strict=True)
    }
    return simulate(
        sensor_key, built, aspects_deg, depression_deg, FIELD_SENSOR, Variation(0, 0, 0)
    )


@jax.jit(static_argnames="sensor")
def _sweep(
    key: jax.Array,
    target: Target,
    aspects_deg: jax.Array,
    depression_deg: float,
    variation: Variation,
    sensor: Sensor,
) -> jax.Array:
    def look(row: tuple[jax.Array, jax.Array]) -> jax.Array:
        keys, aspect_deg = row
        return observe(
            keys[0], perturb(keys[1], target, variation), aspect_deg, depression_deg, sensor
        )

    return jnp.asarray(
        map_batched(look, (jax.random.split(key, (len(aspects_deg), 2)), aspects_deg), 32)
    )
