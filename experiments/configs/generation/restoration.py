"""Occluded, jammed and noisy MSTAR profiles, restored by a DDPM and then recognised.

It needs `HRRPJAX_DATA`: see docs/experiments.md.

    python -m experiments.run --config=generation/restoration --workdir=runs/restoration
"""

from ml_collections import ConfigDict

from experiments.configs import generators


def get_config() -> ConfigDict:
    """The experiment at the `cpu` budget."""
    config = generators.get_config(models=("ddpm",), on_ships=False)
    config.title = "Restoring damaged profiles"
    config.study = "restoration"
    config.protocol = "sector"  # or "tuning", or "full", which has no shots and no episodes
    config.shots = 10
    config.episodes = 10
    config.damages = ("occluded", "jammed", "noisy")
    config.draws = 32
    config.recogniser = "kernel"
    config.ddpm.aspect_jitter_deg = 5.0  # Few shots lie far apart.
    config.budgets.smoke.update({"episodes": 1, "draws": 2, "recogniser": "knn"})
    del config["scored_on"], config["sampler"], config.budgets.smoke["sampler"]
    return config
