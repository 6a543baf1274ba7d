"""From a target's echo to the profile that a radar reports: clutter, noise, window, detection."""

from collections.abc import Mapping
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.typing import ArrayLike

from hrrpjax.signal import Band, align_centroid, taylor_window, to_profile, to_spectrum
from hrrpjax.sim.physics import ROUGH_GROUND, echo
from hrrpjax.sim.scatterers import Target


class Sensor(NamedTuple):
    """A stepped-frequency radar. The defaults have MSTAR's band, window and cell size.

    It is a static argument under `jit`. Levels are in dB relative to 1 m² in one resolution cell.

    Attributes:
        band: the frequencies of each pulse.
        cells: the length of a profile.
        sidelobe_db: the Taylor window's sidelobe level, or `None` for no window.
        noise_dbsm: the mean power of the receiver's noise.
        clutter_dbsm: the mean power of the ground's return.
        clutter_shape: the shape of its K distribution. Smaller is spikier.
        ground_reflection: the ground's reflection coefficient.
        pulses: how many pulses one profile averages, in power.
        aperture_deg: the turn of aspect over those pulses.
        limit_dbsm: where the receiver saturates, if it does.
        threshold_dbsm: if given, cells farther than one cell from a detection at this level are
            set to zero. Detection looks at the mean power of three cells.
    """

    band: Band = Band(9.6e9, 591e6, 102)
    cells: int = 128
    sidelobe_db: float | None = 35.0
    noise_dbsm: float = -25.0
    clutter_dbsm: float = -18.0
    clutter_shape: float = 4.0
    ground_reflection: float = ROUGH_GROUND
    pulses: int = 12
    aperture_deg: float = 3.5
    limit_dbsm: float | None = None
    threshold_dbsm: float | None = None

    @property
    def range_spacing_m(self) -> float:
        """The size of a profile's cell."""
        return self.band.range_spacing_m(self.cells)


# MSTAR's target view: peaks clipped by the image format, and the ground masked away.
MSTAR_TARGET_SENSOR = Sensor(limit_dbsm=3.0, threshold_dbsm=-11.0)


def check_window(targets: Mapping[str, Target], sensor: Sensor, spare_cells: int = 0) -> None:
    """Refuse a target that would wrap around the range window, less `spare_cells`."""
    window_m = (sensor.cells - spare_cells) * sensor.range_spacing_m
    for name, target in targets.items():
        if (reach_m := np.linalg.norm(target.position_m, axis=-1).max()) > window_m / 2:
            raise ValueError(
                f"{name} reaches {reach_m:.1f} m from its origin, outside the range window of "
                f"{window_m:.1f} m: give the band more samples"
            )


def dwell(
    target: Target, aspect_deg: ArrayLike, depression_deg: ArrayLike, sensor: Sensor = Sensor()
) -> jax.Array:
    """The clean echoes `(pulses, samples)` of one profile, spread over the sensor's aperture."""
    offsets_deg = ((np.arange(sensor.pulses) + 0.5) / sensor.pulses - 0.5) * sensor.aperture_deg
    return jax.vmap(echo, (None, None, 0, None, None))(
        target,
        sensor.band.frequencies_hz,
        jnp.add(aspect_deg, offsets_deg),
        depression_deg,
        sensor.ground_reflection,
    )


def receive(key: jax.Array, spectra: jax.Array, sensor: Sensor = Sensor()) -> jax.Array:
    """Add clutter and noise to a burst of echoes `(pulses, samples)`, and leave it unwindowed.

    The clutter's texture holds for the burst. Its speckle and the noise are new in each pulse.
    """
    texture_key, speckle_key, noise_key = jax.random.split(key, 3)
    samples = spectra.shape[-1]
    texture = jax.random.gamma(texture_key, sensor.clutter_shape, (samples,)) / sensor.clutter_shape
    speckle = jax.random.normal(speckle_key, spectra.shape, spectra.dtype)
    noise = jax.random.normal(noise_key, spectra.shape, spectra.dtype)
    clutter = _amplitude(sensor.clutter_dbsm) * jnp.sqrt(texture) * speckle
    return spectra + to_spectrum(clutter + _amplitude(sensor.noise_dbsm) * noise)


def observe(
    key: jax.Array,
    target: Target,
    aspect_deg: ArrayLike,
    depression_deg: ArrayLike,
    sensor: Sensor = Sensor(),
) -> jax.Array:
    """One magnitude profile `(cells,)`, with its centroid of power in the middle of the window.

    It is the RMS of the sensor's pulses around `aspect_deg`, as is a profile made from a SAR chip.
    """
    spectra = dwell(target, aspect_deg, depression_deg, sensor)
    window = taylor_window(sensor.band.samples, sensor.sidelobe_db)
    magnitudes = jnp.abs(to_profile(receive(key, spectra, sensor) * window, sensor.cells))
    if sensor.limit_dbsm is not None:
        limit = _amplitude(sensor.limit_dbsm)
        magnitudes = limit * jnp.tanh(magnitudes / limit)
    profile = jnp.sqrt(jnp.square(magnitudes).mean(0))
    if sensor.threshold_dbsm is not None:
        box = jnp.ones(3) / 3
        detected = jnp.convolve(profile**2, box, "same") > _amplitude(sensor.threshold_dbsm) ** 2
        profile = jnp.where(jnp.convolve(detected, box, "same") > 0, profile, 0)
    return align_centroid(profile)


def _amplitude(level_db: float) -> float:
    return float(10 ** (level_db / 20))
