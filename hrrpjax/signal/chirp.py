"""From the raw I/Q samples of a chirp radar to samples over frequency, which `to_profile` takes.

There are two receivers. One samples the whole band and applies a matched filter. The other mixes
the echo with the chirp, so that each range becomes a tone, and may then sample slowly. In both,
an echo from range 0 is centred on the sample `samples // 2`. This is Eq. 4 to 10 of the SSM-ANM
paper, with the rate `B / Tp`.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import numpy.typing as npt
from jax.typing import ArrayLike

from hrrpjax.signal.spectrum import SPEED_OF_LIGHT_M_S, Band


class Chirp(NamedTuple):
    """A pulse whose frequency rises evenly, and the rate at which its echo is sampled."""

    centre_hz: float
    bandwidth_hz: float
    duration_s: float
    sample_rate_hz: float

    @property
    def rate_hz_per_s(self) -> float:
        """How fast the frequency rises."""
        return self.bandwidth_hz / self.duration_s

    @property
    def dechirped_band(self) -> Band:
        """The frequencies of `deskew`'s samples, one for each sample within the pulse."""
        samples = int(self.duration_s * self.sample_rate_hz + 1e-6)
        return Band(self.centre_hz, samples * self.rate_hz_per_s / self.sample_rate_hz, samples)

    def times_s(self, samples: int) -> np.ndarray:
        """Of a record of so many samples, which must hold the whole pulse."""
        if not min(self[1:]) > 0 or samples + 1e-6 < self.duration_s * self.sample_rate_hz:
            raise ValueError(f"a record of {samples} samples cannot hold the pulse of {self}")
        return (np.arange(samples) - samples // 2) / self.sample_rate_hz

    def at(self, times_s: np.ndarray) -> np.ndarray:
        """The pulse at baseband, `rect(t / Tp) exp(j pi rate t²)`."""
        is_on = np.abs(times_s) <= self.duration_s / 2
        return is_on * np.exp(1j * np.pi * self.rate_hz_per_s * np.square(times_s))


def chirp_echo(
    chirp: Chirp, ranges_m: npt.ArrayLike, amplitudes: ArrayLike, samples: int
) -> jax.Array:
    """The I/Q record `(..., samples)` of points `(points,)` with amplitudes `(..., points)`."""
    delays_s = 2 * np.ravel(ranges_m)[:, None] / SPEED_OF_LIGHT_M_S
    carriers = np.exp(-2j * np.pi * chirp.centre_hz * delays_s)
    pulses = carriers * chirp.at(chirp.times_s(samples) - delays_s)
    return jnp.matmul(jnp.asarray(amplitudes), pulses, precision="highest")


def matched_filter(iq: ArrayLike, chirp: Chirp, cells: int) -> jax.Array:
    """Compress records `(..., samples)`, and keep `cells` resolution cells around range 0.

    The chirp's own spectrum is divided out, so that a point is a pure tone over frequency.

    Returns:
        Samples `(..., cells)` at the frequencies of `Band(centre_hz, bandwidth_hz, cells)`.

    >>> from hrrpjax.signal import to_profile
    >>> chirp = Chirp(10e9, 150e6, 2e-6, 200e6)  # with cells of 1 m
    >>> iq = chirp_echo(chirp, [5.0], jnp.ones(1), 512)
    >>> int(jnp.abs(to_profile(matched_filter(iq, chirp, 32))).argmax())
    21
    """
    samples = jnp.shape(iq)[-1]
    times_s = chirp.times_s(samples)
    if chirp.sample_rate_hz < chirp.bandwidth_hz:
        raise ValueError("a matched filter needs a sample rate of the bandwidth: see `dechirp`")
    if not 2 <= cells <= samples * chirp.bandwidth_hz / chirp.sample_rate_hz:
        raise ValueError(f"a record of {samples} samples does not span {cells} cells")
    own = np.fft.fft(np.fft.ifftshift(chirp.at(times_s)))
    power = np.square(np.abs(own))
    # Outside the band the chirp has no power, and nothing can be divided out.
    response = own.conj() / np.maximum(power, power.max() / 20)
    in_gate = np.flatnonzero(np.abs(times_s) <= cells / chirp.bandwidth_hz / 2)
    compressed = jnp.fft.ifft(jnp.fft.fft(iq) * response)[..., in_gate]
    offsets_hz = Band(0, chirp.bandwidth_hz, cells).frequencies_hz
    waves = np.exp(-2j * np.pi * np.outer(times_s[in_gate], offsets_hz))
    return jnp.matmul(compressed, waves, precision="highest")


def dechirp(iq: ArrayLike, chirp: Chirp) -> jax.Array:
    """Mix records `(..., samples)` with the chirp, as a stretch receiver does before it samples."""
    times_s = chirp.times_s(jnp.shape(iq)[-1])
    return jnp.multiply(iq, np.exp(-1j * np.pi * chirp.rate_hz_per_s * np.square(times_s)))


def deskew(beats: ArrayLike, chirp: Chirp) -> jax.Array:
    """Take the residual video phase and each echo's delay out of dechirped `(..., samples)`.

    Returns:
        Samples `(..., frequencies)` at those of `chirp.dechirped_band`.
    """
    samples, count = len(chirp.times_s(jnp.shape(beats)[-1])), chirp.dechirped_band.samples
    beats_hz = np.fft.fftfreq(samples, 1 / chirp.sample_rate_hz)
    response = np.exp(-1j * np.pi * np.square(beats_hz) / chirp.rate_hz_per_s)
    first = samples // 2 - count // 2
    return jnp.fft.ifft(jnp.fft.fft(beats) * response)[..., first : first + count]
