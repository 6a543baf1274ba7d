import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hrrpjax.generative import SAMPLERS, Sampler, cosine_schedule, reverse_process

MEAN, DEVIATION = 0.7, 0.3


def exact(noisy, timestep):
    """The posterior mean of Gaussian data."""
    power = jnp.asarray(cosine_schedule())[timestep]
    gain = power**0.5 * DEVIATION**2 / (power * DEVIATION**2 + 1 - power)
    return MEAN + gain * (noisy - power**0.5 * MEAN)


def draws(*sampler, rows=20000):
    return np.asarray(reverse_process(jax.random.key(0), exact, (rows,), Sampler(*sampler)))


def test_the_schedule_is_the_squared_cosine_of_800_steps():
    power = cosine_schedule()
    assert (len(power), power[0]) == (801, 1)
    assert power[400] == pytest.approx(0.4938, abs=1e-4)
    assert power[800] == pytest.approx(power[799] / 1000)


@given(st.integers(1, 800))
def test_timesteps_fall_strictly_from_800_to_0(steps):
    timesteps = Sampler(steps=steps).timesteps
    assert (len(timesteps), timesteps[0], timesteps[-1]) == (steps + 1, 800, 0)
    assert (np.diff(timesteps) < 0).all()


@pytest.mark.parametrize("method", SAMPLERS)
def test_every_method_draws_from_the_true_distribution(method):
    x = draws(method, 200)
    assert (x.mean(), x.std()) == pytest.approx((MEAN, DEVIATION), rel=0.03)


@pytest.mark.parametrize(("first", "second"), [("ddim", "dpm-ode"), ("ancestral", "dpm-sde")])
def test_second_order_keeps_the_spread_in_few_steps(first, second):
    errors = [abs(draws(method, 32).std() - DEVIATION) for method in (first, second)]
    assert errors[1] < errors[0] / 2


def test_ancestral_sampling_is_the_recursion_of_ho_et_al():
    start, rest = jax.random.split(jax.random.key(0))
    noises = np.asarray(jax.vmap(lambda k: jax.random.normal(k, (5,)))(jax.random.split(rest, 800)))
    x, bar = np.asarray(jax.random.normal(start, (5,)), float), cosine_schedule()
    for t, noise in zip(range(800, 0, -1), noises, strict=True):
        beta = 1 - bar[t] / bar[t - 1]
        epsilon = (
            (1 - bar[t]) ** 0.5 * (x - bar[t] ** 0.5 * MEAN) / (bar[t] * DEVIATION**2 + 1 - bar[t])
        )
        x = (x - beta / (1 - bar[t]) ** 0.5 * epsilon) / (1 - beta) ** 0.5
        x += (beta * (1 - bar[t - 1]) / (1 - bar[t])) ** 0.5 * noise
    np.testing.assert_allclose(draws("ancestral", 800, rows=5), x, atol=1e-4)
