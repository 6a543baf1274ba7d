import jax
import numpy as np
import pytest

from hrrpjax import signal

RANGES_M, AMPLITUDES = np.array([-9.3, 0.4, 14.77]), np.array([1, 0.5j, -0.8])
CHIRP = signal.Chirp(9.6e9, 300e6, 5e-6, 400e6)


def error(found, band):
    phases = np.outer(RANGES_M, band.frequencies_hz) / signal.SPEED_OF_LIGHT_M_S
    expected = AMPLITUDES @ np.exp(-4j * np.pi * phases)
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


@pytest.mark.parametrize("samples", [2400, 2401])
def test_the_matched_filter_gives_the_stepped_frequency_echo_and_gates_out_the_rest(samples):
    iq = signal.chirp_echo(CHIRP, [*RANGES_M, 60.0], np.append(AMPLITUDES, 1), samples)
    assert error(signal.matched_filter(iq, CHIRP, 96), signal.Band(9.6e9, 300e6, 96)) < 0.05


def test_the_matched_filter_gains_the_time_bandwidth_product():
    noise = jax.random.normal(jax.random.key(0), (50, 2400), complex)
    profiles = signal.to_profile(signal.matched_filter(noise, CHIRP, 96))
    # A pulse has 2,000 samples, over which a point adds up in phase.
    assert np.square(np.abs(profiles)).mean() == pytest.approx(1 / 2000, rel=0.15)


@pytest.mark.parametrize("sample_rate_hz", [20e6, 400e6])
def test_so_does_a_stretch_receiver_even_if_it_samples_far_under_the_bandwidth(sample_rate_hz):
    chirp = CHIRP._replace(sample_rate_hz=sample_rate_hz)
    iq = signal.chirp_echo(chirp, RANGES_M, AMPLITUDES, round(6e-6 * sample_rate_hz))
    found = signal.deskew(signal.dechirp(iq, chirp), chirp)
    assert error(found, chirp.dechirped_band) < 0.12


def test_a_record_that_cannot_hold_the_pulse_or_its_band_is_refused():
    with pytest.raises(ValueError, match="cannot hold the pulse"):
        signal.matched_filter(np.ones(500, complex), CHIRP, 32)
    with pytest.raises(ValueError, match="see `dechirp`"):
        signal.matched_filter(np.ones(500, complex), CHIRP._replace(sample_rate_hz=20e6), 32)
