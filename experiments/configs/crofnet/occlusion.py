"""The CROF-Net paper's Table 7: test profiles with 30 % of the target hidden.

    python -m experiments.run --config=crofnet/occlusion --workdir=runs/occlusion

It runs on MSTAR. --config.protocol picks another data set: see docs/experiments.md.
"""

from ml_collections import ConfigDict

from experiments.comparison.settings import fault_config


def get_config() -> ConfigDict:
    """The experiment at the `cpu` budget."""
    return fault_config("CROF-Net under occlusion", "occluded")
