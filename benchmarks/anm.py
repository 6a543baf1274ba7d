"""Time both solvers of atomic-norm minimisation beside SCS, on the same problems.

python -m benchmarks.anm --json anm.json    (needs CVXPY, from the extra `bench`)
"""

import functools
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import cvxpy as cp
import jax
import numpy as np

from benchmarks import timing
from hrrpjax import sim, sparse

_ROUNDS = 8


class Problems(NamedTuple):
    """Samples `(problems, L)` and their weights `(problems,)`."""

    y: np.ndarray
    tau: np.ndarray


def with_noise(rng: np.random.Generator, clean: np.ndarray, snr_db: Any) -> Problems:
    """Noisy samples, and the usual weight for that noise."""
    sigma = np.sqrt(np.square(np.abs(clean)).mean(1)) * 10 ** (-snr_db / 20)
    noise = rng.normal(size=(*clean.shape, 2)) @ [0.5**0.5, 0.5**0.5 * 1j]
    tau = np.asarray(sparse.weight_for_noise(sigma, clean.shape[1]))
    return Problems((clean + sigma[:, None] * noise).astype(np.complex64), tau)


def six_scatterers(seed: int, count: int, samples: int, snr_db: float) -> Problems:
    """Random places, phases and moduli from 0.3 to 1. Two lie from half a cell to two apart."""
    rng = np.random.default_rng(seed)
    frequencies = rng.uniform(size=(count, 6, 1))
    frequencies[:, 1] = frequencies[:, 0] + rng.uniform(0.5, 2, (count, 1)) / samples
    cycles = frequencies * np.arange(samples) + rng.uniform(size=(count, 6, 1))
    clean = (rng.uniform(0.3, 1, (count, 6, 1)) * np.exp(2j * np.pi * cycles)).sum(1)
    return with_noise(rng, clean, snr_db)


class Peer(NamedTuple):
    """SCS's optimal value, and the seconds in its own loop, without CVXPY's or its set-up's."""

    objective: float
    seconds: float


def scs(
    samples: int, accuracy: float, pulses: int = 1
) -> Callable[[np.ndarray, float, np.ndarray], Peer]:
    """A solver of `(y, tau, observed)` in the semidefinite form, through CVXPY."""
    y, mask = cp.Parameter((samples, pulses), complex=True), cp.Parameter((samples, 1))
    tau, block = cp.Parameter(nonneg=True), cp.Variable((samples + pulses,) * 2, hermitian=True)
    toeplitz, own = block[:samples, :samples], block[samples:, samples:]
    misfit = cp.sum_squares(cp.multiply(mask, block[:samples, samples:]) - y)
    problem = cp.Problem(
        cp.Minimize((misfit + tau * cp.real(toeplitz[0, 0] + cp.trace(own))) / 2),
        [block >> 0, toeplitz[:-1, :-1] == toeplitz[1:, 1:]],
    )

    def solve(given: np.ndarray, weight: float, observed: np.ndarray) -> Peer:
        y.value, tau.value, mask.value = (
            np.atleast_2d(given.astype(complex) * observed).T,
            float(weight),
            1.0 * observed[:, None],
        )
        value = problem.solve("SCS", warm_start=False, eps_abs=accuracy, eps_rel=accuracy)
        return Peer(value, problem.solver_stats.solve_time or np.nan)

    return solve


def objective(y: np.ndarray, tau: Any, found: sparse.Solution, observed: Any = True) -> np.ndarray:
    """The objective at the reported atoms, in double precision, over any leading axes."""
    frequencies, amplitudes = (
        np.asarray(found.frequencies, float),
        np.asarray(found.amplitudes, complex),
    )
    waves = np.exp(2j * np.pi * frequencies[..., None] * np.arange(y.shape[-1]))
    misfit = np.where(observed, y - (amplitudes[..., None] * waves).sum(-2), 0)
    return np.asarray(np.square(np.abs(misfit)).sum(-1) / 2 + tau * np.abs(amplitudes).sum(-1))


def _beside_scs(problems: Problems, solvers: Mapping[str, Callable]) -> dict[str, Any]:
    """In each round SCS and ADMM solve an eighth of the problems, and `anm` all of them."""
    count, samples = problems.y.shape
    shares = np.split(np.arange(count), _ROUNDS)
    batches = {
        "anm": [problems] * _ROUNDS,
        "anm_admm": [jax.tree.map(lambda x, s=s: x[s], problems) for s in shares],
    }
    compile_s = {  # The first call also runs once.
        name: timing.seconds(functools.partial(solve, *batches[name][0]))
        for name, solve in solvers.items()
    }
    peer, answers = scs(samples, 1e-4), []
    times: dict[str, list[float]] = {name: [] for name in solvers}
    for turn, share in enumerate(shares):
        answers += [peer(problems.y[i], problems.tau[i], np.ones(samples, bool)) for i in share]
        for name, solve in solvers.items():
            batch = batches[name][turn]
            times[name].append(
                timing.median(solve, *batch, rounds=1 if name == "anm_admm" else 3) / len(batch.y)
            )
    values, peer_s = np.array(answers).T
    figures: dict[str, Any] = {"scs": {"seconds_per_problem": peer_s.mean()}}
    for name, solve in solvers.items():
        found = jax.tree.map(
            lambda *x: np.concatenate(x)[:count], *(solve(*b) for b in batches[name])
        )
        figures[name] = {
            "ratio": peer_s.mean() / np.mean(times[name]),
            "seconds_per_problem": np.mean(times[name]),
            "compile_seconds": compile_s[name],
            "solved": found.converged.mean(),
            "mean_iterations": found.iterations.mean(),
            "largest_objective_difference": np.abs(objective(*problems, found) / values - 1).max(),
        }
    return figures


