import cvxpy as cp
import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.anm import objective, six_scatterers
from hrrpjax import sparse
from hrrpjax.sparse.certificate import periodogram

L = 24
Y, TAU = (x[0] for x in six_scatterers(0, 1, L, 20.0))
OBSERVED = np.arange(L) % 5 != 2
GRID = np.exp(2j * np.pi * np.outer(np.arange(L), np.arange(4 * L)) / (4 * L))

dual_norm = jax.jit(lambda residual: periodogram(residual, 1e-3).dual_norm)


@given(st.integers(0, 2**32 - 1), st.sampled_from([0.0, 0.5, 0.95]))
def test_the_dual_norm_is_bounded_from_above_and_closely(seed, missing):
    rng = np.random.default_rng(seed)
    kept = rng.uniform(size=64) >= missing
    kept[[0, -1]] = True  # The two ends alone give the sharpest peaks that there can be.
    residual = kept * (rng.normal(size=(64, 2)) @ [1, 1j])
    peak = np.abs(np.fft.fft(residual, 2**17)).max()
    assert peak * (1 - 1e-6) <= dual_norm(residual) <= peak * (1 + 1e-4)


def test_atoms_keep_their_phase_to_the_last_of_many_samples():
    frequencies = np.float32([0.999, 0.4321])
    exact = np.exp(2j * np.pi * np.outer(frequencies.astype(float), np.arange(8192)))
    np.testing.assert_allclose(sparse.atoms(frequencies, 8192), exact, atol=3e-6)


def test_omp_is_the_textbook_algorithm():
    chosen, residual = [], Y[OBSERVED]
    while (correlations := np.abs(GRID[OBSERVED].conj().T @ residual)).max() > TAU:
        chosen.append(correlations.argmax())
        amplitudes = np.linalg.lstsq(GRID[OBSERVED][:, chosen], Y[OBSERVED])[0]
        residual = Y[OBSERVED] - GRID[OBSERVED][:, chosen] @ amplitudes
    found = sparse.omp(Y, TAU, OBSERVED, oversampling=4)
    assert set(np.round(found.frequencies[found.amplitudes != 0] * 4 * L).tolist()) == set(chosen)
    np.testing.assert_allclose(found.signal, GRID[:, chosen] @ amplitudes, atol=1e-4)


def test_basis_pursuit_reaches_cvxpys_optimum():
    c = cp.Variable(4 * L, complex=True)
    cost = cp.sum_squares(GRID[OBSERVED] @ c - Y[OBSERVED]) / 2 + float(TAU) * cp.norm1(c)
    optimum = cp.Problem(cp.Minimize(cost)).solve("CLARABEL")
    found = sparse.basis_pursuit(Y, TAU, OBSERVED, oversampling=4)
    assert found.converged
    assert -1e-5 <= 1 - optimum / objective(Y, TAU, found, OBSERVED) <= found.gap + 1e-6


def test_debiasing_is_least_squares_on_the_used_slots():
    columns = [40, 5, 70]
    frequencies, amplitudes = np.array([*columns, 20]) / (4 * L), np.array([1, 1, 1, 0], complex)
    expected = GRID[:, columns] @ np.linalg.lstsq(GRID[OBSERVED][:, columns], Y[OBSERVED])[0]
    found = sparse.debias(Y, frequencies, amplitudes, OBSERVED)
    np.testing.assert_allclose(found.signal, expected, atol=5e-3)
    assert found.amplitudes[-1] == 0


def test_debiasing_does_not_blow_up_two_equal_atoms():
    found = sparse.debias(GRID[:, 5], np.full(2, 5 / (4 * L)), np.full(2, 0.4 + 0j))
    np.testing.assert_allclose(found.amplitudes, 0.5, atol=1e-3)


def test_noise_is_estimated_under_strong_scatterers_and_with_samples_missing():
    estimate = jax.jit(jax.vmap(sparse.estimate_noise))
    for snr_db, share in ((10, 1), (40, 1), (30, 0.75)):
        y, tau = six_scatterers(0, 32, 64, snr_db)
        observed = np.random.default_rng(0).uniform(size=y.shape) < share
        ratios = estimate(y, observed) / (tau / sparse.weight_for_noise(1, 64))
        assert np.median(ratios) == pytest.approx(1, abs=0.1)
        assert 0.6 < ratios.min() < ratios.max() < 2.5


def test_a_bursts_noise_floor_is_unbiased_with_half_the_window_filled():
    rng = np.random.default_rng(0)
    target, noise = rng.normal(size=(2, 20, 10, 128, 2)) @ [0.5**0.5, 0.5**0.5 * 1j]
    bursts = np.fft.fft(3 * target * (np.arange(128) < 64)) + 2 * noise
    assert jax.vmap(sparse.noise_floor)(bursts).mean() == pytest.approx(2, rel=0.04)


def test_the_cramer_rao_bound_of_one_tone_is_rife_and_boorstyns():
    variance = 6 * 0.5**2 / (3.0**2 * L * (L**2 - 1)) / (2 * np.pi) ** 2
    one, four = (sparse.cramer_rao(np.array([0.3]), np.full((n, 1), 3j), 0.5, L) for n in (1, 4))
    np.testing.assert_allclose([one[0], 2 * four[0]], variance**0.5, rtol=1e-4)
