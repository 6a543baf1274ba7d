import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import windows

from hrrpjax import io, matching, signal
from hrrpjax.matching.finding import check_unwindowed
from hrrpjax.matching.power import steadied

L, RANGES, AMPLITUDES = 64, np.array([-10.3, 4.55, 21.2]), np.array([1, 0.7j, 0.4])


def spectra(ranges=RANGES, amplitudes=AMPLITUDES, sigma=0.01, pulses=1):
    noise = np.random.default_rng(0).normal(size=(pulses, L, 2)) @ [1, 1j] * sigma / 2**0.5
    waves = np.exp(-2j * np.pi * np.asarray(ranges)[..., None] * np.arange(L) / L)
    return (np.asarray(amplitudes)[..., None] * waves).sum(-2) + noise


@pytest.mark.parametrize(
    ("name", "window", "cells", "is_baseband"),
    [
        ("hamming", np.hamming(L), L, False),
        ("HANN", np.hanning(L), 2 * L, False),
        ("kaiser5", np.kaiser(L, 5), L, True),
        ("taylor-35", windows.taylor(L, 6, 35), 80, True),
    ],
)
def test_windowed_profiles_are_solved_if_told_and_else_refused(name, window, cells, is_baseband):
    samples = np.pad(spectra()[0] * window / window.mean(), (0, cells - L))
    profile = signal.to_profile(np.roll(samples, -L // 2 * is_baseband)) * (cells / L)
    for given_window in (name, window):
        found = matching.profile_scatterers(profile, most=5, window=given_window)
        np.testing.assert_allclose(found.ranges, [*RANGES * cells / L, 0, 0], atol=0.02)
        np.testing.assert_allclose(found.amplitudes, [*AMPLITUDES, 0, 0], atol=0.02)
    with pytest.raises(ValueError, match="Give `window`"):
        matching.profile_scatterers(profile)


@settings(max_examples=15)
@given(st.floats(0.7, 1.3), st.floats(-0.1, 0.1), st.floats(0, 0.3))
def test_a_close_pair_that_tapers_the_spectrum_is_not_taken_for_a_window(apart, turn, third):
    amplitudes = [1, np.exp(2j * np.pi * (apart / 2 + turn)), third]
    check_unwindowed(np.asarray(signal.to_profile(spectra([0.2, 0.2 + apart, 15], amplitudes))))


def test_a_burst_finds_what_one_pulse_cannot_even_as_it_walks():
    fading = np.exp(2j * np.pi * np.random.default_rng(1).random((16, 3))) * [1, 0.8, 0.13]
    ranges = RANGES + np.linspace(0, 3, 16)[:, None]
    burst = signal.to_profile(spectra(ranges, fading, 0.5, 16))
    found = matching.burst_scatterers(burst, most=4)
    np.testing.assert_allclose(found.ranges[:, :3], ranges, atol=0.25)
    assert not found.amplitudes[:, 3].any()
    assert np.abs(found.amplitudes[:, :2] - fading[:, :2]).mean() < 0.3
    assert found.noise_rms == pytest.approx(0.5 / L**0.5, rel=0.15)
    singly = [np.count_nonzero(matching.profile_scatterers(x).amplitudes) for x in burst]
    assert np.median(singly) == 2


def test_a_gate_has_its_own_dynamic_range_and_a_given_noise_level_is_kept():
    profile = signal.to_profile(spectra(amplitudes=[1, 0.01, 0.4], sigma=1e-3))
    found = matching.burst_scatterers(profile, most=2, gate=(0, 10), noise_rms=2e-4)
    np.testing.assert_allclose(found.ranges, [[4.55, 0]], atol=0.05)
    assert found.noise_rms == pytest.approx(2e-4)
    with pytest.raises(ValueError, match="`gate` must"):
        matching.burst_scatterers(profile, gate=(40, 50))


def test_every_pulse_of_a_measured_chip_has_scatterers_on_the_vehicle(data_dir):
    samples, band = signal.chip_to_pulses(io.read_mstar(data_dir / "mstar/raw/HB03787.000"))
    found = matching.burst_scatterers(signal.to_profile(samples), most=10)
    assert found.converged
    assert found.amplitudes.all()
    assert np.abs(found.amplitudes).max() < np.abs(signal.to_profile(samples, 512)).max()
    assert np.abs(found.ranges).max() * band.resolution_m < 3.5  # A BMP2 is 6.7 m long.


@given(
    st.text(max_size=12)
    | st.from_regex(r"(taylor|kaiser|chebyshev|hann) ?[0-9.]{0,4}", fullmatch=True)
)
def test_any_name_gives_a_window_of_mean_1_or_a_message(name):
    try:
        window = signal.named_window(name, 32)
    except ValueError as error:
        assert "choose from" in str(error)  # noqa: PT017
    else:
        assert window.mean() == pytest.approx(1)
        np.testing.assert_allclose(window, window[::-1], atol=1e-9)


def test_scatterers_that_fade_in_turn_are_not_taken_for_a_walk():
    fading = np.array([[1, 0.02], [0.9j, 0.03], [0.1, 1], [-1, 0.05j], [0.8, 0.02]])
    burst = signal.to_profile(spectra(RANGES[:2], fading, 0.002, 5))
    assert steadied(burst)[1].any()
    found = matching.burst_scatterers(burst, most=3)
    np.testing.assert_allclose(found.ranges, [[*RANGES[:2], 0]] * 5, atol=0.02)
