"""Recognition of simulated vehicles that are partly under cover.

The SSM-ANM paper leaves this to future work.

    python -m experiments.run --config=ssm/occlusion --workdir=runs/occlusion
"""

from ml_collections import ConfigDict

from experiments.configs import matching
from experiments.ssm.settings import CONTROL


def get_config() -> ConfigDict:
    """The experiment at the `cpu` budget."""
    config = matching.get_config()
    config.title = "Occluded targets"
    config.study = "occlusion"
    config.methods = (
        "speckle",
        "ssm-anm-occluded",
        "ssm-anm",
        "ssm-anm-separate",
        "hsm-omp",
        CONTROL,
    )
    config.cpi = 10
    config.snr_db = 20.0
    config.hidden_shares = (0.0, 0.1, 0.2, 0.3, 0.4, 0.5)
    config.budgets.smoke.hidden_shares = (0.0, 0.3)
    return config