def _alone(solve: Callable, problems: Problems, rounds: int = 3) -> dict[str, Any]:
    found = jax.device_get(solve(*problems))
    return {
        "seconds_per_problem": timing.median(solve, *problems, rounds=rounds) / len(problems.y),
        "solved": found.converged.mean(),
        "mean_atoms": (found.amplitudes != 0).sum(1).mean(),
    }


def _crowded(scatterers: int, missing: float, count: int = 128) -> dict[str, Any]:
    """Scatterers at random places in 1,024 samples, at SNRs from 10 to 40 dB."""
    rng = np.random.default_rng(scatterers)
    cycles = (
        rng.random((scatterers, 1)) * np.arange(1024) + rng.random((scatterers, 1))
        for _ in range(count)
    )
    clean = np.array([rng.uniform(0.3, 1, scatterers) @ np.exp(2j * np.pi * x) for x in cycles])
    y, tau = with_noise(rng, clean, rng.uniform(10, 40, count))
    solve = functools.partial(sparse.anm_batch, observed=rng.random(y.shape) >= missing)
    return _alone(solve, Problems(y, tau * (1 - missing) ** 0.5), rounds=1)


def _joint(count: int = 8, pulses: int = 10) -> dict[str, Any]:
    """Bursts of six scatterers that fade, in 64 samples at 20 dB, one to a call."""
    rng, peer, ours, theirs = np.random.default_rng(3), scs(64, 1e-4, pulses), [], []
    for _ in range(count):
        waves = np.exp(2j * np.pi * rng.random((6, 1)) * np.arange(64))
        clean = rng.normal(size=(pulses, 6, 2)) @ [1, 1j] @ waves
        sigma = float(sim.noise_for_snr(clean, 20.0))
        y = (clean + sigma * rng.normal(size=(pulses, 64, 2)) @ [1, 1j] / 2**0.5).astype(
            np.complex64
        )
        tau = float(sparse.weight_for_noise(sigma, 64, pulses))
        ours.append(
            (sparse.anm_joint(y, tau).converged, timing.median(sparse.anm_joint, y, tau, rounds=5))
        )
        theirs.append(peer(y, tau, np.ones(64, bool)).seconds)
    (solved, seconds), peer_s = np.mean(ours, 0), np.mean(theirs)
    return {
        "seconds_per_problem": seconds,
        "solved": solved,
        "scs_seconds": peer_s,
        "ratio": peer_s / seconds,
    }


def measure() -> dict[str, Any]:
    """All problems are simulated. The ratios are those at 20 dB."""
    solvers = dict[str, Callable](anm=sparse.anm_batch, anm_admm=jax.jit(jax.vmap(sparse.anm_admm)))
    usual = _beside_scs(six_scatterers(0, 256, 64, 20.0), solvers)
    rng = np.random.default_rng(2)
    names, aspects_deg = ("T72", "BMP2", "BTR70", "2S1"), rng.uniform(0, 360, 128)
    echoes = np.concatenate([sim.bursts(sim.vehicle(n), aspects_deg, 0.0, 1)[:, 0] for n in names])
    return {
        "ratios": {name: usual[name]["ratio"] for name in solvers},
        "at_20_db": usual,
        "at_40_db": _beside_scs(six_scatterers(1, 64, 64, 40.0), solvers),
        "vehicles_by_snr_db": {
            snr_db: _alone(solvers["anm"], with_noise(rng, echoes, snr_db))
            for snr_db in (0, 10, 20, 30)
        },
        "vmapped_on_one_core": _alone(
            jax.jit(jax.vmap(sparse.anm)), six_scatterers(0, 256, 64, 20.0)
        ),
        "joint": _joint(),
        "hundreds_in_1024_samples": {
            "100 scatterers with 30 % missing": _crowded(100, 0.3),
            "200 scatterers": _crowded(200, 0.0),
        },
        "by_samples": {
            samples: _alone(solvers["anm"], six_scatterers(0, 256, samples, 20.0))
            for samples in (64, 128, 256, 512, 1024)
        },
    }


if __name__ == "__main__":
    timing.main(__doc__, measure)
