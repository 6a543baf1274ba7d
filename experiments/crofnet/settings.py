"""The settings that all CROF-Net configs share, and their way to and from a `Recipe`."""

import dataclasses
from typing import Any

from ml_collections import ConfigDict

from experiments.errors import UsageError
from hrrpjax.fewshot import Augmentation, Conformer, Matching, Objective, Recipe
from hrrpjax.signal import VIEWS

TRAININGS = ("simulated", "measured", "sim+measured")

_PARTS = {"objective": Objective, "augmentation": Augmentation, "matching": Matching}


def base_config(title: str, protocol: str) -> ConfigDict:
    """The paper's Table 6 on `protocol`, with the library's default recipe."""
    default = Recipe()
    whole = {"channels": default.backbone.channels, "feed_forward": default.backbone.feed_forward}
    tiny = {"channels": (4, 8, 8), "stem_width": 7, "feed_forward": 8}
    smoke = {
        "episodes": 1,
        "repeats": 1,
        "simulator": {"rows_per_class": 12, "field_rows_per_class": 12},
        "recipe": {"epochs": 0, "simulated_epochs": 0, "min_steps": 4, "backbone": tiny},
    }
    paper = {
        "episodes": 10,
        "repeats": 10,
        "simulator": {"rows_per_class": 135, "field_rows_per_class": 135},  # SAMPLE's mean
        "recipe": {"epochs": 200, "simulated_epochs": 200, "backbone": whole},
    }
    return ConfigDict(
        {
            "task": "crofnet",
            "title": title,
            "protocol": protocol,
            "paper_data": "SAMPLE",  # whose figures the report quotes: Table 6, or MTDSP's Table 9
            "budget": "cpu",
            "views": ("target",),
            "trainings": TRAININGS,
            "shots": (1, 5, 10),
            "episodes": 10,  # of each few-shot setting
            "repeats": 1,  # of the settings that use no shots, or all training rows
            "keep_all_checkpoints": False,  # or only those of each setting's first episode
            "checkpoint_every": 1000,
            "together": 1,  # episodes of a setting that train at once, under `vmap`
            "seeds": {"split": 0, "training": 1, "simulator": 2},
            "simulator": {"rows_per_class": 210, "field_rows_per_class": 56},
            "files": {"measured": "", "simulated": "", "test": ""},  # of the protocol `files`
            "recipe": _as_dict(default),
            "budgets": {"smoke": smoke, "paper": paper},
        }
    )


def mstar_config(title: str, protocol: str) -> ConfigDict:
    """`base_config` on all three views of MSTAR."""
    config = base_config(title, protocol)
    config.views = VIEWS
    # The simulator's fine detail is not that of the real vehicles, so lean on the shots.
    config.recipe.matching.prior_shots = 0.2
    config.recipe.matching.expansion = 0.6
    return config


def halve_network(config: ConfigDict) -> None:
    """Make the network half as wide as the paper's, which the `paper` budget undoes."""
    config.recipe.backbone.update({"channels": (32, 64, 128), "feed_forward": 128})


def width_note(config: ConfigDict) -> str:
    """A sentence and a space for the report, if the network is not the paper's."""
    channels, whole = config.recipe.backbone.channels, Conformer().channels
    return f"CROF-Net has {channels} channels, where the paper's has {whole}. " * (
        channels != whole
    )


def _as_dict(recipe: Recipe) -> dict[str, Any]:
    names = [field.name for field in dataclasses.fields(recipe.backbone)]
    sizes = {
        name: getattr(recipe.backbone, name) for name in names if name not in ("parent", "name")
    }
    parts = {name: getattr(recipe, name)._asdict() for name in _PARTS}
    return {**vars(recipe), **parts, "backbone": sizes}


def read_recipe(config: ConfigDict) -> Recipe:
    """The `Recipe` that `config.recipe` describes."""
    fields = config.recipe.to_dict()
    try:
        parts = {name: part(**fields[name]) for name, part in _PARTS.items()}
        return Recipe(**{**fields, **parts, "backbone": Conformer(**fields["backbone"])})
    except (TypeError, ValueError) as error:
        raise UsageError(f"config.recipe: {error}") from error
