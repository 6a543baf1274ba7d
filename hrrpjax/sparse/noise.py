"""Noise: its level, the weight `tau` that keeps it out of a fit, and the Cramér-Rao bound."""

import jax
import jax.numpy as jnp
import numpy as np
from jax.typing import ArrayLike

from hrrpjax.signal import fourier, taylor_window
from hrrpjax.sparse.amplitudes import debias
from hrrpjax.sparse.gridless import anm
from hrrpjax.sparse.problem import atoms, pose

_ROUNDS = 12
_EAGERNESS = 0.8  # of the usual weight, or weak scatterers could hide under their own leakage


def weight_for_noise(sigma: ArrayLike, samples: ArrayLike, pulses: int = 1) -> jax.Array:
    """The weight `tau` that keeps noise out of a fit.

        tau = sigma (1 + 1 / ln L) sqrt(L ln L + L ln(4 pi ln L))

    It bounds the expected peak of the noise's correlation with any atom. Each further pulse adds
    its mean power to that peak's square, and together they add their spread.

    Args:
        sigma: the deviation of one sample's complex noise.
        samples: `L`, the number of observed samples.
        pulses: for `anm_joint`.

    Reference:
        "Atomic Norm Denoising with Applications to Line Spectral Estimation".

    >>> round(float(weight_for_noise(1.0, 64)), 1)
    28.3
    """
    log = jnp.log(samples)
    peak = log + jnp.log(4 * jnp.pi * log)
    others = pulses - 1 + (2 * (pulses - 1)) ** 0.5 * jnp.sqrt(peak)
    return jnp.sqrt(((1 + 1 / log) ** 2 * peak + others) * samples) * sigma


@jax.jit
def estimate_noise(y: ArrayLike, observed: ArrayLike | None = None) -> jax.Array:
    """Estimate `sigma` of one pulse `(L,)`, with no knowledge of its scatterers.

    It fits atoms above the present estimate, measures what is left at frequencies away from them,
    and repeats. So sidelobes, and the leakage from missing samples, do not count as noise. About a
    third of the range window must be free of scatterers, and well over half of the samples given.
    """
    y, observed, _, scale = pose(y, 0.0, observed)
    count, grid = observed.sum(), jnp.arange(2 * y.size) / (2 * y.size)

    def level(residual: jax.Array, is_clear: jax.Array) -> jax.Array:
        power = jnp.abs(fourier.fft(observed * residual, grid.size)) ** 2 / count
        return jnp.sqrt(jnp.nanmedian(jnp.where(is_clear, power, jnp.nan)) / np.log(2))

    def refine(
        state: tuple[jax.Array, jax.Array, jax.Array],
    ) -> tuple[jax.Array, jax.Array, jax.Array]:
        rounds, _, sigma = state
        found = anm(y, _EAGERNESS * weight_for_noise(sigma, count), observed)
        lines = debias(y, found.frequencies, found.amplitudes, observed)
        is_used = lines.amplitudes != 0
        cells = jnp.abs((grid[:, None] - lines.frequencies + 0.5) % 1 - 0.5) * y.size
        left = level(y - lines.signal, ~((cells < 1.25) & is_used).any(1))
        # With samples missing, each atom also takes a little noise from all other frequencies.
        taken = 1.5 * is_used.sum() * (1 / count - 1 / y.size)
        return rounds + 1, sigma, jnp.fmin(sigma, left / jnp.sqrt(1 - taken))

    _, _, sigma = jax.lax.while_loop(
        lambda state: (state[0] < _ROUNDS) & (state[2] < 0.97 * state[1]),
        refine,
        (jnp.zeros((), int), jnp.full((), jnp.inf, float), level(y, grid >= 0)),
    )
    return scale * sigma


@jax.jit
def noise_floor(pulses: ArrayLike) -> jax.Array:
    """Estimate `sigma` of a burst `(pulses, L)` at once, from its quietest quarter of the window.

    Cells are ranked by one half of the pulses and measured in the other, since the quietest cells
    of the same pulses would be too quiet. It needs two pulses or more.
    """
    pulses = jnp.asarray(pulses)
    if pulses.ndim != 2 or len(pulses) < 2:
        raise ValueError(f"give two pulses or more, as (pulses, samples), not {pulses.shape}")
    scale, window = jnp.abs(pulses).max(), taylor_window(pulses.shape[1], 60.0)
    power = jnp.abs(fourier.fft(pulses / jnp.where(scale > 0, scale, 1) * window)) ** 2
    halves = jnp.stack([power[::2].mean(0), power[1::2].mean(0)]) / (window @ window)
    _, quietest = jax.lax.top_k(-halves, max(1, pulses.shape[1] // 4))
    return scale * jnp.sqrt(jnp.take_along_axis(halves[::-1], quietest, 1).mean())


@jax.jit(static_argnames="samples")
def cramer_rao(
    frequencies: ArrayLike, amplitudes: ArrayLike, sigma: ArrayLike, samples: int
) -> jax.Array:
    """The Cramér-Rao bound: the least deviation of any unbiased estimate of each frequency.

    Args:
        frequencies: the true ones, `(atoms,)`, in cycles per sample.
        amplitudes: `(atoms,)` for one pulse, or `(pulses, atoms)` for a burst. They are taken to be
            unknown in every pulse.
        sigma: the deviation of one sample's complex noise.
        samples: how many each pulse has.

    Returns:
        The deviations `(atoms,)`, in cycles per sample.

    Reference:
        "MUSIC, Maximum Likelihood, and Cramer-Rao Bound".
    """
    relative = jnp.atleast_2d(jnp.asarray(amplitudes)) / sigma
    columns = atoms(frequencies, samples).T
    slopes = 2j * jnp.pi * (jnp.arange(samples) - samples / 2)[:, None] * columns
    with jax.default_matmul_precision("highest"):
        basis, _ = jnp.linalg.qr(columns)
        slopes -= basis @ (basis.conj().T @ slopes)
        fisher = 2 * ((slopes.conj().T @ slopes) * (relative.conj().T @ relative)).real
    return jnp.sqrt(jnp.diag(jnp.linalg.inv(fisher)))
