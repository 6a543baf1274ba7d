"""The generation paper's Table I on simulated ships, with controls and the scores it lacks.

python -m experiments.run --config=generation/conditioning --workdir=runs/conditioning
"""

from ml_collections import ConfigDict

from experiments.generation.settings import ships_config


def get_config() -> ConfigDict:
    """The experiment at the `cpu` budget."""
    config = ships_config("What each condition adds", "conditioning", ("ddpm", "gan"))
    config.conditionings = ("none", "aspect", "dimensions", "both")
    return config
