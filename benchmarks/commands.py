"""The command line: how soon its help comes, and how time and memory grow with the rows.

The peer is NumPy's `loadtxt`, which reads only a clean table of numbers. It needs Linux or macOS.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

import hrrpjax
from benchmarks import timing

ROWS = (3000, 30_000)


def cost(*words: object, **options: Any) -> dict[str, float]:
    """The time and the peak memory of one command, in a process with `Popen`'s `options`."""
    start, command = time.perf_counter(), [sys.executable, "-m", "hrrpjax", *map(str, words)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, **options) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(status, command)
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return {"seconds": round(time.perf_counter() - start, 2), "peak_mb": round(megabytes)}


def measure() -> dict[str, Any]:
    """Fit and predict on CSV files of random profiles of 128 cells."""
    os.environ["JAX_ENABLE_COMPILATION_CACHE"] = "0"  # every command as it is the first time
    found: dict[str, Any] = {"help_s": np.median([cost("--help")["seconds"] for _ in range(5)])}
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        table, model = Path(folder, "rows.csv"), Path(folder, "model")
        for rows in ROWS:
            values = np.c_[rng.integers(10, size=rows), rng.rayleigh(size=(rows, 128))]
            np.savetxt(table, values, "%.6g", ",")
            found[f"fit_{rows}"] = cost("fit", table, "--out", model)
            found[f"predict_{rows}"] = cost("predict", model, table, "--out", Path(folder, "out"))
        jobs = {
            "ours": lambda: hrrpjax.load(table),
            "peer": lambda: np.loadtxt(table, delimiter=","),
        }
        times = timing.race(jobs)
    return {"ratios": {"loadtxt": times["peer"] / times["ours"]}, "load_s": times["ours"], **found}


if __name__ == "__main__":
    timing.main(__doc__, measure)
