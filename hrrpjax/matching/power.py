"""A burst's mean power profile, free of interference and of the target's walk in range.

It has two points for each cell, which is enough to hold the power of a band-limited signal whole.
"""

import jax
import jax.numpy as jnp
import numpy as np
from jax.typing import ArrayLike

from hrrpjax.matching import motion
from hrrpjax.signal import fourier, phasor, to_spectrum

_GEOMETRIC = 1.78  # the mean of an exponential variable over its geometric mean
_TONE = 12.0  # times the power of a frequency sample's neighbours
_SPIKE, _SURE_SPIKE = 5.0, 25.0  # times a cell's power in the other pulses
_ASTRAY_CELLS = 0.2  # on average: under this, pulses are where the others would put them
_GUARD = 8  # samples or cells to either side


@jax.jit(static_argnames="align")
def mean_power(profiles: ArrayLike, align: bool = True) -> jax.Array:
    """The power `(2 cells,)` of a burst of complex profiles `(pulses, cells)`.

    Narrowband interference is blanked, and cells that spike in a few pulses are brought down to
    the level of the rest. Pulses are aligned in range only if that explains them better than noise
    could, since aligning faint pulses that have not walked would blur them.

    Args:
        profiles: the burst. It may be windowed or zero-padded.
        align: whether pulses may have walked in range.

    Returns:
        The mean over the pulses, each of the same energy. It has mean 1, with the target in the
        middle.
    """
    return centred(steadied(profiles, align)[0])


@jax.jit(static_argnames="align")
def steadied(profiles: ArrayLike, align: bool = True) -> tuple[jax.Array, jax.Array]:
    """`mean_power` before it is centred, and the cells `(pulses,)` by which each was moved."""
    profiles = jnp.asarray(profiles)
    spectra = _blank_tones(to_spectrum(profiles / jnp.abs(profiles).max()))
    cells = fourier.ifft(spectra)
    level = _level(_power(cells))
    still = _powers(_despike(cells, level)).mean(0)
    unmoved = still, jnp.zeros(len(spectra))
    if not align:
        return unmoved

    # A spike would draw its pulse onto the target's peak. A pulse that has walked is left alone.
    ceiling = 3 * _beside(level, np.arange(-_GUARD, _GUARD + 1)).max(1)
    limited = cells * jnp.sqrt(jnp.minimum(1, ceiling / (_power(cells) + 1e-30)))
    powers = _powers(fourier.fft(limited))

    def likelier() -> tuple[jax.Array, jax.Array]:
        lags = motion.likeliest_lags(powers, passes=2) / 2
        whole = jnp.round(lags)  # keeps a spike in its one cell
        moved = fourier.ifft(motion.move(spectra, whole))
        walked = _powers(motion.move(_despike(moved, _level(_power(moved))), lags - whole)).mean(0)
        gain = jnp.log((still + 0.1) / (walked + 0.1)).sum() / 2  # a pulse's, in log-likelihood
        has_walked = gain > 0.5 + 5 * noise_level(still)
        return jnp.where(has_walked, walked, still), has_walked * lags

    series = fourier.rfft(powers)
    astray = motion.likeliest_lag(series, series.sum(0) - series) / 2
    power, lags = jax.lax.cond(jnp.abs(astray).mean() > _ASTRAY_CELLS, likelier, lambda: unmoved)
    return power, lags


def centred(power: jax.Array) -> jax.Array:
    """A power profile `(points,)` at mean 1, moved so that the target is in its middle."""
    power = power / power.mean()
    above = jnp.maximum(smooth(power, 1.5) - 1.4 * noise_level(power), 0) + 1e-4 * power
    turns = jnp.angle(fourier.rfft(jnp.sqrt(above))[1]) / (2 * np.pi) + 0.5
    series = fourier.rfft(power)
    return jnp.maximum(fourier.irfft(series * phasor(-turns * np.arange(series.size))), 1e-6)


