"""Both solvers of atomic-norm minimisation. Batches share one shape, and so one compilation."""

import functools
import os
import subprocess
import sys

import jax
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.anm import objective, scs, six_scatterers, with_noise
from hrrpjax import sim, sparse
from hrrpjax.sparse import gridless, problem

L, BATCH = 24, 10
STEPS = np.arange(L)
both = pytest.mark.parametrize("solver", [sparse.anm, sparse.anm_admm], ids=["anm", "admm"])


@functools.cache
def batched(solver):
    return jax.jit(jax.vmap(solver))


def solve(solver, y, tau, observed=True):
    y, observed = (np.broadcast_to(x, (BATCH, L)) for x in (y, observed))
    found = batched(solver)(y.astype(np.complex64), np.full(BATCH, tau, np.float32), observed)
    return jax.device_get(found)


def tones(frequencies, amplitudes):
    return np.asarray(amplitudes) @ np.exp(2j * np.pi * np.outer(frequencies, STEPS))


@functools.cache
def hard_problems():
    """A close pair, which in every other problem straddles frequency 0, and CVXPY's optimum."""
    rng, peer, problems = np.random.default_rng(0), scs(L, 1e-7), []
    for number in range(50):
        first = -0.4 / L if number % 2 else rng.uniform()
        frequencies = [first, first + rng.uniform(0.5, 2) / L, *rng.uniform(size=2)]
        amplitudes = rng.uniform(0.3, 1, 4) * np.exp(2j * np.pi * rng.uniform(size=4))
        (y,), (tau,) = with_noise(rng, tones(frequencies, amplitudes)[None], rng.uniform(5, 35))
        observed = rng.uniform(size=L) < (0.7 if number % 3 == 0 else 1)
        problems.append((y, tau, observed, peer(y, tau, observed).objective))
    return [
        np.array(field).reshape(-1, BATCH, *np.shape(field[0]))
        for field in zip(*problems, strict=True)
    ]


@both
def test_the_objective_is_cvxpys_and_the_gap_bounds_the_excess(solver):
    for y, tau, observed, optimum in zip(*hard_problems(), strict=True):
        found = solve(solver, np.where(observed, y, np.nan), tau, observed)
        value = objective(y, tau, found, observed)
        assert found.converged.all()
        np.testing.assert_allclose(value, optimum, rtol=1e-3)
        assert (1 - optimum / value <= found.gap + 1e-5).all()

        sums = [tones(*atoms) for atoms in zip(found.frequencies, found.amplitudes, strict=True)]
        np.testing.assert_allclose(found.signal, sums, atol=2e-5)
        assert ((found.frequencies >= 0) & (found.frequencies < 1)).all()
        assert (np.diff(np.abs(found.amplitudes)) <= 1e-6).all()


@both
def test_one_atom_is_shrunk_by_tau_over_l_at_any_scale(solver):
    scales = 10.0 ** np.linspace(-30, 30, BATCH)
    found = solve(solver, scales[:, None] * tones([0.999], [2j]), scales * L / 2)
    assert found.converged.all()
    np.testing.assert_allclose(found.frequencies[:, 0], 0.999, atol=1e-4)
    np.testing.assert_allclose(found.amplitudes[:, 0] / scales, 1.5j, atol=1e-2)
    assert not found.amplitudes[:, 1:].any()


@both
def test_with_no_noise_separated_atoms_are_recovered_from_some_samples(solver):
    frequencies, amplitudes = [0.11, 0.43, 0.8], [1, -0.7j, 0.4]
    observed = np.random.default_rng(0).permuted(np.tile(STEPS >= 5, (BATCH, 1)), axis=1)
    found = solve(solver, tones(frequencies, amplitudes), 0.0, observed)
    assert found.converged.all()
    np.testing.assert_allclose(found.frequencies[:, :3], [frequencies] * BATCH, atol=1e-4)
    np.testing.assert_allclose(found.amplitudes[:, :3], [amplitudes] * BATCH, atol=5e-3)


@both
@pytest.mark.parametrize(
    ("y", "tau", "observed"),
    [(0, 1, True), (0, 0, True), (1, L + 1, True), (1, np.inf, True), (1, 1, False)],
)
def test_nothing_to_fit_gives_no_atoms(solver, y, tau, observed):
    found = solve(solver, np.full(L, y), tau, observed)
    assert found.converged.all()
    assert not found.amplitudes.any()
    assert not found.signal.any()


@both
@pytest.mark.parametrize(("bad", "tau"), [(np.nan, 1), (np.inf, 1), (1, -1), (1, np.nan)])
def test_bad_values_are_never_called_converged(solver, bad, tau):
    assert not solve(solver, np.where(STEPS == 3, bad, 1), tau).converged.any()


@both
def test_too_few_slots_are_reported_with_a_gap_that_is_still_true(solver):
    y, tau = tones([0.1, 0.35, 0.6, 0.85], [1, 0.9, 0.8, 0.7]), 1.0
    found = solver(y, tau, slots=2, max_iterations=60)
    optimum = objective(y, tau, solve(solver, y, tau))[0]
    assert not found.converged
    assert 0.1 < 1 - optimum / objective(y, tau, found) <= found.gap
    np.testing.assert_allclose(found.frequencies, [0.1, 0.35], atol=0.005)


