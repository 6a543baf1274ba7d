"""Receiver noise on magnitudes, by which a recogniser is tried at lower SNRs, on the host."""

import jax
import numpy as np
from numpy.typing import ArrayLike

from hrrpjax.data.groups import host_generator

_PULSES = 8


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
    noise = np.sqrt(power)[:, None] * speckle(host_generator(key), profiles.shape, is_varied)
    return np.sqrt(np.square(np.abs(profiles + noise)).mean(0)).astype(np.float32)


def speckle(draw: np.random.Generator, shape: tuple[int, ...], is_varied: bool) -> np.ndarray:
    """Complex noise `(pulses, rows, cells)` of power 1. A row of one pulse has it repeated."""
    pulses, (rows, cells) = _PULSES if is_varied else 1, shape
    noise = draw.standard_normal((pulses, rows, 2 * cells), np.float32).view(np.complex64) / 2**0.5
    if not is_varied:
        return noise
    noise = np.where(draw.random((rows, 1)) < 0.85, noise[:1], noise)
    bands = np.where(draw.random((rows, 1)) < 0.85, 1, draw.uniform(0.4, 1, (rows, 1)))
    is_passed = np.arange(cells) < bands * cells
    return np.fft.ifft(noise * is_passed / np.sqrt(is_passed.mean(1, keepdims=True)), norm="ortho")
