"""Run an SSM-ANM config's parts, then write its results and its report."""

import importlib
import sys
from pathlib import Path

from ml_collections import ConfigDict
from tqdm import tqdm

from experiments import workdir as folder
from experiments.errors import check_choices
from experiments.report import budget_note, settings_section, write_report
from experiments.ssm import settings
from experiments.ssm.parts import Part

# Each is a module with `ORIGIN`, `DATA`, `plan(config)` and `sections(config, part)`.
STUDIES = ("extraction", "score_matrix", "snr_sweep", "field", "open_set", "occlusion", "measured")


def run(config: ConfigDict, workdir: Path) -> None:
    """Run whatever `workdir` still lacks. Nothing is written until config and data are checked."""
    check_choices("study", (config.study,), STUDIES)
    settings.check(config)
    study = importlib.import_module(f"experiments.ssm.{config.study}")
    plan = study.plan(config)
    paths = {name: workdir / "trials" / f"{name}.npz" for name in plan}
    with folder.claim(workdir, config.to_dict()):
        waiting = [name for name in plan if not paths[name].exists()]
        if done := len(plan) - len(waiting):
            print(f"continuing: {done} of {len(plan)} parts are done")
        interval_s = 0.5 if sys.stderr.isatty() else 60
        for name in tqdm(
            waiting, total=len(plan), initial=done, unit="part", mininterval=interval_s
        ):
            folder.write_trial(paths[name], *plan[name]())
        parts = [Part(*folder.read_trial(path)) for path in paths.values()]
        whole = Part(
            [{**record, "data": study.DATA} for part in parts for record in part.records],
            {name: array for part in parts for name, array in part.arrays.items()},
        )
        results = folder.write_results(workdir, config.to_dict(), whole.records)
        lead = f"{study.ORIGIN} ANM's solver is {config.solver}. {budget_note(config.budget)}"
        content = [*study.sections(config, whole), settings_section(results)]
        write_report(workdir / "report.html", config.title, lead, content)
