"""A sensor like the one that recorded some profiles, as far as they show it."""

import numpy as np

from hrrpjax.data import ProfileSet
from hrrpjax.devices import in_batches
from hrrpjax.signal import SPEED_OF_LIGHT_M_S, Band, align_circular, taylor_window
from hrrpjax.sim.sensor import Sensor

_MOST_ROWS = 2048
_SNR_DB = (-10.0, 50.0)
# Pairs of a sidelobe level and cells to a resolution, from the sharpest to the smoothest.
_CANDIDATES = ((None, 1.0), *((35.0, x) for x in (1.0, 1.25, 1.5, 2.0, 3.0, 4.0, 6.0, 8.0)))


def sensor_like(data: ProfileSet, centre_hz: float = 10e9) -> Sensor:
    """A sensor with the cells and spacing of `data`, and estimates of the rest.

    The window and the bandwidth are those under which speckle is as smooth from cell to cell as
    the rows are. The quarter of the window farthest from the target gives the SNR, and by how
    little it fluctuates, how many pulses a profile averages.

    Raises:
        ValueError: the set does not state its range spacing, or has under eight cells.
    """
    if data.range_spacing_m is None:
        raise ValueError("it does not state its range spacing: give `range_spacing_m`")
    rows = data.take(np.arange(0, len(data), -(-len(data) // _MOST_ROWS))).amplitudes().profiles
    if np.isrealobj(rows) and rows.min() < 0:
        raise ValueError("it has negative values: if they are decibels, give `scale` db")
    rows = np.abs(rows[rows.any(1)])
    if (cells := rows.shape[1]) < 8 or not len(rows):
        raise ValueError("it needs eight or more cells, and a profile that is not all zero")
    rows = in_batches(align_circular, rows / rows.max(1, keepdims=True))
    power = np.square(rows, dtype=float)
    outer = np.roll(power, cells // 8, 1)[:, : cells // 4]
    floor = outer.mean(1) + 1e-12
    snr_db = 10 * np.log10(max(np.median(power.mean(1) / floor) - 1, 1e-12))
    pulses = np.median(np.square(floor) / (outer.var(1, ddof=1) + 1e-25))

    own = _smoothness(rows)
    sidelobe_db, ratio = min(_CANDIDATES, key=lambda x: abs(_smoothness(_speckle(*x)) - own))
    band = band_for(centre_hz, cells, data.range_spacing_m, round(cells / ratio))
    return Sensor(
        band,
        cells,
        sidelobe_db,
        pulses=int(np.clip(np.rint(pulses - 0.3), 1, Sensor().pulses)),
        snr_db=round(float(np.clip(snr_db, *_SNR_DB)), 1),
    )


def band_for(centre_hz: float, cells: int, range_spacing_m: float, samples: int) -> Band:
    """The band of so many samples whose profiles have those cells."""
    step_hz = SPEED_OF_LIGHT_M_S / (2 * cells * range_spacing_m)
    return Band(centre_hz, max(samples, 2) * step_hz, max(samples, 2))


def _smoothness(rows: np.ndarray) -> float:
    """The correlation of the power's second differences, which an outline hardly touches."""
    steps = np.diff(np.square(rows), 2)
    return float((steps[:, 1:] * steps[:, :-1]).sum() / (np.square(steps).sum() + 1e-12))


def _speckle(sidelobe_db: float | None, ratio: float) -> np.ndarray:
    noise = np.random.default_rng(0).normal(size=(64, 2 * 240)).view(complex)
    return np.abs(np.fft.ifft(noise * taylor_window(240, sidelobe_db), round(240 * ratio)))
