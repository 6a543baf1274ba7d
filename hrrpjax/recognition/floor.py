"""Measuring a profile's noise floor and taking it away, so that no method can learn it.

The floor is measured in the cells that no training target reaches. Its power is subtracted, and
only cells whose surroundings exceed a threshold are kept, as in CFAR detection. The threshold is
never under the noisiest training class's, so a cleaner profile looks as the training rows did.
"""

from typing import NamedTuple

import jax
import numpy as np
import scipy

from hrrpjax.devices import in_batches
from hrrpjax.devices.arrays import Array, namespace, portable, relu, rsqrt
from hrrpjax.kernel.frame import blur
from hrrpjax.recognition.noise import with_noise
from hrrpjax.recognition.preprocessing import LIGHT_ROWS
from hrrpjax.signal import align_circular, unit_length

CLEANEST_DB = -36.0

_SURROUNDINGS = 1.5  # cells, or 256ths of a longer window
# In interquartile ranges of the floor's power, over its median. They were chosen on MSTAR's tuning
# sector under added noise, and on simulated aircraft.
_DETECTION, _EMPTY_DETECTION, _SHRINKAGE = 0.7, 2.8, 0.1
_LEVEL_DB = 2.0  # within which the floors of classes count as alike
_CONTRAST = 2.5  # in power, under which the outer cells may be part of the targets
_MOST_ROWS = 4096
_MARGIN = 1.25  # of the targets' reach


class Floor(NamedTuple):
    """What the training rows show of the floor.

    Attributes:
        is_empty: `(cells,)`, the cells in which it is measured, once a target is centred.
        is_removed: false if the targets fill the window, so that those cells hold more than noise.
        threshold: the least of `Cleaned.thresholds` that is applied.
        noise_db: the training rows' usual `Cleaned.noise_db`.
    """

    is_empty: np.ndarray
    is_removed: bool
    threshold: float = 0.0
    noise_db: float = CLEANEST_DB


class Cleaned(NamedTuple):
    """Profiles without their floors.

    Attributes:
        profiles: magnitudes `(rows, cells)`, centred by whole cells.
        noise_db: `(rows,)`, how much the floor fluctuates, relative to the profile's RMS value. For
            single pulses it is about the SNR with its sign turned.
        thresholds: `(rows,)`, the spread of the floor's power, as a share of the target's energy.
    """

    profiles: Array
    noise_db: Array
    thresholds: Array


def fit_floor(profiles: np.ndarray, labels: np.ndarray) -> Floor:
    """Find the empty cells of centred magnitudes `(rows, cells)`, and the level of their floors."""
    cells = profiles.shape[1]
    distances = np.abs(np.arange(cells) - cells // 2)
    rows = profiles[:: -(-len(profiles) // _MOST_ROWS)]
    rows = scipy.ndimage.gaussian_filter1d(rows, max(1, cells / 128), axis=1, mode="wrap")
    rows = rows - np.quantile(rows, 0.25, axis=1, keepdims=True)
    envelope = np.quantile(rows / (rows.max(1, keepdims=True) + 1e-12), 0.9, axis=0)
    low, high = np.quantile(envelope[distances >= 0.375 * cells], [0.25, 0.75])
    is_lit = envelope > low + max(0.12 * (envelope.max() - low), 4 * (high - low))
    is_empty = distances > _MARGIN * distances[is_lit].max(initial=0) + 1
    power = np.square(profiles[:: -(-len(profiles) // _MOST_ROWS)]).mean(0)
    is_removed = bool(
        is_lit.any()
        and is_empty.sum() >= max(6, cells / 8)
        and power[is_lit].mean() > _CONTRAST * power[is_empty].mean()
    )
    floor = Floor(is_empty if is_removed else distances >= 0.375 * cells, is_removed)
    found = in_batches(lambda rows: remove_floor(floor, rows), profiles, LIGHT_ROWS)
    worst = max(np.median(found.thresholds[labels == label]) for label in np.unique(labels))
    return floor._replace(threshold=float(worst), noise_db=float(np.median(found.noise_db)))


def level_floors(
    key: jax.Array, floor: Floor, profiles: np.ndarray, labels: np.ndarray
) -> np.ndarray:
    """Add noise to each class that is cleaner than the noisiest one, until it is as noisy.

    Noise on the target itself cannot be removed, and would give the class away.
    """
    unclipped = floor._replace(noise_db=-np.inf)
    noise_db = in_batches(lambda rows: remove_floor(unclipped, rows).noise_db, profiles, LIGHT_ROWS)
    levels_db = np.array([np.median(noise_db[labels == x]) for x in range(labels.max() + 1)])
    # Among many classes of few rows, some would differ by chance alone.
    spread_db = np.std(
        np.maximum(noise_db, CLEANEST_DB) - np.maximum(levels_db, CLEANEST_DB)[labels]
    )
    doubts_db = 3 * max(spread_db, 1.5) / np.sqrt(np.bincount(labels))
    worst = np.argmax(levels_db - doubts_db)
    is_cleaner = levels_db + doubts_db < levels_db[worst] - doubts_db[worst] - _LEVEL_DB
    if not (floor.is_removed and levels_db[worst] > CLEANEST_DB and is_cleaner.any()):
        return profiles
    rows = is_cleaner[labels]
    lacking = 10 ** (levels_db[worst] / 10) - 10 ** (levels_db[labels[rows]] / 10)
    levelled = profiles.copy()
    levelled[rows] = with_noise(key, profiles[rows], -10 * np.log10(lacking))
    return levelled


@portable
def remove_floor(floor: Floor, profiles: Array) -> Cleaned:
    """Of magnitudes `(rows, cells)` at any gain, with their targets anywhere."""
    xp, cells = namespace(profiles), profiles.shape[1]
    profiles = unit_length(align_circular(profiles))
    ranked = xp.sort(xp.where(floor.is_empty, profiles, 2))
    low, median, high = ranked.T[floor.is_empty.sum() * np.arange(1, 4) // 4, :, None]
    excess = xp.square(profiles) - xp.square(median)
    power, own = relu(excess), xp.square(high) - xp.square(low)
    energy = relu(power - 2 * own).sum(1, keepdims=True) + 1e-12
    unit = xp.maximum(own, floor.threshold * energy) + 1e-20
    around = blur(excess, _SURROUNDINGS * max(1, cells / 256))
    detection = xp.where(floor.is_empty, _EMPTY_DETECTION * unit, _DETECTION * unit)
    detection = xp.minimum(detection, around.max(1, keepdims=True) / 4 + 1e-20)
    gate = (around / xp.maximum(detection, 1e-20) - 1).clip(0, 1)
    # The non-negative garrote, which is continuous and leaves strong cells nearly as they are.
    kept = gate * relu(power - _SHRINKAGE * unit) * rsqrt(power + 1e-20)
    spread = (high - low) / 0.64  # A Rayleigh variable's quartiles lie 0.64 of its RMS value apart.
    noise_db = 10 * xp.log10(xp.square(spread[:, 0]) * cells + 1e-12)
    cleaned = xp.where(floor.is_removed & kept.any(1, keepdims=True), kept, profiles)
    return Cleaned(cleaned, xp.maximum(noise_db, floor.noise_db), (own / energy)[:, 0])
