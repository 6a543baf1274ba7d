"""The settings that generation configs share, and their way to and from the library's recipes."""

from typing import Any

from ml_collections import ConfigDict

from experiments.configuration import UsageError, check_choices, check_limits
from hrrpjax.generative import Diffusion, Gan, PaperDiffusion, PaperGan, Sampler, Size, check_recipe
from hrrpjax.generative.recipe import GeneratorRecipe

MODELS: dict[str, type[GeneratorRecipe]] = {"ddpm": Diffusion, "gan": Gan}
PAPER_MODELS: dict[str, type[GeneratorRecipe]] = {"ddpm": PaperDiffusion, "gan": PaperGan}

_LEAST = {
    "checkpoint_every": 1,
    "queries": 2,
    "ships.count": 20,
    "ships.training_rows": 2,
    "ships.held_out_rows": 3,
}


def as_dict(recipe: GeneratorRecipe) -> dict[str, Any]:
    """A recipe as settings."""
    return {key: x._asdict() if isinstance(x, Size) else x for key, x in vars(recipe).items()}


def recipe(config: ConfigDict, model: str) -> GeneratorRecipe:
    """The recipe that `config.ddpm` or `config.gan` describes."""
    fields = config[model].to_dict().items()
    given: dict[str, Any] = {key: Size(**x) if isinstance(x, dict) else x for key, x in fields}
    return (PAPER_MODELS if config.get("recipes") == "paper" else MODELS)[model](**given)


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
    check_choices("scored_on", (config.get("scored_on", "test"),), ("test", "validation"))
    check_choices("recipes", (config.get("recipes", "paper"),), ("paper",))
    if "sampler" in config:
        sampler(config)
    for model in config.models:
        try:
            check_recipe(recipe(config, model))
        except ValueError as error:
            raise UsageError(f"config.{model}: {error}") from error
