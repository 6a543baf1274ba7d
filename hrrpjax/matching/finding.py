"""The scatterers of profiles as users have them: windowed, padded, noisy, singly or in bursts."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import numpy.typing as npt

from hrrpjax import sparse
from hrrpjax.matching import motion
from hrrpjax.matching.power import steadied
from hrrpjax.matching.scatterers import MAX_CELLS, Scatterers, locate
from hrrpjax.signal import named_window, to_profile, to_spectrum

Window = str | npt.ArrayLike | None

_EMPTY = 1e-7  # of the peak power: a frequency that is only padding
_LEAST_WEIGHT = 0.03  # of a window's peak. Samples under it count as missing.
_TAPERED = 0.22  # the power at the band's edges, of that at its middle


class BurstScatterers(NamedTuple):
    """The scatterers of a burst, the strongest first, with 0 in unused slots.

    Attributes:
        ranges: `(pulses, slots)`, in cells behind the window's middle. Pulses differ only by
            the target's walk, if it has one.
        amplitudes: `(pulses, slots)`, complex, at the band's lowest frequency.
        noise_rms: of one cell of the unwindowed profile, as it was given or estimated.
        converged: whether the solver's certificate holds.
    """

    ranges: np.ndarray
    amplitudes: np.ndarray
    noise_rms: float
    converged: bool


def burst_scatterers(
    profiles: npt.ArrayLike,
    dynamic_range_db: float = 30.0,
    most: int = sparse.SLOTS,
    *,
    window: Window = None,
    gate: tuple[float, float] | None = None,
    noise_rms: float | None = None,
) -> BurstScatterers:
    """The scatterers that the pulses of a burst share, by joint ANM. It runs on the host.

    Args:
        profiles: complex, `(pulses, cells)`. Zero padding is recognised.
        dynamic_range_db: how far under the peak to look, if the noise allows.
        most: how many to list.
        window: the one that the samples were weighted by: its weights, or a name that
            `signal.named_window` takes. Without it, profiles that look windowed are refused.
        gate: the least and the greatest range to list and to take the peak from, in cells behind
            the middle. Echoes outside it are still fitted, so that their sidelobes do no harm.
        noise_rms: the noise in one cell, in the profiles' units. By default it is estimated.

    Returns:
        Each pulse's ranges and least-squares amplitudes.
    """
    profiles = np.asarray(profiles)
    if (
        profiles.ndim != 2
        or not len(profiles)
        or not 8 <= (cells := profiles.shape[1]) <= MAX_CELLS
    ):
        raise ValueError(f"a profile has 8 to {MAX_CELLS} cells, and these are {profiles.shape}")
    if window is None:
        check_unwindowed(profiles)
    scale = float(np.abs(profiles).max()) or 1.0
    spectra, weights = _band(profiles / scale, "none" if window is None else window)
    observed, samples = weights > _LEAST_WEIGHT * weights.max(), len(weights)
    spectra = np.where(observed, spectra / np.where(observed, weights, 1), 0)
    near, far = (-np.inf, np.inf) if gate is None else np.multiply(gate, samples / cells)
    if not near < far or near >= samples / 2 or far <= -samples / 2:
        raise ValueError("`gate` must run from a lesser range to a greater, within the window")

    if noise_rms is not None:
        sigma = noise_rms / scale * samples / np.linalg.norm(weights)
    elif len(spectra) == 1:
        sigma = sparse.estimate_noise(spectra[0], observed)
    else:
        sigma = sparse.noise_floor(spectra)
    noise = sparse.weight_for_noise(sigma, observed.sum(), len(spectra))
    places = np.arange(4 * samples) / 4 - samples / 2

    def fit(lags: np.ndarray) -> tuple[sparse.Lines, jax.Array, np.ndarray]:
        moved = motion.move(jnp.asarray(spectra), jnp.asarray(lags))
        heights = samples * jnp.linalg.norm(to_profile(moved, 4 * samples), axis=0)
        peak = heights.max(initial=0, where=(places > near - 0.25) & (places < far + 0.25))
        tau = jnp.maximum(noise, peak * 10 ** (-dynamic_range_db / 20))
        lines, converged = _solve(moved, tau, observed, noise)
        return lines, converged, lags

    fits = [fit(np.zeros(len(spectra), np.float32))]
    if len(spectra) > 1 and (walk := np.asarray(steadied(to_profile(spectra))[1])).any():
        fits.append(fit(walk))
    # A few scatterers that fade in turn can look like one that walks, but then gain atoms.
    lines, converged, lags = min(fits, key=lambda x: int(x[0].amplitudes.any(0).sum()) or np.inf)

    ranges, amplitudes = map(np.asarray, locate(lines))
    is_listed = amplitudes.any(0) & (near <= ranges) & (ranges <= far)
    order = np.argsort(~is_listed, kind="stable")[:most]
    turns = np.exp(-2j * np.pi * lags[:, None] * (samples // 2) / samples)
    walked = (ranges - lags[:, None] + samples / 2) % samples - samples / 2
    return BurstScatterers(
        (is_listed * walked * (cells / samples))[:, order],
        (is_listed * amplitudes * turns * scale)[:, order],
        float(sigma) * scale / samples**0.5,
        bool(converged),
    )


def profile_scatterers(
    profile: npt.ArrayLike,
    dynamic_range_db: float = 30.0,
    most: int = sparse.SLOTS,
    *,
    window: Window = None,
    gate: tuple[float, float] | None = None,
    noise_rms: float | None = None,
) -> Scatterers:
    """The strongest `most` scatterers of one complex profile `(cells,)`. See `burst_scatterers`."""
    burst = np.asarray(profile)[None]
    found = burst_scatterers(
        burst, dynamic_range_db, most, window=window, gate=gate, noise_rms=noise_rms
    )
    return Scatterers(jnp.asarray(found.ranges[0]), jnp.asarray(found.amplitudes[0]))


def check_unwindowed(profiles: np.ndarray) -> None:
    """Refuse profiles `(rows, cells)` that look windowed, since each scatterer would become three.

    Two close scatterers can taper a spectrum too. But then undoing a window gives more, not fewer.
    """
    spectra, _ = _band(profiles / (np.abs(profiles).max() or 1), "none")
    power = np.square(np.abs(spectra)).mean(0)
    if not (_is_tapered(power) or _is_tapered(np.fft.fftshift(power))):
        return
    some = profiles[np.abs(profiles).max(1).argmax()]
    plain, *undone = (
        np.count_nonzero(profile_scatterers(some, window=name).amplitudes)
        for name in ("none", "hamming", "taylor35")
    )
    if plain > 2 and plain >= 0.8 * min(undone):
        raise ValueError(
            "its spectrum tapers toward the band's edges, as under a window, which would split "
            "each scatterer into several. Give `window`: hamming, taylor35 or the like, or none"
        )


def _is_tapered(power: np.ndarray) -> bool:
    edge, third = max(1, len(power) // 10), len(power) // 3
    return bool(
        max(power[:edge].mean(), power[-edge:].mean()) < _TAPERED * power[third:-third].mean()
    )


def _band(profiles: np.ndarray, window: Window) -> tuple[np.ndarray, np.ndarray]:
    """The samples from the lowest frequency to the highest, with no padding, and their weights."""
    spectra, cells = np.asarray(to_spectrum(profiles)), profiles.shape[1]
    power = np.square(np.abs(spectra)).mean(0)
    filled = np.flatnonzero(power >= _EMPTY * power.max())
    gaps = np.diff(filled, append=filled[0] + cells) - 1 if len(filled) >= 8 else np.zeros(1)
    first, samples = 0, cells
    if gaps.max() >= 4 + cells // 32:
        first, samples = filled[(gaps.argmax() + 1) % len(filled)], int(cells - gaps.max())
    weights = (
        named_window(window, samples) if isinstance(window, str) else np.asarray(window, float)
    )
    if isinstance(window, str) and samples < cells and weights[0] < 1e-6:  # Its ends look empty.
        weights = named_window(window, samples + 2)
    if weights.ndim != 1 or not samples <= len(weights) <= min(cells, 1.1 * samples + 2):
        raise ValueError(f"the band has {samples} samples, and the window {weights.shape}")
    first -= (len(weights) - samples) // 2
    if samples == cells and np.ptp(weights) and _is_tapered(np.fft.fftshift(power)):
        first = -(cells // 2)  # The band is centred on 0, as at baseband.
    band = np.roll(spectra, -first, 1)[:, : len(weights)]
    return band * (len(weights) / cells), weights / weights.mean()


@jax.jit
def _solve(
    spectra: jax.Array, tau: jax.Array, observed: jax.Array, noise: jax.Array
) -> tuple[sparse.Lines, jax.Array]:
    if len(spectra) == 1:
        found = sparse.anm(spectra[0], tau, observed)
        lines = sparse.debias(spectra, found.frequencies, found.amplitudes[None], observed)
        return lines, found.converged
    # A burst resolves atoms so close that least squares would cancel them, at the size of the
    # noise many times over. A few passes under a strong ridge restore only what is well known.
    found = sparse.anm_joint(spectra, tau, observed)
    lines, ridge = sparse.Lines(*found[:3]), 1e-3 + 0.4 * jnp.square(noise / (tau + 1e-30))
    for _ in range(3):
        lines = sparse.debias(spectra, lines.frequencies, lines.amplitudes, observed, ridge)
    return lines, found.converged
