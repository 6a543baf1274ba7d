import jax
import numpy as np
import pytest

from hrrpjax import sparse

L = 32
FREQUENCIES, AMPLITUDES = np.array([0.995, 0.31, 0.36]), np.array([1, 0.8j, -0.6])
CLEAN = AMPLITUDES @ np.exp(2j * np.pi * np.outer(FREQUENCIES, np.arange(L)))
SOLVERS = {
    "esprit": lambda y, tau: sparse.esprit(y, 3),
    "nomp": lambda y, tau: sparse.nomp(y, tau, slots=4),
}


@pytest.mark.parametrize("name", SOLVERS)
@pytest.mark.parametrize("gain", [1e-12, 1e12])
def test_clean_atoms_are_found_at_any_scale(name, gain):
    found = SOLVERS[name](gain * CLEAN, gain * 0.5)
    np.testing.assert_allclose(found.frequencies[:3], FREQUENCIES, atol=2e-4)
    np.testing.assert_allclose(found.amplitudes[:3] / gain, AMPLITUDES, atol=0.02)


@pytest.mark.parametrize("name", SOLVERS)
def test_in_noise_the_error_is_near_the_cramer_rao_bound(name):
    noisy = CLEAN + 0.05 * jax.random.normal(jax.random.key(0), (200, L), complex)
    found = jax.vmap(SOLVERS[name], (0, None))(noisy, sparse.weight_for_noise(0.05, L))
    errors = np.sqrt(np.square(found.frequencies[:, :3] - FREQUENCIES).mean(0))
    ratios = errors / sparse.cramer_rao(FREQUENCIES, AMPLITUDES, 0.05, L)
    assert 0.85 < ratios.min() <= ratios.max() < 1.5


def test_nomp_fills_in_missing_samples():
    observed = np.arange(L) % 4 != 1
    found = sparse.nomp(np.where(observed, CLEAN, np.nan), 0.5, observed, slots=4)
    np.testing.assert_allclose(found.signal, CLEAN, atol=0.03)
