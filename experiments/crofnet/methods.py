"""The methods that a comparison can name."""

import dataclasses
import functools
import importlib.util
import inspect
import runpy
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
from ml_collections import ConfigDict

from experiments.configuration import UsageError, check_choices
from experiments.crofnet.settings import read_recipe
from hrrpjax import baselines, fewshot, recognition
from hrrpjax.data import Classifier, Method, ProfileSet

PEER = "multirocket-hydra"
CLASSICAL = ("svm", "knn", "template")
NEURAL = ("cnn", "resnet", "vit", "protonet", "maml", "dann")


def find(config: ConfigDict, name: str) -> Method:
    """A built-in method, or the function `fit` of a user's `.py` file."""
    if name.endswith(".py"):
        return _own(config, name)
    name = name.lower()
    check_choices("methods", (name,), (*recognition.METHODS, PEER))
    if min(config.steps, config.svm_gamma) < 0:
        raise UsageError("config.steps and config.svm_gamma must not be negative")
    if name == PEER:
        if not all(map(importlib.util.find_spec, ("aeon", "torch"))):
            raise UsageError(f"{name} needs aeon and torch: install the extra peers")
        return baselines.multirocket_hydra
    if name == "kernel":  # with its probabilities, which cost it no further fit
        return functools.partial(
            recognition.fit,
            subcell=config.alignment == "subcell",
            hidden_aspect=config.hidden_aspect,
        )
    method: Callable[..., Classifier] = recognition.find_method(name)
    recipe = read_recipe(config)
    recipe = dataclasses.replace(recipe, min_steps=max(recipe.min_steps, config.steps))
    if name == "crofnet":
        return crofnet(recipe)
    if name == "svm":
        return functools.partial(method, gamma=config.svm_gamma)
    if "schedule" not in inspect.signature(method).parameters:
        return method
    if not config.steps:
        return functools.partial(method, schedule=schedule(config, name))
    return functools.partial(_with_steps_of, recipe, config, name)


def _with_steps_of(
    recipe: fewshot.Recipe,
    config: ConfigDict,
    name: str,
    key: jax.Array,
    measured: ProfileSet,
    simulated: ProfileSet | None = None,
    **settings: Any,
) -> Classifier:
    """A neural baseline that makes as many updates in each stage as CROF-Net does."""
    stages = recipe.schedule(len(measured), 0 if simulated is None else len(simulated))
    equal = {"epochs": recipe.epochs, "min_steps": recipe.min_steps}
    equal |= {"simulated_steps": stages["pretrain"]} if "pretrain" in stages else {}
    settings = {"schedule": schedule(config, name, **equal), **settings}
    return recognition.find_method(name)(key, measured, simulated, **settings)


def default(name: str, argument: str) -> Any:
    """The value that a neural baseline has been tuned to."""
    return inspect.signature(recognition.find_method(name)).parameters[argument].default


def schedule(config: ConfigDict, name: str, **changes: int) -> baselines.Schedule:
    """A neural baseline's schedule, with `changes`, made longer or shorter by `config.effort`."""
    own = default(name, "schedule")._replace(**changes)
    return own._replace(
        epochs=round(config.effort * own.epochs),
        min_steps=max(1, round(config.effort * own.min_steps)),
        simulated_steps=max(1, round(config.effort * own.simulated_steps)),
    )


def crofnet(recipe: fewshot.Recipe) -> Method:
    """CROF-Net with these settings."""
    return functools.partial(fewshot.crofnet, recipe=recipe)


def _own(config: ConfigDict, name: str) -> Method:
    fit = runpy.run_path(name).get("fit") if Path(name).is_file() else None
    if not callable(fit):
        raise UsageError(f"{name} must be a file that defines fit(key, measured, simulated=None)")
    if "sim+measured" in config.trainings and len(inspect.signature(fit).parameters) < 3:
        raise UsageError(
            f"the fit of {name} takes no simulated rows: set config.trainings=measured"
        )
    return fit
