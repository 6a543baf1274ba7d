"""The code that runs each kind of config. It is imported only when it is needed."""

import importlib
from pathlib import Path
from typing import TYPE_CHECKING

from ml_collections import ConfigDict

from experiments.errors import UsageError

if TYPE_CHECKING:
    from experiments.report import Outcome

_MODULES = {
    "crofnet": "crofnet.task",
    "ssm": "ssm.task",
    "generation": "generation.task",
    "comparison": "comparison.task",
    "tour": "tour",
}


def run(config: ConfigDict, workdir: Path) -> "Outcome":
    """Run whatever `workdir` still lacks of `config`, and write its results and its report."""
    if config.get("task") not in _MODULES:
        raise UsageError(f"the config's task must be one of: {', '.join(_MODULES)}")
    return importlib.import_module(f"experiments.{_MODULES[config.task]}").run(config, workdir)
