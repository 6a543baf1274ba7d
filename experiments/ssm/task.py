"""Check an SSM-ANM config, and run the study that it names."""

import functools
import importlib
from pathlib import Path

from ml_collections import ConfigDict

from experiments.errors import check_choices
from experiments.report import Outcome
from experiments.ssm import settings
from experiments.studies import Study, run_study

# Each is a module with `ORIGIN`, `DATA`, `plan(config)` and `sections(config, part)`.
STUDIES = ("extraction", "score_matrix", "snr_sweep", "field", "open_set", "occlusion", "measured")


def run(config: ConfigDict, workdir: Path) -> Outcome:
    """Run whatever `workdir` still lacks. Nothing is written until config and data are checked."""
    check_choices("study", (config.study,), STUDIES)
    settings.check(config)
    study = importlib.import_module(f"experiments.ssm.{config.study}")
    lead = f"{study.ORIGIN} ANM's solver is {config.solver}."
    sections = functools.partial(study.sections, config)
    return run_study(Study(study.plan(config), study.DATA, lead, sections), config, workdir)
