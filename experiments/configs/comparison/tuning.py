"""Each baseline beside variants of its settings, on MSTAR's tuning sector.

    python -m experiments.run --config=comparison/tuning --workdir=runs/tuning

The baselines' defaults were chosen with this.
"""

from ml_collections import ConfigDict

from experiments.comparison.settings import BASELINES, study_config


def get_config() -> ConfigDict:
    """The experiment at the `cpu` budget."""
    config = study_config("The baselines and their variants", "tuning", protocol="tuning")
    config.update({"methods": BASELINES, "shots": (5,), "episodes": 4})
    return config
