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

Denoiser = Callable[[jax.Array, jax.Array], jax.Array]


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
    denoise: Denoiser,
    shape: tuple[int, ...],
    sampler: Sampler = Sampler(),
    alpha_bar: np.ndarray | None = None,
    start: jax.Array | None = None,
) -> jax.Array:
    """Run the diffusion backward from noise, by DPM-Solver++.

    A step from timestep `s` to `t` raises `log(alpha / sigma)` by `h`, and the one before it did so
    by `r h`. With `eta` 1 for new noise `z` and else 0, the step is

        D = x_theta + (x_theta - previous x_theta) / 2r
        x = sigma_t / sigma_s exp(-eta h) x + alpha_t (1 - exp(-(1 + eta) h)) D
            + sigma_t sqrt(1 - exp(-2 eta h)) z

    A first-order step has `D = x_theta`. That is DDIM with `eta` 0, and the DDPM's own with 1.

    Args:
        key: the source of the noise.
        denoise: gives `x_theta`, the estimate of the clean array, from a noisy one and a timestep.
            Guidance is its business.
        shape: of the array to draw.
        sampler: the method and the number of steps. `ancestral` at 800 is the paper's.
        alpha_bar: the noise schedule, if it is not `cosine_schedule()`.
        start: the first noise, if it is not to be drawn from `key`.

    Returns:
        An array of `shape`.

    Reference:
        "DPM-Solver++: Fast Solver for Guided Sampling of Diffusion Probabilistic Models".
    """

    def step(carry: tuple[jax.Array, jax.Array], plan: tuple) -> tuple[tuple, None]:
        (x, previous), (key, timestep, (x_weight, d_weight, inverse_2r, z_weight)) = carry, plan
        x_theta = denoise(x, timestep)
        d = x_theta + inverse_2r * (x_theta - previous)
        return (
            x_weight * x + d_weight * d + z_weight * jax.random.normal(key, shape),
            x_theta,
        ), None

    start_key, steps_key = jax.random.split(key)
    weights = _weights(sampler, cosine_schedule() if alpha_bar is None else alpha_bar)
    plans = jax.random.split(steps_key, sampler.steps), sampler.timesteps[:-1], weights
    start = jax.random.normal(start_key, shape) if start is None else start
    (x, _), _ = jax.lax.scan(step, (start, jnp.zeros(shape)), plans)
    return x


def _weights(sampler: Sampler, schedule: np.ndarray) -> np.ndarray:
    """For each step, the weights of `x`, `D` and `z` in `reverse_process`, and `1 / 2r`."""
    is_second_order, adds_noise = _METHODS[sampler.method]
    alpha_bar = schedule[sampler.timesteps]
    alpha, sigma = np.sqrt(alpha_bar), np.sqrt(1 - alpha_bar)
    exp_minus_h = (sigma / alpha)[1:] / (sigma / alpha)[:-1]
    exp_minus_eta_h = exp_minus_h ** float(adds_noise)
    inverse_2r = np.zeros_like(exp_minus_h)
    if is_second_order:  # but for the first step, which has no past, and the last, to no noise
        inverse_2r[1:-1] = np.log(exp_minus_h[1:-1]) / np.log(exp_minus_h[:-2]) / 2
    x_weight = sigma[1:] / sigma[:-1] * exp_minus_eta_h
    d_weight = alpha[1:] * (1 - exp_minus_h * exp_minus_eta_h)
    z_weight = sigma[1:] * np.sqrt(1 - exp_minus_eta_h**2)
    return np.stack([x_weight, d_weight, inverse_2r, z_weight], -1)
