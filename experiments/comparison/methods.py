"""The methods that a comparison can name."""

import functools
import importlib.util
import runpy
from pathlib import Path

import jax
import numpy as np
from ml_collections import ConfigDict

from experiments.crofnet.settings import read_recipe
from experiments.errors import UsageError, check_choices
from hrrpjax import baselines, fewshot, recognition
from hrrpjax.data import Classifier, Method, ProfileSet, Scored


def find(config: ConfigDict, name: str) -> Method:
    """A built-in method, or the function `fit` of a user's `.py` file."""
    if name.endswith(".py"):
        if not Path(name).is_file() or "fit" not in (defined := runpy.run_path(name)):
            raise UsageError(f"{name} must be a file that defines fit(key, data)")
        return defined["fit"]
    methods: dict[str, Method] = {
        "kernel": _kernel,
        "crofnet": functools.partial(_crofnet, recipe=read_recipe(config)),
        "svm": baselines.svm,
        "knn": baselines.knn,
        "template": baselines.template_matching,
        "multirocket-hydra": baselines.multirocket_hydra,
    }
    check_choices("methods", (name,), tuple(methods))
    if name == "multirocket-hydra" and not all(map(importlib.util.find_spec, ("aeon", "torch"))):
        raise UsageError(f"{name} needs aeon and torch: install the extra peers")
    return methods[name]


def _kernel(key: jax.Array, data: ProfileSet) -> Classifier:
    """Just what `hrrpjax fit` and `hrrpjax predict` do."""
    recogniser = recognition.fit(key, data)

    def classify(profiles: np.ndarray) -> Scored:
        found = recognition.predict(recogniser, ProfileSet(profiles))
        return Scored(found.scores, found.probabilities)

    return classify


def _crofnet(key: jax.Array, data: ProfileSet, recipe: fewshot.Recipe) -> Classifier:
    model = fewshot.fit(key, data, None, recipe).model
    centers = model.params["centers"]
    return lambda x: Scored(np.asarray(fewshot.class_cosines(fewshot.features(model, x), centers)))
