"""A study is made of parts, each of which is stored as soon as it is measured."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np
from ml_collections import ConfigDict

from experiments import workdir as folder
from experiments.report import Outcome, Section, budget_note, settings_section, write_report
from hrrpjax.cli.terminal import progress_bar


class Part(NamedTuple):
    """Flat records, and the arrays behind the report's figures."""

    records: list[dict[str, Any]]
    arrays: dict[str, np.ndarray]


Plan = dict[str, Callable[[], Part]]  # by a name for the part's file


class Study(NamedTuple):
    """What to measure, and how to report it.

    Attributes:
        plan: the parts.
        data: `measured` or `simulated`.
        lead: the report's first paragraph.
        sections: the rest of it, from all parts joined.
        inputs: see `workdir.claim`.
        untimed: the parts that may run side by side, in threads.
    """

    plan: Plan
    data: str
    lead: str
    sections: Callable[[Part], Iterable[Section]]
    inputs: str | None = None
    untimed: Collection[str] = ()


def run_study(study: Study, config: ConfigDict, workdir: Path) -> Outcome:
    """Measure the parts that `workdir` still lacks, then write the results and the report."""
    paths = {name: workdir / "trials" / f"{name}.npz" for name in study.plan}
    with folder.claim(workdir, config.to_dict(), study.inputs):
        waiting = [name for name, path in paths.items() if not folder.has_trial(path)]
        if done := len(paths) - len(waiting):
            print(f"continuing: {done} of {len(paths)} parts are done")
        measured = _measure(study, waiting)
        for name, part in progress_bar(measured, total=len(paths), initial=done, unit="part"):
            folder.write_trial(paths[name], *part)
        parts = [Part(*folder.read_trial(path)) for path in paths.values()]
        whole = Part(
            [{**record, "data": study.data} for part in parts for record in part.records],
            {name: array for part in parts for name, array in part.arrays.items()},
        )
        results = folder.write_results(workdir, config.to_dict(), whole.records)
        lead = f"{study.lead} {budget_note(config.budget)}"
        content = [*study.sections(whole), settings_section(results)]
        write_report(workdir / "report.html", config.title, lead, content)
    return Outcome(whole.records, lead, content)


def count_workers() -> int:
    """One small network's step hardly gains from a second core, so parts share the cores out.

    Programs that span several devices must not run side by side: they could wait for one another.
    """
    return min(os.cpu_count() or 1, 4) if jax.device_count() == 1 else 1


def _measure(study: Study, names: list[str]) -> Iterator[tuple[str, Part]]:
    def measure(name: str) -> tuple[str, Part]:
        return name, study.plan[name]()

    workers = count_workers()
    together = [name for name in names if workers > 1 and name in study.untimed]
    with ThreadPool(workers) as pool:
        yield from pool.imap_unordered(measure, together)
    yield from (measure(name) for name in names if name not in together)
