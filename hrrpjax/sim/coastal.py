"""Ships as a coastal radar shows them: sea clutter, a logarithmic receiver, and a range gate."""

from collections.abc import Mapping
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from numpy.typing import ArrayLike

from hrrpjax.data import ProfileSet, map_batched
from hrrpjax.devices import on_cores
from hrrpjax.metrics import snr_db
from hrrpjax.signal import Band, target_span, taylor_window, to_profile
from hrrpjax.sim.domains import Variation, perturb
from hrrpjax.sim.scatterers import Target, pad_alike
from hrrpjax.sim.sensor import Sensor, check_window, dwell, receive
from hrrpjax.sim.ships import Ship

_SEARCH_DB = 40.0  # how far the sea may lie from the knee
# Only the difference of the two levels counts: their sum is set for each profile by its SNR.
_SEA = Sensor(
    band=Band(9.4e9, 50e6, 200),
    cells=200,
    sidelobe_db=60.0,
    noise_dbsm=0.0,
    clutter_dbsm=0.0,
    clutter_shape=2.0,
    ground_reflection=-0.6,
    pulses=2,
    aperture_deg=0.2,
)


class CoastalRadar(NamedTuple):
    """An X-band radar on a cliff, with 200 cells of 3 m. It is a static argument under `jit`.

    A cell of power `P` is shown as `levels_per_db * 10 log10(1 + P / knee)`, up to `ceiling`. The
    defaults give the scale and the gate of the generation paper's released profiles.

    Attributes:
        sensor: the band, the window, the pulses of one profile, and the sea.
        depression_deg: the least and the greatest. Each profile has its own.
        snr_db: the least, the mean and the greatest, of the shown profile as `metrics.snr_db`
            takes it. Above the least it is exponential.
        knee_dbsm: where the receiver turns from linear to logarithmic.
        levels_per_db: its slope above the knee.
        ceiling: where it saturates.
        gate_cell: where the ship's near end is put.
    """

    sensor: Sensor = _SEA
    depression_deg: tuple[float, float] = (0.3, 1.5)
    snr_db: tuple[float, float, float] = (10.0, 13.0, 30.0)
    knee_dbsm: float = -15.0
    levels_per_db: float = 2.0
    ceiling: float = 145.0
    gate_cell: int = 7


SHIP_FIELD_VARIATION = Variation(stretch=0.03, position_m=1.0, amplitude_db=4.0)
FIELD_RADAR = CoastalRadar(
    _SEA._replace(
        band=Band(9.3e9, 42.5e6, 170), sidelobe_db=40.0, clutter_shape=0.7, ground_reflection=-0.4
    ),
    depression_deg=(0.5, 2.5),
    knee_dbsm=-10.0,
)


def observe_ship(
    key: jax.Array, target: Target, aspect_deg: jax.Array, radar: CoastalRadar = CoastalRadar()
) -> jax.Array:
    """One profile `(cells,)`, at a random depression and in a random sea."""
    depression_key, snr_key, sea_key = jax.random.split(key, 3)
    sensor, (least, mean, greatest) = radar.sensor, radar.snr_db
    depression_deg = jax.random.uniform(depression_key, (), float, *radar.depression_deg)
    wanted_db = jnp.minimum(least + (mean - least) * jax.random.exponential(snr_key), greatest)

    spectra = dwell(target, aspect_deg, depression_deg, sensor)
    window = taylor_window(sensor.band.samples, sensor.sidelobe_db)
    echoes, sea = (
        to_profile(x * window, sensor.cells)
        for x in (spectra, receive(sea_key, jnp.zeros_like(spectra), sensor))
    )

    def show(pulses: jax.Array) -> jax.Array:
        power = (pulses.real**2 + pulses.imag**2).mean(0) / 10 ** (radar.knee_dbsm / 10)
        return jnp.minimum(radar.levels_per_db * 10 * jnp.log10(1 + power), radar.ceiling)

    shift = radar.gate_cell - target_span(show(echoes)).first
    echoes = jnp.roll(echoes, shift, -1)

    def raise_sea(turn: jax.Array, gain_db: jax.Array) -> jax.Array:
        """A step of a bisection for the highest sea that leaves the wanted SNR."""
        higher_db = gain_db + _SEARCH_DB / 2**turn
        is_calm = snr_db(show(echoes + 10 ** (higher_db / 20) * sea)) >= wanted_db
        return jnp.where(is_calm, higher_db, gain_db)

    gain_db = jax.lax.fori_loop(0, 9, raise_sea, jnp.float32(radar.knee_dbsm - _SEARCH_DB))
    return show(echoes + 10 ** (gain_db / 20) * sea)


def simulate_ships(
    key: jax.Array,
    ships: Mapping[str, Ship],
    aspects_deg: ArrayLike,
    radar: CoastalRadar = CoastalRadar(),
) -> ProfileSet:
    """Profiles at aspects `(rows,)`, or `(ships, rows)`, each labelled by its ship.

    Raises:
        ValueError: a ship is too long for the range window, and would wrap around.
    """
    aspects = np.atleast_1d(np.asarray(aspects_deg, np.float32))
    if not ships or not aspects.size:
        raise ValueError("give at least one ship and one aspect")
    aspects = np.broadcast_to(aspects, (len(ships), rows := aspects.shape[-1]))
    targets = {name: ship.target for name, ship in ships.items()}
    check_window(targets, radar.sensor, spare_cells=radar.gate_cell)
    looks = zip(
        jax.random.split(key, len(ships)), pad_alike(targets).values(), aspects, strict=True
    )
    return ProfileSet(
        np.concatenate(on_cores(lambda look: _sweep(*look, radar), [*looks])),
        labels=np.repeat(np.arange(len(ships)), rows),
        class_names=tuple(ships),
        aspect_deg=aspects.ravel(),
        range_spacing_m=radar.sensor.range_spacing_m,
        length_m=np.repeat([float(ship.length_m) for ship in ships.values()], rows),
        width_m=np.repeat([float(ship.width_m) for ship in ships.values()], rows),
    )


def simulate_ship_field(
    key: jax.Array, ships: Mapping[str, Ship], aspects_deg: ArrayLike
) -> ProfileSet:
    """A stand-in for measured ships, itself simulated.

    Each ship is built once, well off its model, and seen by a coarser radar over a spikier sea.
    """
    radar_key, *keys = jax.random.split(key, len(ships) + 1)
    models = pad_alike({name: ship.target for name, ship in ships.items()})
    built = {
        name: ships[name]._replace(target=perturb(ship_key, model, SHIP_FIELD_VARIATION))
        for ship_key, (name, model) in zip(keys, models.items(), strict=True)
    }
    return simulate_ships(radar_key, built, aspects_deg, FIELD_RADAR)


@jax.jit(static_argnames="radar")
def _sweep(
    key: jax.Array, target: Target, aspects_deg: jax.Array, radar: CoastalRadar
) -> jax.Array:
    def look(row: tuple[jax.Array, jax.Array]) -> jax.Array:
        return observe_ship(row[0], target, row[1], radar)

    rows = jax.random.split(key, len(aspects_deg)), aspects_deg
    return jnp.asarray(map_batched(look, rows, 2048))
