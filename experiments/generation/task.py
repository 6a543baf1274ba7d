"""Check a generation config, and run the study that it names."""

from pathlib import Path

from ml_collections import ConfigDict

from experiments.errors import check_choices
from experiments.generation import conditioning, mstar, samplers, settings
from experiments.report import Outcome
from experiments.studies import run_study

STUDIES = {"conditioning": conditioning.study, "samplers": samplers.study, "mstar": mstar.study}


def run(config: ConfigDict, workdir: Path) -> Outcome:
    """Run whatever `workdir` still lacks. Nothing is written until config and data are checked."""
    check_choices("study", (config.study,), tuple(STUDIES))
    settings.check(config)
    return run_study(STUDIES[config.study](config, workdir), config, workdir)
