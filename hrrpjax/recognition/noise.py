"""Receiver noise on magnitudes, by which a recogniser is tried at lower SNRs, on the host."""

import jax
import numpy as np
from numpy.typing import ArrayLike

from hrrpjax.data.groups import host_generator

_PULSES = 8
_PLAIN_SHARE = 0.85  # of varied rows that have one pulse, and of those that have the whole band


def with_noise(
    key: jax.Array, profiles: np.ndarray, snr_db: ArrayLike, is_varied: bool = False
) -> np.ndarray:
    """Add complex Gaussian noise to magnitudes, and take the magnitudes again.

    Args:
        key: the source of the noise.
        profiles: `(rows, cells)`.
        snr_db: of all rows or of each: its mean power over the window, over the noise's.
        is_varied: whether some rows are as from an oversampled or an averaging radar.

    >>> noisy = with_noise(jax.random.key(0), np.ones((1, 4096)), 0.0)
    >>> round(float(np.square(noisy).mean()), 1)
    2.0
    """
    power = np.square(profiles).mean(1) * 10 ** (-np.asarray(snr_db) / 10)
    return receive(host_generator(key), profiles, np.sqrt(power), is_varied)


def receive(
    draw: np.random.Generator, echoes: np.ndarray, deviation: np.ndarray, is_varied: bool
) -> np.ndarray:
    """The magnitudes of `(rows, cells)` under complex noise of each row's own `deviation`."""
    rows, cells = echoes.shape
    pulses, bands = np.ones(rows, int), np.ones(rows)
    if is_varied:
        pulses = np.where(draw.random(rows) < _PLAIN_SHARE, 1, _PULSES)
        bands = np.where(draw.random(rows) < _PLAIN_SHARE, 1, draw.uniform(0.4, 1, rows))
    owners = np.repeat(np.arange(rows), pulses)
    noise = draw.standard_normal((len(owners), 2 * cells), np.float32).view(np.complex64) / 2**0.5
    is_narrow = bands[owners] < 1
    is_passed = np.arange(cells) < bands[owners[is_narrow], None] * cells
    narrowed = noise[is_narrow] * is_passed / np.sqrt(is_passed.mean(1, keepdims=True))
    noise[is_narrow] = np.fft.ifft(narrowed, norm="ortho")
    power = np.square(np.abs(echoes[owners] + deviation[owners, None] * noise))
    return np.sqrt(np.add.reduceat(power, pulses.cumsum() - pulses) / pulses[:, None]).astype(
        np.float32
    )
