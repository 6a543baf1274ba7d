"""Generating measured MSTAR profiles from class and aspect, judged at 17° and at 15°.

It needs `HRRPJAX_DATA`: see docs/experiments.md.

    python -m experiments.run --config=generation/mstar --workdir=runs/mstar
"""

from ml_collections import ConfigDict

from experiments.configs import generators


def get_config() -> ConfigDict:
    """The experiment at the `cpu` budget."""
    config = generators.get_config(on_ships=False)
    config.title = "Generating measured vehicles"
    config.study = "mstar"
    config.train_share = 0.85
    for model in config.models:
        config.budgets.paper[model].update({"steps": 6000, "aspect_jitter_deg": 2.5})
    return config
