"""The CROF-Net paper's Table 13: from a plain 1D-CNN to CROF-Net, one module at a time.

    python -m experiments.run --config=crofnet/ablation --workdir=runs/ablation

It runs on MSTAR. --config.protocol picks another data set: see docs/experiments.md.
"""

from ml_collections import ConfigDict

from experiments.comparison.settings import crofnet_config


def get_config() -> ConfigDict:
    """The experiment at the `cpu` budget."""
    return crofnet_config("CROF-Net, module by module", "ablation")
