"""Filling hidden cells and removing noise, by sampling a DDPM given what was seen.

The guidance is that of Rozet et al., "Learning Diffusion Priors from Observations by Expectation
Maximization", which is exact if the profiles are Gaussian.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from numpy.typing import ArrayLike

from hrrpjax.data import ProfileSet, check_magnitudes, in_chunks
from hrrpjax.generative.conditions import Conditions, check_conditions, encode
from hrrpjax.generative.diffusion import LOOSE, signal_and_noise
from hrrpjax.generative.generator import Generator, rows_at_once
from hrrpjax.generative.samplers import Denoiser, Sampler, reverse_process

_TEMPLATES = 512
_LEAST_NOISE = 0.05  # on the networks' scale: the guidance is unsteady if what was seen is exact


class Restoration(NamedTuple):
    """The answers for each profile, in its own cells and on its own scale.

    Attributes:
        mean: `(rows, cells)`, the estimate of least square error. It is smoother than a profile.
        spread: `(rows, cells)`, the deviation of the truth from that mean, as the draws have it.
        draws: `(rows, draws, cells)`, each of which could be the true profile.
    """

    mean: np.ndarray
    spread: np.ndarray
    draws: np.ndarray


class Registration(NamedTuple):
    """The templates that fit a profile best: `gain * roll(templates[row], shift)`, `(count,)`."""

    row: jax.Array
    shift: jax.Array
    gain: jax.Array


def restore(
    key: jax.Array,
    generator: Generator,
    profiles: ArrayLike,
    hidden: ArrayLike = False,
    noise: ArrayLike = 0.0,
    draws: int = 32,
    steps: int = 16,
    progress: Callable[[int], object] | None = None,
    **conditions: ArrayLike | Sequence[str],
) -> Restoration:
    """Draw the whole, clean profiles that could have given the damaged ones.

    Args:
        key: the source of the draws.
        generator: a `ddpm`.
        profiles: amplitudes `(rows, cells)` in the generator's cells, at any gain and place in the
            window. Complex ones count by their magnitude.
        hidden: which cells are occluded or jammed, `(rows, cells)` or `(cells,)`. Their values are
            not read. See `zeroed_cells`.
        noise: the RMS of the complex noise in a cell, beyond any that the training rows had. It is
            one value, or one for each row. At 0 the cells that were seen stay as they are.
        draws: how many answers to draw for each row, from 2 to 512.
        steps: of the sampler.
        progress: called with the number of rows done since its last call.
        **conditions: all those of the generator, as `sample` takes them, or none if the target is
            unknown.

    Raises:
        ValueError: the generator is of another kind, the shapes disagree, or a row has nothing
            left to go by.
    """
    if not generator.can_restore:
        raise ValueError("restoring needs a ddpm, trained with a `loose_share`: fit one again")
    profiles, cells = np.asarray(profiles), generator.scale.centre.size
    if profiles.ndim != 2 or profiles.shape[1] != cells:
        raise ValueError(f"the profiles must be (rows, {cells}), not {profiles.shape}")
    seen = ~np.broadcast_to(np.asarray(hidden, bool), profiles.shape)
    noise = np.broadcast_to(np.asarray(noise, float), len(profiles))[:, None]
    if not 2 <= draws <= _TEMPLATES or not (np.isfinite(noise) & (noise >= 0)).all():
        raise ValueError(f"`draws` must be 2 to {_TEMPLATES}, and `noise` 0 or more")
    check_magnitudes(visible := ProfileSet(np.where(seen, profiles, 0)).magnitudes())
    peaks = visible.profiles.max(1, keepdims=True).astype(float)  # into the range of 32 bits
    rows = visible.profiles / peaks, seen, noise / peaks
    blank = Conditions(*np.ones((4, len(profiles))))
    given = (
        check_conditions(generator.encoding, len(profiles), **conditions) if conditions else blank
    )
    features = np.asarray(encode(generator.encoding, given)) * bool(conditions)
    features[:, 0] = LOOSE

    sampler, (template_key, key) = Sampler(steps=steps), jax.random.split(key)
    at_once = rows_at_once(generator)
    templates = np.concatenate(
        [
            _draw_any(own, generator, np.zeros((at_once, features.shape[1]), np.float32), sampler)
            for own in jax.random.split(template_key, -(-_TEMPLATES // at_once))
        ]
    )

    def answer(some: np.ndarray) -> jax.Array:
        own = jax.random.fold_in(key, some[0])
        known = [x[some] for x in (*rows, features)]
        return _restore(own, generator, templates, *known, draws, sampler)

    found = in_chunks(answer, np.arange(len(profiles)), max(1, at_once // draws), progress)
    is_exact = (seen & (noise == 0))[:, None]
    found = np.where(is_exact, visible.profiles[:, None], found * peaks[:, None])
    spread = np.ptp(found, 1).astype(bool) * found.std(1, ddof=1) * np.sqrt(1 + 1 / draws)
    return Restoration(found.mean(1), spread, found)


def zeroed_cells(profiles: ArrayLike) -> np.ndarray:
    """Which of `(..., cells)` are 0 with echoes on both sides, as where a target is occluded.

    >>> zeroed_cells([0, 2, 0, 0, 1, 0]).astype(int).tolist()
    [0, 0, 1, 1, 0, 0]
    """
    lit = np.asarray(profiles) != 0
    return ~lit & (lit.cumsum(-1) > 0) & (lit[..., ::-1].cumsum(-1)[..., ::-1] > 0)


def without_noise_power(magnitudes: jax.Array | np.ndarray, noise: ArrayLike) -> jax.Array:
    """Take the mean power of complex noise of that RMS from each cell."""
    return jnp.sqrt(jax.nn.relu(jnp.square(magnitudes) - jnp.square(jnp.asarray(noise))))


def register(profile: jax.Array, seen: jax.Array, templates: jax.Array, count: int) -> Registration:
    """The `count` of `(templates, cells)` that best fit the `seen` cells, at any shift and gain."""
    cells = np.arange(profile.size)

    def correlate(a: jax.Array, b: jax.Array) -> jax.Array:
        return jnp.matmul(b, a[(cells[:, None] + cells) % a.size], precision="highest")

    product, energy = correlate(seen * profile, templates), correlate(1.0 * seen, templates**2)
    gains = product / jnp.maximum(energy, 1e-6 * energy.max())
    explained = gains * product
    row = jax.lax.top_k(explained.max(1), count)[1]
    shift = explained[row].argmax(1)
    return Registration(row, shift, gains[row, shift])


def guided(
    denoise: Denoiser,
    alpha_bar: np.ndarray,
    values: jax.Array,
    seen: jax.Array,
    deviation: jax.Array,
    iterations: int = 3,
) -> Denoiser:
    """A denoiser that also knows the `seen` cells of `(rows, cells)`, to that `deviation`.

    By Tweedie's formula the denoiser's Jacobian `J` gives the covariance `V = sigma² / alpha J` of
    the clean profile about its estimate `x`. With `A` for the seen cells, the estimate becomes

        x + V Aᵀ (A V Aᵀ + deviation² I)⁻¹ (values - A x),

    solved for each row by some `iterations` of conjugate gradients.
    """

    def dot(a: jax.Array, b: jax.Array) -> jax.Array:
        return (a * b).sum(-1, keepdims=True)

    def estimate(noisy: jax.Array, timestep: jax.Array) -> jax.Array:
        alpha, sigma = signal_and_noise(alpha_bar, timestep)
        x, pull_back = jax.vjp(lambda noisy: denoise(noisy, timestep), noisy)

        def improve(_: int, state: tuple[jax.Array, ...]) -> tuple[jax.Array, ...]:
            x, residual, direction = state
            moved = sigma**2 / alpha * pull_back(direction)[0]
            image = seen * moved + deviation**2 * direction
            curvature = dot(direction, image)
            # A network's Jacobian is no true covariance, so a row stops where it is not positive.
            step = jnp.where(curvature > 0, dot(residual, residual) / curvature, 0)
            left = residual - step * image
            turn = dot(left, left) / (dot(residual, residual) + 1e-30)
            return x + step * moved, left, left + turn * direction

        gap = seen * (values - x)
        return jax.lax.fori_loop(0, iterations, improve, (x, gap, gap))[0]

    return estimate


@jax.jit(static_argnames="sampler")
def _draw_any(
    key: jax.Array, generator: Generator, features: jax.Array, sampler: Sampler
) -> jax.Array:
    return generator.scale.restore(generator.reverse(key, features, sampler))


@jax.jit(static_argnames=("draws", "sampler"))
def _restore(
    key: jax.Array,
    generator: Generator,
    templates: jax.Array,
    profiles: jax.Array,
    seen: jax.Array,
    noise: jax.Array,
    features: jax.Array,
    draws: int,
    sampler: Sampler,
) -> jax.Array:
    """Each draw has the place and gain of another template, so the spread holds their doubt too."""
    scale, roll = generator.scale, jax.vmap(jnp.roll)
    profiles = without_noise_power(profiles, noise)
    found = jax.vmap(lambda x, own: register(x, own, templates, draws))(profiles, seen)
    shift, gain = found.shift.ravel(), jnp.maximum(found.gain.reshape(-1, 1), 1e-20)
    profiles, seen, noise, features = (
        jnp.repeat(x, draws, 0) for x in (profiles, seen, noise, features)
    )
    denoise = guided(
        lambda noisy, timestep: generator.denoise(noisy, timestep, features),
        generator.schedule,
        scale.shrink(roll(profiles, -shift) / gain),
        roll(seen, -shift),
        jnp.hypot(noise / np.sqrt(2) / gain / scale.unit, _LEAST_NOISE),
    )
    x = reverse_process(key, lambda *x: scale.clip(denoise(*x)), profiles.shape, sampler)
    return roll(scale.restore(x) * gain, shift).reshape(-1, draws, profiles.shape[1])
