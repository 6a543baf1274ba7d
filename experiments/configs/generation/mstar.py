"""Generating measured MSTAR profiles from class and aspect, judged at 17° and at 15°.

It needs `HRRPJAX_DATA`: see docs/data.md.

    python -m experiments.run --config=generation/mstar --workdir=runs/mstar
"""

from ml_collections import ConfigDict

from experiments.generation.settings import base_config


def get_config() -> ConfigDict:
    """The experiment at the `cpu` budget."""
    config = base_config("Generating measured vehicles", "mstar", ("ddpm", "gan"))
    config.train_share = 0.85
    return config
