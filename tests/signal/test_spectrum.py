import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hrrpjax.signal import taylor_window, to_profile, to_spectrum


@given(st.sampled_from([(8, 8), (9, 9), (9, 16), (8, 13)]), st.integers(0, 100))
def test_a_profile_is_the_direct_sum_and_gives_its_spectrum_back(sizes, seed):
    samples, cells = sizes
    spectrum = np.random.default_rng(seed).normal(size=(samples, 2)) @ [1, 1j]
    steering = np.exp(2j * np.pi * np.outer(np.arange(cells) - cells // 2, range(samples)) / cells)
    profile = to_profile(spectrum, cells)
    np.testing.assert_allclose(profile, steering @ spectrum / samples, atol=1e-5)
    np.testing.assert_allclose(to_spectrum(profile, samples), spectrum, atol=1e-5)


@pytest.mark.parametrize(("design_db", "expected_db"), [(None, 13.26), (25, 25), (35, 35)])
def test_a_window_keeps_the_peak_and_has_its_sidelobe_level(design_db, expected_db):
    response = np.abs(to_profile(taylor_window(128, design_db), 4096))[2048:]
    first_null = np.argmax(np.diff(response) > 0)
    assert response[0] == pytest.approx(1)
    assert -20 * np.log10(response[first_null:].max()) == pytest.approx(expected_db, abs=0.5)


def test_too_few_cells_are_refused():
    with pytest.raises(ValueError, match="cannot hold"):
        to_profile(np.ones(16), 8)
