"""The methods that a comparison can name."""

import functools
import importlib.util
import inspect
import runpy
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
from jax.tree_util import Partial
from ml_collections import ConfigDict

from experiments.crofnet.settings import read_recipe
from experiments.errors import UsageError, check_choices
from hrrpjax import baselines, fewshot, kernel, recognition
from hrrpjax.data import Classifier, Method, ProfileSet, Scored

PEER = "multirocket-hydra"
CLASSICAL: dict[str, Method] = {
    "svm": baselines.svm,
    "knn": baselines.knn,
    "template": baselines.template_matching,
}
NEURAL: dict[str, Callable[..., Classifier]] = {
    "cnn": baselines.cnn,
    "resnet": baselines.resnet,
    "vit": baselines.vit,
    "protonet": baselines.protonet,
    "maml": baselines.maml,
    "dann": baselines.dann,
}


def find(config: ConfigDict, name: str) -> Method:
    """A built-in method, or the function `fit` of a user's `.py` file."""
    if name.endswith(".py"):
        return _own(config, name)
    methods: dict[str, Method] = {
        "kernel": _kernel,
        "crofnet": crofnet(read_recipe(config)),
        **CLASSICAL,
        **{x: functools.partial(NEURAL[x], schedule=schedule(config, x)) for x in NEURAL},
        PEER: baselines.multirocket_hydra,
    }
    check_choices("methods", (name,), tuple(methods))
    if name == PEER and not all(map(importlib.util.find_spec, ("aeon", "torch"))):
        raise UsageError(f"{name} needs aeon and torch: install the extra peers")
    return methods[name]


def default(name: str, argument: str) -> Any:
    """The value that a neural baseline has been tuned to."""
    return inspect.signature(NEURAL[name]).parameters[argument].default


def schedule(config: ConfigDict, name: str) -> baselines.Schedule:
    """A neural baseline's own schedule, made longer or shorter by `config.effort`."""
    own = default(name, "schedule")
    return own._replace(
        epochs=round(config.effort * own.epochs),
        min_steps=max(1, round(config.effort * own.min_steps)),
        simulated_steps=max(1, round(config.effort * own.simulated_steps)),
    )


def crofnet(recipe: fewshot.Recipe) -> Method:
    """CROF-Net behind the shared interface. It alone can do without measured rows."""

    def fit(
        key: jax.Array, measured: ProfileSet, simulated: ProfileSet | None = None
    ) -> Classifier:
        model = fewshot.fit(key, measured if len(measured) else None, simulated, recipe).model
        return Partial(_by_cosine, model)

    return fit


@jax.jit
def _by_cosine(model: fewshot.Model, profiles: jax.Array) -> Scored:
    features = fewshot.features(model, profiles)
    return Scored(fewshot.class_cosines(features, model.params["centers"]), None, features)


def _kernel(
    key: jax.Array, measured: ProfileSet, simulated: ProfileSet | None = None
) -> Classifier:
    """Just what `hrrpjax fit` does. The rows that it scores are aligned already."""
    fitted = recognition.fit(key, measured, simulated)
    return Partial(_by_kernel, fitted.model, fitted.sharpness)


@jax.jit
def _by_kernel(model: kernel.Model, sharpness: float, profiles: jax.Array) -> Scored:
    scores = kernel.scores(model, profiles)
    return Scored(scores, jax.nn.softmax(sharpness * scores))


def _own(config: ConfigDict, name: str) -> Method:
    fit = runpy.run_path(name).get("fit") if Path(name).is_file() else None
    if not callable(fit):
        raise UsageError(f"{name} must be a file that defines fit(key, measured, simulated=None)")
    if "sim+measured" in config.trainings and len(inspect.signature(fit).parameters) < 3:
        raise UsageError(
            f"the fit of {name} takes no simulated rows: set config.trainings=measured"
        )
    return fit