def resample_power(power: jax.Array, stretch: float, cells: int) -> jax.Array:
    """`power` `(..., points)` as a radar of `cells` cells, each `stretch` times as long, sees it.

    Power is the scatterers under the square of the point response, whose Fourier series is a
    triangle as wide as the band. So a narrower band's follows by the ratio of two triangles.
    Range that the old window lacks is filled with noise.
    """
    old = power.shape[-1] // 2
    if (stretch, cells) == (1, old):
        return power
    harmonics, ranges = np.arange(old), (np.arange(2 * cells) - cells) / 2 * stretch
    ratio = np.maximum(old - harmonics * max(stretch, 1), 0) / (old - harmonics)
    waves = np.exp(2j * np.pi * harmonics[:, None] * (ranges / old + 0.5))
    weights = (ratio * np.where(harmonics, 1, 0.5) / old)[:, None] * waves
    inside = jnp.matmul(fourier.rfft(power)[..., :old], weights, precision="highest").real
    seen = jnp.maximum(jnp.where(np.abs(ranges) <= old / 2, inside, noise_level(power)), 1e-6)
    return seen / seen.mean(-1, keepdims=True)


def noise_level(power: jax.Array) -> jax.Array:
    """The mean `(..., 1)` of the quietest quarter of the window of `power` `(..., points)`."""
    box = np.sinc(np.arange(power.shape[-1] // 2 + 1) / 4)
    quietest = fourier.irfft(fourier.rfft(power) * box).min(-1, keepdims=True)
    return jnp.clip(quietest, 1e-5, 0.97)


def smooth(power: jax.Array, cells: ArrayLike) -> jax.Array:
    """`power` `(..., points)` under a circular Gaussian whose deviation is `cells`."""
    cycles_per_cell = 2 * np.fft.rfftfreq(power.shape[-1])
    gaussian = jnp.exp(-2 * jnp.square(jnp.multiply(cells, np.pi * cycles_per_cell)))
    return fourier.irfft(fourier.rfft(power) * gaussian)


def _power(x: jax.Array) -> jax.Array:
    return jnp.square(x.real) + jnp.square(x.imag)


def _powers(spectra: jax.Array) -> jax.Array:
    """Each pulse's power profile, at mean 1 unless it is silent."""
    powers = _power(fourier.ifft(spectra, 2 * spectra.shape[1]))
    return powers / (powers.mean(1, keepdims=True) + 1e-30)


def _beside(x: jax.Array, steps: np.ndarray) -> jax.Array:
    return x[(np.arange(x.size)[:, None] + steps) % x.size]


def _blank_tones(spectra: jax.Array) -> jax.Array:
    """A greatest-of CFAR over frequency, which follows a window's taper and a band's edge."""
    power = _power(spectra)
    logs = jnp.log(power + 1e-4 * power.mean(1, keepdims=True) + 1e-30)
    logs -= logs.mean(1, keepdims=True)
    below, above = (_beside(logs.mean(0), k * np.arange(1, _GUARD + 1)).mean(1) for k in (-1, 1))
    return jnp.where(logs > jnp.maximum(below, above) + np.log(_GEOMETRIC * _TONE), 0, spectra)


def _level(power: jax.Array) -> jax.Array:
    """Each cell's mean `(cells,)` over the pulses in which it neither spikes nor is silent."""
    is_heard = power.any(1, keepdims=True)
    logs = jnp.log(power + 1e-4 * power.mean(0) + 1e-30)
    is_usual = is_heard & (power <= _SPIKE * _GEOMETRIC * jnp.exp(logs.mean(0, where=is_heard)))
    return power.mean(0, where=is_usual)


def _despike(cells: jax.Array, level: jax.Array) -> jax.Array:
    """The spectra of profiles `(pulses, cells)` whose spikes are brought down to `level`."""
    level = jnp.maximum(level, _beside(level, np.arange(-1, 2)).mean(1))
    power = _power(cells)
    # Speckle alone has a few cells that seem to spike, and which ones depends on the grid.
    is_spike = (power > _SPIKE * level) & (power > _SURE_SPIKE * level).any()
    return fourier.fft(jnp.where(is_spike, cells * jnp.sqrt(level / power), cells))
