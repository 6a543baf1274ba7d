"""Coherent bursts of pulses, as scatterer matching takes them, and their faults."""

from collections.abc import Mapping

import jax
import jax.numpy as jnp
import numpy as np
from jax.typing import ArrayLike

from hrrpjax.data import ProfileSet, concatenate, map_batched
from hrrpjax.devices import on_cores
from hrrpjax.signal import Band
from hrrpjax.sim.physics import ROUGH_GROUND, echo
from hrrpjax.sim.recording import record
from hrrpjax.sim.scatterers import Target, pad_alike
from hrrpjax.sim.sensor import Sensor, noise_for_snr

WIDE_BAND = Band(10e9, 1e9, 128)
BURST_SENSOR = Sensor(WIDE_BAND, 128, None, pulses=10, aperture_deg=1.0, snr_db=20.0)


@jax.jit(static_argnames=("pulses", "band"))
def bursts(
    target: Target,
    aspect_deg: ArrayLike,
    span_deg: ArrayLike,
    pulses: int = 10,
    band: Band = WIDE_BAND,
    depression_deg: ArrayLike = 15.0,
    ground_reflection: ArrayLike = ROUGH_GROUND,
) -> jax.Array:
    """Noise-free samples `(..., pulses, samples)`, a burst for each aspect `(...)`.

    In each, the target turns evenly through `span_deg`, of which `aspect_deg` is the middle.

    >>> from hrrpjax.sim import point
    >>> bursts(point([1, 0, 0]), jnp.array([0.0, 90.0]), 1.0).shape
    (2, 10, 128)
    """
    turns = (np.arange(pulses) + 0.5) / pulses - 0.5
    aspects_deg = jnp.asarray(aspect_deg)[..., None] + jnp.asarray(span_deg)[..., None] * turns
    spectra = map_batched(
        lambda aspect: echo(target, band.frequencies_hz, aspect, depression_deg, ground_reflection),
        aspects_deg.ravel(),
    )
    return jnp.reshape(spectra, (*aspects_deg.shape, band.samples))


def simulate_bursts(
    key: jax.Array,
    targets: Mapping[str, Target],
    aspects_deg: ArrayLike,
    pulses: int = 10,
    snr_db: float = 20.0,
) -> ProfileSet:
    """Complex profiles in `WIDE_BAND`: for each target and aspect, a burst over 1° of turn."""
    aspects = np.atleast_1d(np.asarray(aspects_deg, np.float32))
    sensor = BURST_SENSOR._replace(pulses=pulses, snr_db=snr_db)
    echoes = on_cores(lambda x: bursts(x, aspects, 1.0, pulses), [*pad_alike(targets).values()])
    looks = zip(jax.random.split(key, len(targets)), echoes, targets, strict=True)
    parts = [record(*look, aspects, sensor, is_coherent=True) for look in looks]
    return concatenate(parts).with_classes(list(targets))


@jax.jit
def hide(target: Target, bearing_deg: ArrayLike, share: ArrayLike) -> Target:
    """Silence the `share` of the centres that lie farthest toward `bearing_deg`, as cover would."""
    bearing = jnp.radians(bearing_deg)
    reach_m = target.position_m[:, 0] * jnp.cos(bearing) + target.position_m[:, 1] * jnp.sin(
        bearing
    )
    is_real = target.amplitude != 0
    ahead = (is_real & (reach_m > reach_m[:, None])).sum(1)
    return target._replace(amplitude=target.amplitude * (ahead >= share * is_real.sum()))


@jax.jit(static_argnames="is_steady")
def add_spikes(
    key: jax.Array, bursts: jax.Array, share: ArrayLike, snr_db: ArrayLike, is_steady: bool = False
) -> jax.Array:
    """Add Gaussian interference to a random `share` of `(..., pulses, cells or frequencies)`.

    Its mean energy is `snr_db` under each burst's. If it `is_steady`, it hits every pulse alike.
    """
    hit_key, height_key = jax.random.split(key)
    hits = jax.random.uniform(hit_key, (bursts[..., :1, :] if is_steady else bursts).shape) < share
    spikes = hits * jax.random.normal(height_key, bursts.shape, bursts.dtype) / jnp.sqrt(share)
    return bursts + noise_for_snr(bursts, snr_db)[..., None, None] * spikes
