"""Generating measured MSTAR profiles from class and aspect, judged at 17° and at 15°.

It needs `HRRPJAX_DATA`: see docs/data.md.

    python -m experiments.run --config=generation/mstar --workdir=runs/mstar
"""

from ml_collections import ConfigDict

from experiments.generation.settings import base_config
from hrrpjax.generative import Size


def get_config() -> ConfigDict:
    """The experiment at the `cpu` budget."""
    config = base_config("Generating measured vehicles", "mstar", ("ddpm", "gan"))
    config.train_share = 0.85
    # The rows are few and each class has its own pattern, so most weights go to the embedding.
    for model, steps in (("ddpm", 12_000), ("gan", 3000)):
        config[model].update({"steps": steps, "aspect_jitter_deg": 1.0})
        config[model].size = Size((32, 48), 1, 192, 4)._asdict()
        config.budgets.paper[model].update({"steps": 6000, "aspect_jitter_deg": 1.0})
    return config
