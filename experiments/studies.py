"""Every experiment is a study: parts that are stored as soon as they are measured, and a report.

A config names its study by `task` and `study`, which are a package here and a module in it. That
module has a function `study(config, workdir)`, which checks the config and returns a `Study`.
"""

import contextlib
import functools
import importlib
import pkgutil
import threading
from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import jax
import numpy as np
from ml_collections import ConfigDict

from experiments import workdir as folder
from experiments.configuration import check_choices
from experiments.report import Report, budget_note, settings_section, write_report
from hrrpjax import devices
from hrrpjax.cli.terminal import progress_bar
from hrrpjax.plots.page import Section

TASKS = ("crofnet", "ssm", "generation", "simulator")

_DRAWING = threading.Lock()  # Matplotlib is not safe in threads.

_Result = TypeVar("_Result")


class Part(NamedTuple):
    """Flat records, and the arrays behind the report's figures."""

    records: list[dict[str, Any]]
    arrays: dict[str, np.ndarray]


Plan = dict[str, Callable[[], Part]]  # by a name for the part's file


class Findings(NamedTuple):
    """The records and the arrays of all parts together, and each part by its name."""

    records: list[dict[str, Any]]
    arrays: dict[str, np.ndarray]
    parts: dict[str, Part]


class Study(NamedTuple):
    """What to measure, and how to report it.

    Attributes:
        plan: the parts.
        data: `measured` or `simulated`.
        lead: the report's first paragraph.
        sections: the rest of it.
        inputs: see `workdir.claim`.
        untimed: the parts that may run side by side, in threads.
        facts: gives further fields of `results.json`.
    """

    plan: Plan
    data: str
    lead: str
    sections: Callable[[Findings], Iterable[Section]]
    inputs: str | None = None
    untimed: Collection[str] = ()
    facts: Callable[[], Mapping[str, Any]] = dict


def open_study(config: ConfigDict, workdir: Path) -> Study:
    """Check `config` and its data, and plan its study. Nothing is written."""
    check_choices("task", (config.get("task"),), TASKS)
    names = [x.name for x in pkgutil.iter_modules([str(Path(__file__).with_name(config.task))])]
    modules = {name: importlib.import_module(f"experiments.{config.task}.{name}") for name in names}
    studies = {name: x.study for name, x in modules.items() if hasattr(x, "study")}
    check_choices("study", (config.get("study"),), tuple(studies))
    return studies[config.study](config, workdir)


def run_study(config: ConfigDict, workdir: Path) -> Report:
    """Measure the parts that `workdir` still lacks, then write the results and the report."""
    study = open_study(config, workdir)
    paths = {name: workdir / "trials" / f"{name}.npz" for name in study.plan}
    with folder.claim(workdir, config.to_dict(), study.inputs):
        waiting = [name for name, path in paths.items() if not folder.has_trial(path)]
        if done := len(paths) - len(waiting):
            print(f"continuing: {done} of {len(paths)} parts are done")
        with contextlib.closing(_measure(study, waiting)) as measured:
            for name, part in progress_bar(measured, total=len(paths), initial=done, unit="part"):
                folder.write_trial(paths[name], *part)
        parts = {name: Part(*folder.read_trial(path)) for name, path in paths.items()}
        found = Findings(
            [{**record, "data": study.data} for x in parts.values() for record in x.records],
            {name: array for x in parts.values() for name, array in x.arrays.items()},
            parts,
        )
        results = folder.write_results(workdir, config.to_dict(), found.records, **study.facts())
        lead = f"{study.lead} {budget_note(config.budget)}"
        with _DRAWING:
            sections = [*study.sections(found), settings_section(results)]
            report = Report(found.records, lead, sections)
            write_report(workdir / "report.html", config.title, report)
    return report


def count_workers() -> int:
    """One small network's step hardly gains from a second core, so parts share the cores out.

    Programs that span several devices must not run side by side: they could wait for one another.
    """
    return min(devices.count_cores(), 4) if jax.device_count() == 1 else 1


def side_by_side(jobs: Sequence[Callable[[], _Result]]) -> Iterator[_Result]:
    """The jobs' results as they come, from `count_workers` threads."""
    if min(workers := count_workers(), len(jobs)) < 2:
        yield from (job() for job in jobs)
        return
    pool = ThreadPoolExecutor(workers)
    try:
        yield from (job.result() for job in as_completed(map(pool.submit, jobs)))
    finally:  # No job may write to a folder once its lock is given up.
        pool.shutdown(cancel_futures=True)


def _measure(study: Study, names: list[str]) -> Generator[tuple[str, Part]]:
    def measure(name: str) -> tuple[str, Part]:
        return name, study.plan[name]()

    yield from side_by_side([functools.partial(measure, x) for x in names if x in study.untimed])
    yield from (measure(name) for name in names if name not in study.untimed)
