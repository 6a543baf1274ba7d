"""Motion compensation of a burst of frequency samples `(pulses, samples)`."""

import jax
import jax.numpy as jnp
import numpy as np

from hrrpjax.signal import fourier, phasor, ramp, unit_length

_OVERSAMPLING = 4
_PASSES = 3
_FLOOR = 0.3  # of the mean power: the least that a cell is expected to hold


def move(spectra: jax.Array, cells: jax.Array) -> jax.Array:
    """Move each pulse away from the radar by its own `cells` `(pulses,)`, or all by a scalar.

    The phase at the middle of the band stays, so the move is of the envelope alone.
    """
    samples = spectra.shape[-1]
    return spectra * phasor(ramp(-cells[..., None] / samples, np.arange(samples) - samples // 2))


def centre(spectra: jax.Array) -> jax.Array:
    """Move the burst as a whole, so that the circular centroid of its RMS profile is at range 0."""
    # The centroid of power comes first. It needs no grid, so the target's place cannot matter.
    per_radian = spectra.shape[1] / (2 * jnp.pi)
    spectra = move(spectra, per_radian * jnp.angle((spectra[:, 1:] * spectra[:, :-1].conj()).sum()))
    return move(spectra, per_radian * jnp.angle(envelope_series(spectra)[1]))


def envelope_series(spectra: jax.Array) -> jax.Array:
    """The Fourier series of the RMS profile over the range window."""
    return fourier.rfft(jnp.sqrt(jnp.square(_magnitudes(spectra)).mean(0)))


def _magnitudes(spectra: jax.Array) -> jax.Array:
    """Each pulse's magnitude profile, interpolated, with range 0 first."""
    return jnp.abs(fourier.ifft(spectra, _OVERSAMPLING * spectra.shape[-1]))


def peak(values: jax.Array) -> jax.Array:
    """The fractional index at which `values` peak, by a parabola. The two ends only support it."""
    at = values[1:-1].argmax()
    before, top, after = jax.lax.dynamic_slice(values, (at,), (3,))
    between = (after - before) / jnp.maximum(4 * top - 2 * (after + before), 1e-30)
    return at + 1 + jnp.clip(between, -1, 1)


def align_range(spectra: jax.Array) -> jax.Array:
    """Undo the target's walk in range: move each pulse to where it is likeliest, given the others.

    A pulse is taken to be speckle whose mean power is the others' profile. So it is placed by the
    target's edges and gaps, where plain correlation would chase a glint. A first pass builds the
    reference up pulse by pulse.
    """
    powers = jnp.square(unit_length(_magnitudes(spectra)))
    return move(spectra, likeliest_lags(powers, _PASSES) / _OVERSAMPLING)


def likeliest_lags(profiles: jax.Array, passes: int) -> jax.Array:
    """The moves `(pulses,)` of `align_range`, in points, for powers `(pulses, points)`."""
    powers, (pulses, points) = fourier.rfft(profiles), profiles.shape

    def refit(step: jax.Array, state: tuple[jax.Array, jax.Array]) -> tuple[jax.Array, jax.Array]:
        placed, lags = state
        pulse = step % pulses
        lag = likeliest_lag(powers[pulse], placed.at[pulse].set(0).sum(0))
        moved = powers[pulse] * phasor(-lag / points * jnp.arange(powers.shape[1]))
        return placed.at[pulse].set(moved), lags.at[pulse].set(lag)

    start = jnp.zeros_like(powers), jnp.zeros(pulses)
    lags: jax.Array = jax.lax.fori_loop(0, passes * pulses, refit, start)[1]
    return lags


def likeliest_lag(own: jax.Array, others: jax.Array) -> jax.Array:
    """The move `(...)` of a pulse, from the Fourier series of its power and of the others' sum."""
    expected = fourier.irfft(others)
    precision = fourier.rfft(1 / (expected + _FLOOR * expected.mean(-1, keepdims=True) + 1e-20))
    costs = jnp.fft.fftshift(fourier.irfft((precision * own.conj()).at[..., 0].set(0)), -1)
    lags = jnp.vectorize(peak, signature="(n)->()")(-costs) - expected.shape[-1] // 2
    return jnp.where(expected.any(-1) & own.any(-1), lags, 0)
