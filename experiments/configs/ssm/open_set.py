"""Rejecting a simulated vehicle that the library lacks, at a calibrated threshold.

The SSM-ANM paper leaves this to future work.

    python -m experiments.run --config=ssm/open_set --workdir=runs/open_set
"""

from ml_collections import ConfigDict

from experiments.configs import matching
from experiments.ssm.settings import CONTROL


def get_config() -> ConfigDict:
    """The experiment at the `cpu` budget."""
    config = matching.get_config()
    config.title = "Unknown targets"
    config.study = "open_set"
    config.methods = ("speckle", "ssm-anm", "ssm-omp", "ssm-anm-separate", "hsm-omp", CONTROL)
    config.cpi = 10
    config.snr_db = 20.0
    config.false_rejection = 0.05
    config.budgets.smoke.false_rejection = 0.2
    return config
