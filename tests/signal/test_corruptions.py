import jax
import jax.numpy as jnp
import numpy as np
import pytest

from hrrpjax.signal import Span, add_pulses, occlude, pulse_noise, random_gain, random_shift

SPAN = Span(10, 30)


def draws(corruption, profile, *args):
    keys = jax.random.split(jax.random.key(0), 500)
    return np.asarray(jax.vmap(lambda key: corruption(key, profile, *args))(keys))


def test_shifts_are_circular_and_reach_both_limits():
    shifted = draws(random_shift, jnp.arange(8), 2)
    assert {tuple(row) for row in shifted} == {tuple(np.roll(range(8), n)) for n in range(-2, 3)}


def test_gain_is_one_factor_within_its_limits():
    gains_db = 20 * np.log10(draws(random_gain, jnp.ones(4), 6.0))
    assert np.ptp(gains_db, axis=1).max() == 0
    assert (gains_db.min(), gains_db.max()) == pytest.approx((-6, 6), abs=0.15)


def test_pulses_are_positive_and_stay_inside_the_span():
    added = draws(add_pulses, jnp.ones(40), SPAN, 0.25, 2.0) - 1
    assert np.flatnonzero(added.any(0)).tolist() == list(range(10, 30))
    assert (added.min(), added.max()) == pytest.approx((0, 2), abs=0.01)
    assert (added[:, 10:30] > 0).mean() == pytest.approx(0.25, abs=0.02)


def test_occlusion_zeroes_one_run_anywhere_inside_the_span():
    gone = draws(occlude, jnp.ones(40), SPAN, 0.3) == 0
    assert np.flatnonzero(gone.any(0)).tolist() == list(range(10, 30))
    assert (gone.sum(1) == 6).all()
    assert (np.diff(gone).sum(1) == 2).all()


def test_pulse_noise_has_the_asked_energy_in_a_tenth_of_the_cells():
    profile = np.full(2000, 100.0)
    added = np.asarray(pulse_noise(jax.random.key(0), profile, 30.0)) - profile
    assert np.square(added).sum() == pytest.approx(np.square(profile).sum() / 1000, rel=1e-3)
    assert (added != 0).mean() == pytest.approx(0.1, abs=0.02)
