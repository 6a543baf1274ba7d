"""The CROF-Net paper's sweep over m, the angular margin in radians.

    python -m experiments.run --config=crofnet/margin --workdir=runs/margin

It runs on MSTAR. --config.protocol picks another data set: see docs/experiments.md.
"""

from ml_collections import ConfigDict

from experiments.comparison.settings import crofnet_config


def get_config() -> ConfigDict:
    """The experiment at the `cpu` budget."""
    config = crofnet_config("CROF-Net against its margin", "sweep")
    config.update({"shots": (10,), "swept": "margin", "points": (0.0, 0.15, 0.3, 0.5)})
    return config
