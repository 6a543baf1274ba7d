"""What all benchmarks share: the command line, fair timing, and the JSON that they write."""

import argparse
import json
import platform
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import jax
import numpy as np

from hrrpjax.devices import count_cores


def seconds(job: Callable[[], Any]) -> float:
    """The time until `job`'s result is ready."""
    start = time.perf_counter()
    jax.block_until_ready(job())
    return time.perf_counter() - start


def race(jobs: Mapping[str, Callable[[], Any]], rounds: int = 5) -> dict[str, float]:
    """Each job's median time. They take turns, after one untimed run in which they compile."""
    times = [[seconds(job) for job in jobs.values()] for _ in range(rounds + 1)]
    return dict(zip(jobs, np.median(times[1:], 0).tolist(), strict=True))


def median(function: Callable[..., Any], *args: Any, rounds: int = 5) -> float:
    """The median time of one call, as in `race`."""
    return race({"": lambda: function(*args)}, rounds)[""]


def _machine() -> str:
    kind, count = jax.devices()[0].device_kind, jax.device_count()
    cores = f"{count_cores()} {platform.machine()} cores"
    where = cores if jax.default_backend() == "cpu" else f"{count} {kind} and {cores}"
    return f"{where}, Python {platform.python_version()} and jax {jax.__version__}"


def main(description: str | None, measure: Callable[[], dict[str, Any]]) -> None:
    """Print the figures of `measure`, and write them to the file that `--json` names."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--json", type=Path, help="also write the figures to this file")
    path = parser.parse_args().json
    print(text := json.dumps(measure() | {"machine": _machine()}, indent=1))
    if path is not None:
        path.write_text(text, "utf-8")
