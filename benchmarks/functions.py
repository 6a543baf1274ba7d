"""The library's entry points in a running program: the first call, the next, and ten times as much.

python -m benchmarks.functions --json functions.json

The data is random or simulated, in shapes that no default was chosen on.
"""

import functools
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import jax
import numpy as np

from benchmarks import timing
from hrrpjax import (
    ProfileSet,
    baselines,
    io,
    kernel,
    matching,
    metrics,
    recognition,
    signal,
    sim,
    sparse,
)

Jobs = Iterator[tuple[str, str, Callable[[], Any]]]  # A name, what it is given, and the call.

_BAND = signal.Band(16e9, 750e6, 96)


def _jobs(factor: int, folder: Path) -> Jobs:
    key, rng = jax.random.key(factor), np.random.default_rng(factor)
    vehicles = {name: sim.vehicle(name) for name in ("T62", "M35", "ZSU23", "D7")}
    aspects_deg, sensor = np.linspace(0, 360, 50 * factor), sim.Sensor(_BAND, 160, pulses=4)
    simulate = functools.partial(sim.simulate, key, vehicles, aspects_deg, sensor=sensor)
    yield "sim.simulate", f"{4 * len(aspects_deg)} rows", simulate
    yield from _of_profiles(key, simulate(), folder)

    some_deg = rng.uniform(0, 180, 20 * factor)
    echoes = functools.partial(sim.bursts, vehicles["T62"], some_deg, 1.0, 8, _BAND)
    yield "sim.bursts", f"{len(some_deg)} bursts", echoes
    yield from _of_bursts(np.asarray(sim.add_noise(key, echoes(), 15.0)), some_deg)

    mesh, few_deg = sim.aircraft("drone"), some_deg[: 2 * factor]
    trace = functools.partial(sim.trace, mesh, signal.Band(9e9, 4e8, 96).frequencies_hz, few_deg, 5)
    yield "sim.trace", f"{len(few_deg)} aspects", trace


def _of_profiles(key: jax.Array, data: ProfileSet, folder: Path) -> Jobs:
    def job(function: Callable[..., Any], *args: Any) -> tuple[str, str, Callable[[], Any]]:
        package = function.__module__.split(".")[1]
        return f"{package}.{function.__name__}", f"{len(data)} rows", lambda: function(*args)

    rows = data.profiles
    yield job(io.save, folder / "rows.npz", data)
    yield job(io.load, folder / "rows.npz")
    yield job(signal.align_circular, rows)
    yield job(signal.resample, rows, 1.3, 128)
    yield job(signal.to_spectrum, rows)
    yield job(metrics.frechet_distance, rows[::2], rows[1::2])
    yield job(metrics.nearest_rows, rows[::2], rows[1::2])
    yield job(baselines.svm, key, data)
    yield job(kernel.fit, key, data)
    yield job(recognition.fit, key, data)
    recogniser = recognition.fit(key, data)
    yield job(kernel.scores, recogniser.model, rows)
    yield job(recognition.predict, recogniser, data)
    yield job(recognition.evaluate, key, recogniser, data)
    yield job(recognition.save_recogniser, folder / "model", recogniser)
    yield job(recognition.load_recogniser, folder / "model")


def _of_bursts(spectra: np.ndarray, aspects_deg: np.ndarray) -> Jobs:
    bursts, pulses = np.asarray(signal.to_profile(spectra)), spectra[:, 0]
    taus = np.asarray(sparse.weight_for_noise(sim.noise_for_snr(spectra, 15.0), _BAND.samples))
    problems, given = f"{len(pulses)} problems", f"{len(bursts)} bursts"
    yield "sparse.anm_batch", problems, lambda: sparse.anm_batch(pulses, taus)
    for name in ("anm", "omp", "nomp", "basis_pursuit"):
        yield (
            f"sparse.{name}",
            problems,
            functools.partial(_each, getattr(sparse, name), pulses, taus),
        )
    yield "sparse.anm_joint", given, functools.partial(_each, sparse.anm_joint, spectra, 2 * taus)
    yield "matching.signatures", given, lambda: matching.signatures(bursts)
    types = [f"type {number % 4}" for number in range(len(bursts))]
    build = functools.partial(matching.build_library, bursts, types, aspects_deg)
    yield "matching.build_library", given, build
    library = build()
    yield "matching.match", f"{given}, as many templates", lambda: matching.match(library, bursts)


def _each(function: Callable[..., Any], *rows: np.ndarray) -> list[Any]:
    return [function(*row) for row in zip(*rows, strict=True)]


def measure() -> dict[str, Any]:
    """All in one process, so a first call may find some of its parts compiled."""
    found: dict[str, Any] = {}
    with tempfile.TemporaryDirectory() as folder:
        for name, given, job in _jobs(1, Path(folder)):
            first = timing.seconds(job)
            found[name] = {"given": given, "first": first, "again": timing.median(job, rounds=3)}
        for name, _, job in _jobs(10, Path(folder)):
            found[name]["tenfold"] = timing.median(job, rounds=1)
    ratios = {name: 10 * x["again"] / x["tenfold"] for name, x in found.items()}
    return {"ratios": ratios, "seconds": found}


if __name__ == "__main__":
    timing.main(__doc__, measure)
