"""Our rays beside full-wave and measured cross-sections, from the Austin RCS Benchmark Suite.

python -m experiments.run --config=simulator/full_wave --workdir=runs/full_wave
"""

from ml_collections import ConfigDict


def get_config() -> ConfigDict:
    """The experiment at the `cpu` budget."""
    config = ConfigDict({"task": "simulator", "study": "full_wave", "budget": "cpu"})
    config.title = "Rays beside a full-wave solver and a chamber"
    config.bodies = ("plate", "cobra_box", "prime")  # each is rcs/NAME.csv, with rcs/NAME.ply
    config.methods = ("ours", "no edges", "one bounce")
    config.every = 1  # of the tables' aspects
    config.budgets = {"smoke": {"every": 40}, "paper": {}}
    return config
