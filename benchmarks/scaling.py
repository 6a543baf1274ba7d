"""How time and memory grow with ten times the profiles, templates or samples. It needs Linux.

python -m benchmarks.scaling --json scaling.json
"""

import concurrent.futures
import functools
import multiprocessing
import re
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import numpy as np

from benchmarks import timing
from hrrpjax import ProfileSet, devices, fewshot, generative, matching, sim, sparse
from hrrpjax.signal import to_profile

Job = Callable[[], Any]


def crofnet_fit(count: int, folder: Path) -> Job:
    """One epoch of each stage, on `count` simulated profiles and a fifth as many measured ones."""
    recipe = fewshot.Recipe(epochs=1, simulated_epochs=1, min_steps=1)
    sets = _labelled(count // 5), _labelled(count)
    return functools.partial(fewshot.fit, jax.random.key(0), *sets, recipe)


def crofnet_predict(count: int, folder: Path) -> Job:
    """Label profiles that are mapped from a file."""
    model = fewshot.init_model(jax.random.key(0), 10, 128)
    return functools.partial(fewshot.predict, model, _mapped(folder, count, 128))


def ddpm_fit(count: int, folder: Path) -> Job:
    """A tenth of an epoch of the narrow DDPM, streamed from a file."""
    recipe, rows = generative.narrow_recipe("ddpm"), ProfileSet(_mapped(folder, count, 200))
    recipe = recipe.replace(steps=count // (10 * recipe.batch_size))
    return functools.partial(generative.fit, jax.random.key(0), rows, (), recipe)


def ddpm_sample(count: int, folder: Path) -> Job:
    """Draw from the narrow DDPM with the default sampler."""
    generator = ddpm_fit(640, folder)().generator
    return functools.partial(generative.sample, jax.random.key(0), generator, count)


def anm(count: int, folder: Path) -> Job:
    """Solve problems of 64 samples, each of three scatterers at about 20 dB."""
    rng = np.random.default_rng(0)
    y = np.exp(2j * np.pi * rng.random((count, 3, 1)) * np.arange(64)).sum(1)
    y += rng.normal(0, 0.12, (count, 64, 2)) @ [1, 1j]
    tau = np.full(count, sparse.weight_for_noise(0.17, 64))
    return functools.partial(devices.map_rows, sparse.anm, y, tau)


def match(count: int, folder: Path) -> Job:
    """Rank 32 queries against a library of a few vehicles' templates, repeated."""
    echoes = sim.bursts(sim.vehicle("T72"), np.arange(32.0), 1.0)
    queries = matching.signatures(to_profile(sim.add_noise(jax.random.key(0), echoes, 20.0)))
    rows = np.arange(count) % len(echoes)
    templates = jax.tree.map(lambda x: x[rows], queries)
    library = matching.from_signatures(templates, [*map(str, rows % 4)], np.arange(count) / 1e3)
    return functools.partial(matching.match_signatures, library, queries)


CASES: dict[Callable[[int, Path], Job], int] = {
    crofnet_fit: 5000,
    crofnet_predict: 10_000,
    ddpm_fit: 100_000,
    ddpm_sample: 486,
    anm: 2000,
    match: 10_000,
}


def _labelled(count: int) -> ProfileSet:
    rng, names = np.random.default_rng(count), tuple("0123456789")
    profiles = rng.random((count, 128), np.float32)
    return ProfileSet(profiles, np.arange(count) % 10, names, rng.uniform(0, 360, count))


def _mapped(folder: Path, count: int, cells: int) -> np.ndarray:
    rows = np.lib.format.open_memmap(folder / f"{count}.npy", "w+", np.float32, (count, cells))
    np.random.default_rng(0).random(dtype=np.float32, out=rows)
    rows.flush()
    return rows


def _megabytes() -> float:
    """What the process holds, less the pages of mapped files, which the system can take back."""
    (found,) = re.findall(r"RssAnon:\s*(\d+)", Path("/proc/self/status").read_text("utf-8"))
    return int(found) / 1e3


def _cost(case: Callable[[int, Path], Job], count: int, folder: Path) -> dict[str, float]:
    """Of the runs after the first, which compiles."""
    job = case(count, folder)
    rounds = int(np.clip(10 / timing.seconds(job), 1, 9))
    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        running, peak = (
            pool.submit(lambda: [timing.seconds(job) for _ in range(rounds)]),
            _megabytes(),
        )
        while not running.done():
            time.sleep(0.02)
            peak = max(peak, _megabytes())
    return {"count": count, "seconds": float(np.median(running.result())), "peak_mb": peak}


def measure() -> dict[str, Any]:
    """Each size in a process of its own, on random or simulated data."""
    fresh = multiprocessing.get_context("spawn")
    with (
        tempfile.TemporaryDirectory() as folder,
        concurrent.futures.ProcessPoolExecutor(1, fresh, max_tasks_per_child=1) as pool,
    ):
        found = {
            case.__name__: [
                pool.submit(_cost, case, n, Path(folder)).result() for n in (count, 10 * count)
            ]
            for case, count in CASES.items()
        }
    # The peer is linear growth.
    ratios = {name: 10 * few["seconds"] / many["seconds"] for name, (few, many) in found.items()}
    return {"ratios": ratios, "costs": found}


if __name__ == "__main__":
    timing.main(__doc__, measure)
