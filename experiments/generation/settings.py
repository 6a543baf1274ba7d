"""The settings that generation configs share, and their way to and from the library's recipes."""

from typing import Any

from ml_collections import ConfigDict

from experiments.configuration import check_limits
from experiments.errors import UsageError, check_choices
from hrrpjax.generative import Diffusion, Gan, Sampler, Size, check_recipe, narrow_recipe

MODELS: dict[str, type[Diffusion | Gan]] = {"ddpm": Diffusion, "gan": Gan}

_TINY = Size((4,), 1, 8, 8)
_LEAST = {
    "checkpoint_every": 1,
    "queries": 2,
    "ships.count": 20,
    "ships.training_rows": 2,
    "ships.held_out_rows": 3,
}


def base_config(
    title: str, study: str, models: tuple[str, ...], by_class: bool = False
) -> ConfigDict:
    """Narrow networks, with the paper's own under its budget."""
    least: dict[str, Any] = {"steps": 3, "batch_size": 8}
    recipes: dict[str, tuple[Diffusion | Gan, ...]] = {
        "cpu": tuple(narrow_recipe(name, by_class) for name in MODELS),
        "smoke": (Diffusion(_TINY, **least), Gan(_TINY, _TINY, **least)),
        "paper": (Diffusion(), Gan()),
    }
    sized = {
        budget: {name: as_dict(x) for name, x in zip(MODELS, pair, strict=True) if name in models}
        for budget, pair in recipes.items()
    }
    config = ConfigDict({"task": "generation", "title": title, "study": study, "budget": "cpu"})
    config.models = models
    config.scored_on = "test"  # or "validation", to tune
    config.seeds = {"data": 0, "split": 1, "training": 2, "sampling": 3}
    config.sampler = vars(Sampler()).copy()
    config.checkpoint_every = 2000
    config.update(ConfigDict(sized.pop("cpu")))
    config.budgets = sized
    config.budgets.paper.checkpoint_every = 4000
    config.budgets.smoke.sampler = {"steps": 3}
    return config


def ships_config(title: str, study: str, models: tuple[str, ...]) -> ConfigDict:
    """`base_config` on as many simulated ships as the paper has real ones."""
    config = base_config(title, study, models)
    config.ships = {"count": 700, "training_rows": 40, "held_out_rows": 720}  # rows of each
    config.queries = 2000
    config.budgets.paper.update({"ships": {"training_rows": 1300}, "queries": 8000})
    config.budgets.smoke.ships = {"count": 40, "training_rows": 6, "held_out_rows": 6}
    return config


def as_dict(recipe: Diffusion | Gan) -> dict[str, Any]:
    """A recipe as settings."""
    return {key: x._asdict() if isinstance(x, Size) else x for key, x in vars(recipe).items()}


def recipe(config: ConfigDict, model: str) -> Diffusion | Gan:
    """The recipe that `config.ddpm` or `config.gan` describes."""
    fields = config[model].to_dict().items()
    given: dict[str, Any] = {key: Size(**x) if isinstance(x, dict) else x for key, x in fields}
    return MODELS[model](**given)


def sampler(config: ConfigDict, **changes: Any) -> Sampler:
    """The sampler that `config.sampler` describes, but for `changes`."""
    try:
        return Sampler(**{**config.sampler, **changes})
    except ValueError as error:
        raise UsageError(f"config: {error}") from error


def check(config: ConfigDict) -> None:
    """Refuse settings that no study could run on."""
    check_limits(config, _LEAST, may_repeat=(".channels",))
    check_choices("models", config.models, tuple(name for name in MODELS if name in config))
    check_choices("scored_on", (config.scored_on,), ("test", "validation"))
    sampler(config)
    for model in config.models:
        try:
            check_recipe(recipe(config, model))
        except ValueError as error:
            raise UsageError(f"config.{model}: {error}") from error
