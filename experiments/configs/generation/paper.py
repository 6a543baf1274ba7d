"""The generation paper's Table I with its authors' own networks and recipes, on simulated ships.

The `cpu` budget trains both for 25 epochs of a twentieth as many profiles as the authors had,
under both conditions. That takes hours.

    python -m experiments.run --config=generation/paper --workdir=runs/paper
"""

from ml_collections import ConfigDict

from experiments.configs import generators
from experiments.generation.settings import as_dict
from hrrpjax.generative import PaperDiffusion, PaperGan, Size


def get_config() -> ConfigDict:
    """The experiment at the `cpu` budget."""
    config = generators.get_config(models=())
    config.title = "The authors' GAN and DDPM"
    config.study = "conditioning"
    config.recipes = "paper"
    config.models = ("gan", "ddpm")
    config.conditionings = ("both",)
    config.ships.training_rows = 65
    config.checkpoint_every = 500
    config.budgets.paper.conditionings = ("none", "aspect", "dimensions", "both")
    for name, recipe in (("gan", PaperGan()), ("ddpm", PaperDiffusion())):
        config[name] = as_dict(recipe.replace(steps=recipe.steps // 20))
        config.budgets.paper[name] = {"steps": recipe.steps}
        config.budgets.smoke[name] = as_dict(
            recipe.replace(size=Size((8,), 1, 8), steps=3, batch_size=8)
        )
    return config
