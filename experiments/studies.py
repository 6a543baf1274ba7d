"""A study is made of parts, each of which is stored as soon as it is measured."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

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
    """What to measure, whether its `data` is measured or simulated, and how to report it."""

    plan: Plan
    data: str
    lead: str
    sections: Callable[[Part], Iterable[Section]]


def run_study(study: Study, config: ConfigDict, workdir: Path) -> Outcome:
    """Measure the parts that `workdir` still lacks, then write the results and the report."""
    paths = {name: workdir / "trials" / f"{name}.npz" for name in study.plan}
    with folder.claim(workdir, config.to_dict()):
        waiting = [name for name, path in paths.items() if not path.exists()]
        if done := len(paths) - len(waiting):
            print(f"continuing: {done} of {len(paths)} parts are done")
        for name in progress_bar(waiting, total=len(paths), initial=done, unit="part"):
            folder.write_trial(paths[name], *study.plan[name]())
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
