"""Table 13: from a plain 1D-CNN to CROF-Net, one module at a time."""

import dataclasses
import itertools
from collections.abc import Iterator
from pathlib import Path

import flax.linen as nn
import jax
import numpy as np
from ml_collections import ConfigDict

from experiments.crofnet import methods as known
from experiments.crofnet import paper, tables
from experiments.crofnet.settings import read_recipe
from experiments.crofnet.trials import compare
from experiments.studies import Study
from experiments.summary import Record
from hrrpjax import baselines, fewshot, signal
from hrrpjax.data import Classifier, Method, ProfileSet
from hrrpjax.plots.page import Section

_ADDS = {
    "base": "nothing: a 1D-CNN with batch norm and a linear head",
    "g1": "EDA-Aug: moment matching and augmentation",
    "g2": "SPA-IN: the Conformer in the CNN's place",
    "g3": "OMS-ArcFace: the head and its penalty, and the frozen stem",
    "crofnet": "RAPC: the prototype and consistency terms",
}


def study(config: ConfigDict, workdir: Path) -> Study:
    """The five rungs. All have CROF-Net's steps, batches and optimiser."""
    recipe = read_recipe(config)
    head_alone = recipe.objective._replace(consistency_weight=0.0, prototype_weight=0.0)
    rungs = {
        "base": _with_linear_head(recipe, baselines.Cnn(), is_augmented=False),
        "g1": _with_linear_head(recipe, baselines.Cnn(), is_augmented=True),
        "g2": _with_linear_head(recipe, recipe.backbone, is_augmented=True),
        "g3": known.crofnet(dataclasses.replace(recipe, objective=head_alone)),
        "crofnet": known.crofnet(recipe),
    }
    return compare(config, workdir, rungs, sections)


def sections(config: ConfigDict, records: list[Record]) -> Iterator[Section]:
    """Each rung against the one before it."""
    before = {name: last for last, name in itertools.pairwise(_ADDS)}
    for _, section in tables.accuracies(records, before, "the row above"):
        yield tables.beside(
            section,
            paper.ABLATION.note,
            ["Paper's, 1 / 5 / 10 shots", "Adds"],
            lambda name: [*paper.ABLATION.triples(name), _ADDS[name]],
        )


def _with_linear_head(recipe: fewshot.Recipe, network: nn.Module, is_augmented: bool) -> Method:
    def fit(
        key: jax.Array, measured: ProfileSet, simulated: ProfileSet | None = None
    ) -> Classifier:
        if simulated is not None and is_augmented:
            domains = map(fewshot.as_domain, (simulated, measured))
            matched = fewshot.match_moments(*domains, recipe.matching)
            simulated = dataclasses.replace(simulated, profiles=np.asarray(matched.profiles))
        stages = recipe.schedule(len(measured), 0 if simulated is None else len(simulated))
        schedule = baselines.Schedule(
            recipe.epochs,
            recipe.min_steps,
            stages.get("pretrain", 0),
            0.5,
            recipe.batch_size,
            recipe.learning_rate,
            recipe.weight_decay,
            recipe.augmentation if is_augmented else signal.Augmentation.none(),
        )
        return baselines.softmax_classifier(
            key, measured, simulated, network=network, schedule=schedule
        )

    return fit
