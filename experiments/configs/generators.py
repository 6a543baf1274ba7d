"""The values from which each config that trains generators starts."""

from ml_collections import ConfigDict

from experiments.generation.settings import as_dict
from hrrpjax.generative import Diffusion, Gan, PaperDiffusion, Sampler, Size, narrow_recipe


def get_config(models: tuple[str, ...] = ("ddpm", "gan"), on_ships: bool = True) -> ConfigDict:
    """Narrow networks, and under the `paper` budget ours at the paper's sizes."""
    config = ConfigDict({"task": "generation", "budget": "cpu", "models": models})
    config.scored_on = "test"  # or "validation", to tune
    config.seeds = {"data": 0, "split": 1, "training": 2, "sampling": 3}
    config.sampler = vars(Sampler()).copy()
    config.checkpoint_every = 2000
    config.budgets = {"smoke": {"sampler": {"steps": 3}}, "paper": {"checkpoint_every": 4000}}
    tiny = Size((4,), 1, 8, 8)
    for name in models:
        config[name] = as_dict(narrow_recipe(name, by_class=not on_ships))
        config.budgets.paper[name] = as_dict(Diffusion() if name == "ddpm" else Gan())
        smoke = as_dict(Diffusion(tiny) if name == "ddpm" else Gan(tiny, tiny))
        config.budgets.smoke[name] = smoke | {"steps": 3, "batch_size": 8}
    if on_ships:  # as many simulated ones as the paper has real ones
        config.ships = {"count": 700, "training_rows": 40, "held_out_rows": 720}  # rows of each
        config.queries = 2000
        for name in models:  # 25 epochs
            config.budgets.paper[name].steps = PaperDiffusion().steps
        config.budgets.paper.update({"ships": {"training_rows": 1300}, "queries": 8000})
        config.budgets.smoke.ships = {"count": 40, "training_rows": 6, "held_out_rows": 6}
    return config
