"""What a sweep costs: its compilations, the persistent cache, and episodes under `vmap`.

python -m benchmarks.sweeps --json sweeps.json
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import jax
import numpy as np

from benchmarks import timing
from hrrpjax import ProfileSet, fewshot

SETTING = ("budget=smoke", "shots=1", "repeats=0", "trainings=sim+measured")


def demo_command(workdir: Path, *settings: str) -> list[str]:
    """The runner, on one setting of the demo with a tiny network."""
    options = [f"--config.{setting}" for setting in (*SETTING, *settings)]
    run = [sys.executable, "-m", "experiments.run", "--config=crofnet/demo"]
    return [*run, f"--workdir={workdir}", *options]


def with_cache(folder: Path) -> dict[str, str]:
    """The environment of a run whose compilation cache is in `folder`."""
    others = {name: x for name, x in os.environ.items() if name != "JAX_COMPILATION_CACHE_DIR"}
    return others | {"XDG_CACHE_HOME": str(folder)}


def _run(workdir: Path, cache: Path, episodes: int) -> dict[str, float]:
    command, start = demo_command(workdir, f"episodes={episodes}"), time.perf_counter()
    env = with_cache(cache) | {"JAX_LOG_COMPILES": "1"}
    log = subprocess.run(command, env=env, check=True, capture_output=True, text=True).stderr
    count = log.count("Finished XLA compilation")
    return {"seconds": time.perf_counter() - start, "compilations": count}


def _together(count: int = 10) -> dict[str, float]:
    """Episodes of 50 steps of the half-width network, by which the ablations are run."""
    rng, network = np.random.default_rng(0), fewshot.Conformer((32, 64, 128), feed_forward=128)
    recipe = fewshot.Recipe(network, epochs=0, min_steps=50)
    shots = ProfileSet(rng.random((50, 128)), np.arange(50) % 10, tuple("0123456789"))
    runs = [fewshot.Run(jax.random.key(n), shots, None, recipe) for n in range(count)]
    jobs: dict[str, Any] = {
        "in_turn": lambda: [fewshot.fit(*run) for run in runs],
        "together": lambda: fewshot.fit_together(runs),
    }
    return timing.race(jobs, 3)


def measure() -> dict[str, Any]:
    """Whole runs of the runner, the first two with an empty cache, and then the library alone."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        one, ten = (_run(folder / f"run{n}", folder / f"cache{n}", n) for n in (1, 10))
        cached = _run(folder / "again", folder / "cache1", 1)
    seconds = _together()
    return {
        "ratios": {
            "cache": one["seconds"] / cached["seconds"],
            "together": seconds["in_turn"] / seconds["together"],
        },
        "one_episode": one,
        "ten_episodes": ten,
        "cached_seconds": cached["seconds"],
        "ten_trainings_seconds": seconds,
    }


if __name__ == "__main__":
    timing.main(__doc__, measure)
