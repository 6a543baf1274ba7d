"""Kill the runner at seeded random moments, continue each run, and compare its records.

python -m benchmarks.interruption --json interruption.json
"""

import json
import subprocess
import tempfile
import time
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import timing
from benchmarks.sweeps import demo_command, with_cache

KILLS = 20

# Two episodes of two stages, which spend much of their time on checkpoints.
_SETTINGS = ("episodes=2", "recipe.min_steps=100", "checkpoint_every=5")


def _run(workdir: Path, kill_after_s: float | None = None) -> float:
    """The seconds from the folder's claim to the results, or to the kill."""
    command, env = demo_command(workdir, *_SETTINGS), with_cache(workdir.parent)
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, env=env, stdout=quiet, stderr=quiet) as process:
        while process.poll() is None and not (workdir / "config.json").exists():
            time.sleep(0.01)
        start = time.time()
        try:
            if process.wait(kill_after_s):
                raise subprocess.CalledProcessError(process.returncode, command)
        except subprocess.TimeoutExpired:
            process.kill()
            return time.time() - start
    return (workdir / "results.json").stat().st_mtime - start


def _records(workdir: Path) -> Any:
    return json.loads((workdir / "results.json").read_text("utf-8"))["records"]


def measure() -> dict[str, Any]:
    """Each kill is of a fresh run, by SIGKILL. Nothing is timed, so two run at once."""
    with tempfile.TemporaryDirectory() as name, ThreadPool(2) as pool:
        folder = Path(name)
        _run(folder / "unbroken")
        span_s = _run(folder / "cached")

        def kill(number: int, share: float) -> dict[str, bool]:
            _run(workdir := folder / str(number), share * span_s)
            found = {
                "before_the_results": not (workdir / "results.json").exists(),
                "inside_a_checkpoint": any(workdir.rglob("*tmp*")),
            }
            _run(workdir)
            return found | {"equal_records": _records(workdir) == _records(folder / "unbroken")}

        kills = pool.starmap(kill, enumerate(np.random.default_rng(0).random(KILLS)))
    counts = {name: sum(one[name] for one in kills) for name in kills[0]}
    return {"ratios": {}, "kills": KILLS, **counts}


if __name__ == "__main__":
    timing.main(__doc__, measure)
