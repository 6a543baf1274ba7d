"""The default matcher beside SSM-ANM and correlation, under one hardship at a time.

python -m experiments.run --config=ssm/robustness --workdir=runs/robustness
"""

from ml_collections import ConfigDict

from experiments.configs import matching
from experiments.ssm.robustness import HARDSHIPS
from experiments.ssm.settings import CLEANED, CONTROL


def get_config() -> ConfigDict:
    """The experiment at the `cpu` budget."""
    config = matching.get_config()
    config.title = "Matching under hardships"
    config.study = "robustness"
    config.methods = ("speckle", "ssm-anm", CONTROL, CLEANED)
    config.hardships = tuple(HARDSHIPS)
    config.cpi = 10
    config.snr_db = 15.0
    config.budgets.smoke.hardships = ("sparse", "spikes", "narrower")
    return config
