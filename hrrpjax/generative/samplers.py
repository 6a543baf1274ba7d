"""From noise to a profile, in as many steps as one cares to pay for.

All four methods are one update, from Lu et al., "DPM-Solver++: Fast Solver for Guided Sampling of
Diffusion Probabilistic Models": of first or second order, with fresh noise or without.
"""

import dataclasses
from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np

from hrrpjax.generative.diffusion import TIMESTEPS, cosine_schedule

# Whether each is of second order, and whether it adds noise.
_METHODS = {
    "ancestral": (False, True),
    "ddim": (False, False),
    "dpm-sde": (True, True),
    "dpm-ode": (True, False),
}
SAMPLERS = tuple(_METHODS)


@dataclasses.dataclass(frozen=True)
class Sampler:
    """How to sample a diffusion model. It is a static argument under `jit`.

    Attributes:
        method: one of `SAMPLERS`.
        steps: calls of the network, from 1 to 800.
        guidance: 1 follows the conditions as learnt. More exaggerates them, at twice the cost.
    """

    method: str = "dpm-sde"
    steps: int = 32
    guidance: float = 1.0

    def __post_init__(self) -> None:
        """Refuse what cannot be run."""
        if self.method not in _METHODS:
            raise ValueError(f"there is no sampler {self.method!r}: choose from {SAMPLERS}")
        if not 1 <= self.steps <= TIMESTEPS or not 0 <= self.guidance < np.inf:
            raise ValueError(f"steps must be from 1 to {TIMESTEPS}, and guidance 0 or more")

    @property
    def timesteps(self) -> np.ndarray:
        """`(steps + 1,)` from 800 down to 0, closer together where fine detail is settled.

        >>> Sampler(steps=4).timesteps.tolist()
        [800, 451, 201, 51, 0]
        """
        count = np.arange(self.steps, -1, -1)
        return count + np.round((TIMESTEPS - self.steps) * (count / self.steps) ** 2).astype(int)


def reverse_process(
    key: jax.Array,
    denoise: Callable[[jax.Array, jax.Array], jax.Array],
    shape: tuple[int, ...],
    sampler: Sampler = Sampler(),
) -> jax.Array:
    """Draw an array of `shape`, where `denoise(noisy, timestep)` estimates the clean one.

    Guidance is the denoiser's business. `ancestral` at 800 steps is the paper's sampler.
    """

    def step(carry: tuple[jax.Array, jax.Array], plan: tuple) -> tuple[tuple, None]:
        (x, before), (key, timestep, (keep, pull, trend, fresh)) = carry, plan
        clean = denoise(x, timestep)
        x = keep * x + pull * (clean + trend * (clean - before))
        return (x + fresh * jax.random.normal(key, shape), clean), None

    start_key, steps_key = jax.random.split(key)
    plans = jax.random.split(steps_key, sampler.steps), sampler.timesteps[:-1], _weights(sampler)
    (x, _), _ = jax.lax.scan(step, (jax.random.normal(start_key, shape), jnp.zeros(shape)), plans)
    return x


def _weights(sampler: Sampler) -> np.ndarray:
    """For each step, the weights of the state, the estimate, its trend and new noise."""
    is_second_order, adds_noise = _METHODS[sampler.method]
    power = cosine_schedule()[sampler.timesteps]
    alpha, sigma = np.sqrt(power), np.sqrt(1 - power)
    fall = (sigma / alpha)[1:] / (sigma / alpha)[:-1]  # of the noise, relative to the signal
    kept = fall if adds_noise else np.ones_like(fall)  # of the noise that is already there
    trend = np.zeros_like(fall)
    if is_second_order:  # but for the first step, which has no past, and the last, to no noise
        trend[1:-1] = np.log(fall[1:-1]) / np.log(fall[:-2]) / 2
    keep, pull = sigma[1:] / sigma[:-1] * kept, alpha[1:] * (1 - fall * kept)
    return np.stack([keep, pull, trend, sigma[1:] * np.sqrt(1 - kept**2)], -1)
