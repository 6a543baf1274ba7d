"""The chance of resolving two scatterers against their separation, by ANM and its rivals.

python -m experiments.run --config=ssm/resolution --workdir=runs/resolution
"""

from ml_collections import ConfigDict


def get_config() -> ConfigDict:
    """The experiment at the `cpu` budget."""
    config = ConfigDict({"task": "ssm", "study": "resolution", "budget": "cpu", "solver": "anm"})
    config.title = "Resolving a pair of scatterers"
    config.seeds = {"queries": 1}
    config.samples = 64
    config.separations_cells = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 1.0, 1.25, 1.5)
    config.snrs_db = (10.0, 30.0)  # of each scatterer, in one sample
    config.trials = 400
    smoke = {"trials": 4, "samples": 16, "separations_cells": (0.5, 2.0), "snrs_db": (30.0,)}
    config.budgets = {"smoke": smoke, "paper": {}}
    return config
