"""The CROF-Net paper's Table 14: the weights of the orthogonal, consistency and prototype terms.

    python -m experiments.run --config=crofnet/loss_weights --workdir=runs/loss_weights

It runs on MSTAR. --config.protocol picks another data set: see docs/experiments.md.
"""

from ml_collections import ConfigDict

from experiments.comparison.settings import crofnet_config


def get_config() -> ConfigDict:
    """The experiment at the `cpu` budget."""
    config = crofnet_config("CROF-Net's loss weights", "loss_weights")
    config.shots = (10,)
    config.betas = (0.5, 1.0, 1.0, 2.0, 1.0, 1.0, 0.5, 0.1, 0.0, 1.0, 1.0, 1.0)
    config.gammas = (0.5, 0.1, 0.5, 0.5, 1.0, 0.5, 0.1, 0.1, 0.5, 0.0, 0.5, 0.5)
    config.deltas = (1.0, 1.0, 0.5, 1.0, 1.0, 2.0, 0.5, 0.1, 1.0, 1.0, 0.0, 1.0)
    return config
