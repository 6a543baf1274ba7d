"""Few-shot recognition on simulated vehicles. It needs no data and takes a few minutes.

The protocol of the CROF-Net paper's Table 6, with a second simulated domain, the field, in the
place of measurements. At the `cpu` budget the network is half as wide as the paper's.

    python -m experiments.run --config=crofnet/demo --workdir=runs/demo
"""

from ml_collections import ConfigDict

from experiments.crofnet.settings import base_config, halve_network


def get_config() -> ConfigDict:
    """The experiment at the `cpu` budget."""
    config = base_config("CROF-Net on simulated vehicles", protocol="field")
    config.episodes = 2
    config.simulator.rows_per_class = 105
    halve_network(config)
    config.recipe.simulated_epochs = 14
    config.recipe.epochs = 120
    return config
