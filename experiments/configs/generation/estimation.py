"""Simulated ships' lengths and aspects, from a DDPM run backward and from the TLOP formula.

python -m experiments.run --config=generation/estimation --workdir=runs/estimation
"""

from ml_collections import ConfigDict

from experiments.configs import generators


def get_config() -> ConfigDict:
    """The experiment at the `cpu` budget."""
    config = generators.get_config(models=("ddpm",))
    config.title = "Length and aspect from profiles"
    config.study = "estimation"
    config.looks = (1, 10, 30)  # in a track
    config.budgets.smoke.looks = (1, 2)
    return config
