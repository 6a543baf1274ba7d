"""The same recognisers, trained on all measured MSTAR profiles at 17° and tested at 15°.

python -m experiments.run --config=comparison/mstar_full --workdir=runs/comparison_full
"""

from ml_collections import ConfigDict

from experiments.comparison.settings import comparison_config


def get_config() -> ConfigDict:
    """The experiment at the `cpu` budget."""
    config = comparison_config("Recognisers on measured MSTAR profiles: 17° to 15°", "full")
    config.update({"shots": (), "episodes": 1, "open_set_episodes": 0})
    config.update({"trainings": ("measured",), "measures_cost": False})
    config.recipe.epochs = 120
    return config
