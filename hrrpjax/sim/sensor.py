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
        snr_db: if given, white noise this far under each burst's mean power takes the place of
            the noise and the clutter above.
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
    snr_db: float | None = None

    @property
    def range_spacing_m(self) -> float:
        """The size of a profile's cell."""
        return self.band.range_spacing_m(self.cells)

    @property
    def window_m(self) -> float:
        """The length of the range window."""
        return self.cells * self.range_spacing_m

    @property
    def turns_deg(self) -> np.ndarray:
        """Each pulse's aspect `(pulses,)`, from the middle of the aperture."""
        return ((np.arange(self.pulses) + 0.5) / self.pulses - 0.5) * self.aperture_deg


# MSTAR's target view: peaks clipped by the image format, and the ground masked away.
MSTAR_TARGET_SENSOR = Sensor(limit_dbsm=4.5, threshold_dbsm=-10.0)


def check_window(targets: Mapping[str, Target], sensor: Sensor, spare_cells: int = 0) -> None:
    """Refuse a target that would wrap around the range window, less `spare_cells`."""
    window_m = (sensor.cells - spare_cells) * sensor.range_spacing_m
    for name, target in targets.items():
        if (reach_m := np.linalg.norm(target.position_m, axis=-1).max()) > window_m / 2:
            raise ValueError(
                f"{name} reaches {reach_m:.1f} m from its origin, outside the range window of "
                f"{window_m:.1f} m: give the band more samples, or more `cells`"
            )


def dwell(
    target: Target, aspect_deg: ArrayLike, depression_deg: ArrayLike, sensor: Sensor = Sensor()
) -> jax.Array:
    """The clean echoes `(pulses, samples)` of one profile, spread over the sensor's aperture."""
    return jax.vmap(echo, (None, None, 0, None, None))(
        target,
        sensor.band.frequencies_hz,
        jnp.add(aspect_deg, sensor.turns_deg),
        depression_deg,
        sensor.ground_reflection,
    )


@jax.jit
def noise_for_snr(spectra: jax.Array, snr_db: ArrayLike) -> jax.Array:
    """The noise deviation `(...)` that lies `snr_db` under each burst's mean power."""
    return jnp.sqrt(jnp.square(jnp.abs(spectra)).mean((-2, -1))) * 10 ** (-jnp.asarray(snr_db) / 20)


@jax.jit
def add_noise(key: jax.Array, spectra: jax.Array, snr_db: ArrayLike) -> jax.Array:
    """Add white complex noise to bursts `(..., pulses, samples)`, each at `snr_db` per sample."""
    noise = jax.random.normal(key, spectra.shape, spectra.dtype)
    return spectra + noise_for_snr(spectra, snr_db)[..., None, None] * noise


def receive(key: jax.Array, spectra: jax.Array, sensor: Sensor = Sensor()) -> jax.Array:
    """Add clutter and noise to a burst of echoes `(pulses, samples)`, and leave it unwindowed.

    The clutter's texture holds for the burst. Its speckle and the noise are new in each pulse.
    """
    if sensor.snr_db is not None:
        return add_noise(key, spectra, sensor.snr_db)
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
    return detect(key, dwell(target, aspect_deg, depression_deg, sensor), sensor)


def detect(key: jax.Array, spectra: jax.Array, sensor: Sensor = Sensor()) -> jax.Array:
    """The profile of `observe`, from any clean echoes `(pulses, samples)`."""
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