def test_a_run_that_is_cut_short_reports_the_gap_of_its_last_atoms():
    y, tau = tones([0.1, 0.13], [1, -0.8j]), 1.0
    found = sparse.anm(y, tau, slots=4, max_iterations=1)
    residual = y - np.asarray(found.signal)
    dual = residual * min(1, tau / np.abs(np.fft.fft(residual, 2**16)).max())
    lower = np.vdot(dual, y).real - np.vdot(dual, dual).real / 2
    assert (found.iterations, found.converged) == (1, False)
    assert found.gap == pytest.approx(1 - lower / objective(y, tau, found), abs=1e-3)


@settings(max_examples=10)
@given(st.floats(0, 1), st.floats(0, 1))
def test_turning_and_shifting_the_samples_does_the_same_to_the_answer(shift, phase):
    y, tau = six_scatterers(0, BATCH, L, 20.0)
    carrier = np.exp(2j * np.pi * (shift * STEPS + phase))
    plain, moved = solve(sparse.anm, y, tau), solve(sparse.anm, y * carrier, tau)
    # The objective is 1-strongly convex in the signal, so each gap limits the distance.
    limits = sum(np.sqrt(2 * (f.gap + 1e-6) * objective(y, tau, plain)) for f in (plain, moved))
    assert (np.linalg.norm(moved.signal - plain.signal * carrier, axis=1) <= limits).all()


def test_vehicles_are_solved_from_0_to_30_db():
    rng = np.random.default_rng(0)
    echoes = np.asarray(sim.bursts(sim.vehicle("T72"), rng.uniform(0, 360, 50), 0.0, 1))[:, 0]
    problems = [with_noise(rng, echoes, snr_db) for snr_db in (0, 10, 20, 30)]
    assert np.mean([batched(sparse.anm)(*each).converged for each in problems]) >= 0.99


def test_an_accelerators_batch_gives_the_cpus_answers():
    y, tau = six_scatterers(0, BATCH, L, 30.0)
    solver = functools.partial(gridless.search, gridless.newton_step, L, 1e-3, 150)
    posed = jax.vmap(lambda y, tau: problem.pose(y, tau, None))(y, tau)
    together = jax.jit(functools.partial(problem.solve_together, solver))(posed)
    assert together.converged.all()
    expected = objective(y, tau, solve(sparse.anm, y, tau))
    np.testing.assert_allclose(objective(y, tau, together), expected, rtol=1e-3)


def test_batches_may_be_nested_and_share_arguments():
    def add(a, b):
        return problem.solve_each(lambda pair, _: pair[0] + 10 * pair[1], (a, b))

    table = jax.vmap(jax.vmap(add, (0, None)), (None, 0))(np.arange(3), np.arange(2))
    assert table.tolist() == [[0, 1, 2], [10, 11, 12]]


@both
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((np.ones((2, L)), 1.0), "batch with jax.vmap"),
        ((np.ones(10**5), 1.0), "2 to 8192 samples"),
        ((np.ones(L), 1.0, np.arange(L)), "boolean mask"),
    ],
)
def test_a_wrong_shape_is_refused(solver, arguments, message):
    with pytest.raises(ValueError, match=message):
        solver(*arguments)


@both
def test_samples_too_small_for_32_bits_are_solved_or_not_called_converged(solver):
    for scale in (1e-40, 1e-200, 1e200):
        found = solver(scale * tones([0.3], [2]), scale * L / 2, slots=2)
        assert found.converged
        assert abs(found.amplitudes[0]) / scale == pytest.approx(1.5, abs=1e-2)
    assert not solve(solver, 1e-40 * tones([0.3], [2]), 1e-40).converged.any()


def test_a_batch_on_all_cores_is_the_vmapped_one():
    y, tau = six_scatterers(0, 4 * BATCH, L, 20.0)
    observed = np.random.default_rng(0).random(y.shape) < 0.9
    scales = np.resize([1, 1e-40], len(y))
    found = sparse.anm_batch(y * scales[:, None], tau * scales, observed)
    expected = solve(sparse.anm, y[-BATCH:], tau[-BATCH:], observed[-BATCH:])
    assert found.converged.all()
    np.testing.assert_allclose(
        (found.signal / scales[:, None])[-BATCH:], expected.signal, atol=0.02
    )


@pytest.mark.parametrize(("count", "given", "snr_db"), [(200, 1, 40), (100, 0.7, 30)])
def test_hundreds_of_scatterers_in_1024_samples_converge(count, given, snr_db):
    rng = np.random.default_rng(0)
    cycles = rng.random((count, 1)) * np.arange(1024) + rng.random((count, 1))
    clean = rng.uniform(0.3, 1, count) @ np.exp(2j * np.pi * cycles)
    (y,), (tau,) = with_noise(rng, clean[None], snr_db)
    assert sparse.anm(y, tau, rng.random(1024) < given).converged


def test_a_solver_leaves_jaxs_openblas_one_thread_and_numpys_its_own():
    code = """
import numpy, threadpoolctl
from hrrpjax import sparse
threads = lambda: {x["filepath"]: x["num_threads"] for x in threadpoolctl.threadpool_info()}
threadpoolctl.threadpool_limits(2, "blas")
sparse.debias(numpy.ones(4), numpy.zeros(1), numpy.ones(1))
assert all(n == 1 + ("numpy.libs" in path) for path, n in threads().items() if "openblas" in path)
"""
    env = {name: x for name, x in os.environ.items() if name != "OPENBLAS_NUM_THREADS"}
    subprocess.run([sys.executable, "-c", code], env=env, check=True)
