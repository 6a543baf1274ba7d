"""The CROF-Net paper's sweep over K, the sub-centers of each class.

    python -m experiments.run --config=crofnet/sub_centers --workdir=runs/sub_centers

It runs on MSTAR. --config.protocol picks another data set: see docs/experiments.md.
"""

from ml_collections import ConfigDict

from experiments.comparison.settings import crofnet_config


def get_config() -> ConfigDict:
    """The experiment at the `cpu` budget."""
    config = crofnet_config("CROF-Net against its sub-centers", "sweep")
    config.update({"shots": (10,), "swept": "sub_centers", "points": (1, 3, 5, 8)})
    return config
