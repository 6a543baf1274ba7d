"""CROF-Net trained on all measured MSTAR profiles at 17° depression and tested at 15°.

    python -m experiments.run --config=crofnet/mstar_full --workdir=runs/full

Add simulated data with --config.trainings=simulated,measured,sim+measured.
"""

from ml_collections import ConfigDict

from experiments.crofnet.settings import mstar_config


def get_config() -> ConfigDict:
    """The experiment at the `cpu` budget."""
    config = mstar_config("CROF-Net on measured MSTAR profiles: 17° to 15°", protocol="full")
    config.trainings = ("measured",)
    config.shots = ()
    config.recipe.epochs = 120
    config.simulator.rows_per_class = 720
    config.budgets.paper.simulator.rows_per_class = 720
    return config
