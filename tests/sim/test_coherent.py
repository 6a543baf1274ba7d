import jax
import numpy as np
import pytest

from hrrpjax import sim


def test_a_burst_turns_evenly_through_its_span():
    target = sim.point([0, 2.0, 0])
    burst = sim.bursts(target, 30.0, 2.0, 4, depression_deg=0.0, ground_reflection=0.0)
    ranges_m = -2 * np.sin(np.radians([29.25, 29.75, 30.25, 30.75]))
    cycles = -2 * np.outer(ranges_m, sim.WIDE_BAND.frequencies_hz) / 299_792_458
    np.testing.assert_allclose(burst, np.exp(2j * np.pi * cycles), atol=1e-3)


def test_each_burst_gets_its_own_noise_level():
    clean = np.array([1, 100], np.complex64)[:, None, None] * np.ones((50, 128))
    noise = sim.add_noise(jax.random.key(0), clean, 20.0) - clean
    np.testing.assert_allclose(np.std(noise, (1, 2)), [0.1, 10], rtol=0.03)


@pytest.mark.parametrize(
    ("bearing_deg", "share", "left"), [(0, 0, "1111"), (0, 0.5, "1100"), (180, 0.25, "0111")]
)
def test_cover_hides_its_share_from_one_side_and_ignores_padding(bearing_deg, share, left):
    row = sim.pad(sim.join(*(sim.point([x, 0, 0]) for x in (-2, -1, 1, 2))), 8, 0)
    assert sim.hide(row, bearing_deg, share).amplitude[:4].tolist() == list(map(int, left))
