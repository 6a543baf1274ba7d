import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from hrrpjax import sparse

L = 24
RNG = np.random.default_rng(0)
Y, CHANGE = RNG.normal(size=(2, L, 2)) @ [1, 1j]
Y = 0.05 * Y + np.array([1, 0.7j, -0.5]) @ np.exp(2j * np.pi * np.outer([0.2, 0.26, 0.7], range(L)))
OBSERVED = np.arange(L) % 5 != 2


def solve(y, tau, tolerance=1e-3):
    return sparse.anm(y, tau, OBSERVED, slots=6, tolerance=tolerance)[:3]


def test_one_atom_has_the_closed_forms_derivatives():
    """Its amplitude is that of y less tau / L, whatever the scale."""
    tone = np.exp(2j * np.pi * 0.123 * np.arange(L))

    def modulus(gain, tau):
        return abs(sparse.anm(gain * tone, tau, slots=2).amplitudes[0])

    slopes = jax.jit(jax.vmap(jax.grad(modulus, (0, 1))))(*np.outer([2.0, 6.0], [1e-9, 1, 1e9]))
    np.testing.assert_allclose(slopes, [[1] * 3, [-1 / L] * 3], rtol=1e-3)


def test_forward_mode_agrees_with_differences_of_tight_solutions():
    with jax.enable_x64():
        tight, step = functools.partial(solve, tolerance=1e-7), 1e-3
        _, found = jax.jvp(tight, (Y, 2.0), (CHANGE, 0.8))
        ahead, behind = (tight(Y + x * CHANGE, 2.0 + x * 0.8) for x in (step, -step))
        for own, a, b in zip(found, ahead, behind, strict=True):
            assert np.linalg.norm(own - (a - b) / (2 * step)) < 0.01 * np.linalg.norm(own)


def test_reverse_mode_agrees_with_forward_mode_and_ignores_missing_samples():
    def loss(y, tau):
        signal, frequencies, amplitudes = solve(y, tau)
        return jnp.abs(signal).sum() + 100 * frequencies.sum() + amplitudes.imag.sum()

    y = np.where(OBSERVED, Y, np.nan).astype(np.complex64)
    by_y, by_tau = jax.jit(jax.grad(loss, (0, 1)))(y, 2.0)
    _, forward = jax.jvp(loss, (y, 2.0), (CHANGE.astype(np.complex64), 0.8))
    assert (by_y * CHANGE).real.sum() + 0.8 * by_tau == pytest.approx(float(forward), rel=1e-3)
    assert not by_y[~OBSERVED].any()
    assert not np.any(jax.jit(jax.grad(loss))(y, np.inf))
