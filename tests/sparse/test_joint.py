import jax
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.anm import scs
from hrrpjax import sparse

L, PULSES = 16, 3


def noise(rng, *shape):
    return rng.normal(size=(*shape, 2)) @ [0.5**0.5, 0.5**0.5 * 1j]


def problem(seed):
    rng = np.random.default_rng(seed)
    frequencies = rng.random() + np.array([0, rng.uniform(0.4, 1.5) / L, 0.4])
    sigma, observed = 10 ** -rng.uniform(0.5, 1.8), rng.random(L) < (0.8 if seed % 2 else 1)
    y = noise(rng, PULSES, 3) @ np.exp(2j * np.pi * np.outer(frequencies, np.arange(L)))
    tau = float(sparse.weight_for_noise(sigma, observed.sum(), PULSES))
    return y + sigma * noise(rng, PULSES, L), tau, observed


def objective(y, tau, observed, found):
    amplitudes, frequencies = (
        np.array(found.amplitudes, complex),
        np.array(found.frequencies, float),
    )
    signal = amplitudes @ np.exp(2j * np.pi * np.outer(frequencies, np.arange(L)))
    np.testing.assert_allclose(found.signal, signal, atol=1e-4)
    misfit = np.linalg.norm((y - signal)[:, observed])
    return misfit**2 / 2 + tau * np.linalg.norm(amplitudes, axis=0).sum()


@pytest.mark.parametrize("seed", range(10))
def test_the_objective_is_cvxpys_and_the_gap_bounds_the_excess(seed):
    y, tau, observed = problem(seed)
    optimum = scs(L, 1e-7, PULSES)(y, tau, observed).objective
    found = sparse.anm_joint(np.where(observed, y, np.nan), tau, observed)
    assert found.converged
    assert objective(y, tau, observed, found) == pytest.approx(optimum, rel=1e-3)
    for each in (found, sparse.anm_joint(y, tau, observed, max_iterations=1)):
        assert 1 - optimum / objective(y, tau, observed, each) <= each.gap + 1e-5


@settings(max_examples=10)
@given(st.integers(0, 2**32 - 1))
def test_mixing_the_pulses_by_a_unitary_matrix_keeps_the_optimum(seed):
    y, tau, observed = problem(seed)
    mixed = np.linalg.qr(noise(np.random.default_rng(seed), PULSES, PULSES))[0] @ y
    a, b = (objective(x, tau, observed, sparse.anm_joint(x, tau, observed)) for x in (y, mixed))
    assert a == pytest.approx(b, rel=1e-3)


@pytest.mark.parametrize("pulses", [4, 50])
def test_the_weight_lies_just_above_the_peak_of_pure_noise(pulses):
    spectra = np.fft.fft(noise(np.random.default_rng(0), 100, pulses, 128), 1024)
    peaks = np.linalg.norm(spectra, axis=1).max(1) / sparse.weight_for_noise(1.0, 128, pulses)
    assert 0.7 < np.median(peaks) < np.quantile(peaks, 0.98) < 1


def test_derivatives_and_one_pulse_are_refused():
    y, tau, observed = problem(0)
    with pytest.raises(NotImplementedError, match="no derivatives"):
        jax.grad(lambda tau: sparse.anm_joint(y, tau, observed).frequencies[0])(tau)
    with pytest.raises(ValueError, match=r"\(pulses, samples\)"):
        sparse.anm_joint(y[0], tau)
