"""Fit each method on each episode, and score it under each condition."""

import functools
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jax
import numpy as np
from ml_collections import ConfigDict
from sklearn.metrics import roc_auc_score

from experiments.comparison import conditions, methods
from experiments.crofnet.protocols import ALL, Shots, open_protocol
from experiments.errors import UsageError, check_choices
from experiments.report import Outcome, Section, Table
from experiments.studies import Part, Plan, Study, run_study
from experiments.summary import Record, estimate, group, paired_difference
from hrrpjax import ProfileSet, metrics
from hrrpjax.data import Classifier


def run(config: ConfigDict, workdir: Path) -> Outcome:
    """Run whatever `workdir` still lacks. Nothing is written until config and data are checked."""
    check_choices("conditions", config.conditions, tuple(conditions.DESCRIPTIONS))
    chosen = {Path(name).stem: methods.find(config, name) for name in config.methods}
    if not 0 < len(chosen) == len(config.methods) or not config.conditions:
        raise UsageError("give one or more config.methods, named apart, and config.conditions")
    if min((config.episodes, *config.shots)) < 1:
        raise UsageError("config.episodes and config.shots must be at least 1")
    protocol = open_protocol(config, workdir)

    def fit(method: str, episode: int, data: ProfileSet) -> Classifier:
        key = jax.random.fold_in(jax.random.key(config.seeds.training), episode)
        return chosen[method](key, ProfileSet(conditions.prepare(data.profiles), *data.labelled()))

    def closed(view: str, shots: Shots, episode: int, method: str) -> Iterator[dict[str, Any]]:
        train, test = protocol.split(view, shots, episode)
        classify, key = fit(method, episode, train), jax.random.key(config.seeds.corruption)
        for condition in config.conditions:
            found = classify(
                conditions.under(jax.random.fold_in(key, episode), test.profiles, condition)
            )
            is_right = found.scores.argmax(1) == test.labels
            shares = found.probabilities
            error = None if shares is None else metrics.calibration_error(shares.max(1), is_right)
            yield {"condition": condition, "accuracy": float(is_right.mean()), "ece": error}

    def open_set(view: str, shots: Shots, episode: int, method: str) -> Iterator[dict[str, Any]]:
        train, test = protocol.split(view, shots, episode)
        names = train.labelled()[1]
        strangers = [names[(2 * episode + k) % len(names)] for k in range(2)]
        known = train.take(~np.isin(train.row_names(), strangers))
        classify = fit(
            method, episode, known.with_classes([x for x in names if x not in strangers])
        )
        best = classify(conditions.prepare(test.profiles)).scores.max(1)
        auroc = roc_auc_score(~np.isin(test.row_names(), strangers), best)
        yield {"condition": "open-set", "left_out": ", ".join(strangers), "auroc": float(auroc)}

    def part(measure: Any, **setting: Any) -> Part:
        return Part([setting | figures for figures in measure(**setting)], {})

    all_shots: list[Shots] = [*config.shots] or [ALL]
    plan: Plan = {}
    for measure, counts, episodes in (
        (closed, all_shots, config.episodes),
        (open_set, all_shots[-1:], min(config.open_set_episodes, config.episodes)),
    ):
        for values in itertools.product(config.views, counts, range(episodes), chosen):
            setting = dict(zip(("view", "shots", "episode", "method"), values, strict=True))
            # The peer gives no scores by which a stranger could be told.
            if measure is closed or setting["method"] != "multirocket-hydra":
                name = "-".join(map(str, (measure.__name__, *values)))
                plan[name] = functools.partial(part, measure, **setting)
    lead = (
        f"{protocol.origin} Every method gets the same aligned rows and their labels, with no "
        "aspects and no simulated data."
    )
    data = "measured" if protocol.is_measured else "simulated"
    return run_study(Study(plan, data, lead, _sections), config, workdir)


def _sections(found: Part) -> Iterator[Section]:
    for (view, condition), records in group(found.records, "view", "condition").items():
        if condition == "open-set":
            text = (
                "Two classes are left out of training, a different pair in each episode. AUROC is "
                "the chance that a known target has a higher best score than a stranger."
            )
            yield Section(f"The {view} view: unknown targets", text, _table(records, "auroc", 1, 3))
            continue
        text = (
            f"{conditions.DESCRIPTIONS[condition]} Accuracy in percent, as mean ± standard "
            "error. In brackets is the difference from the first method, paired by episode."
        )
        yield Section(f"The {view} view: {condition}", text, _table(records, "accuracy", 100, 1))
        if condition == "clean" and (sure := [r for r in records if r["ece"] is not None]):
            text = (
                "The mean gap between confidence and accuracy in 15 bins. Few test rows inflate it."
            )
            yield Section(f"The {view} view: calibration error", text, _table(sure, "ece", 1, 3))


def _table(records: list[Record], value: str, scale: float, digits: int) -> Table:
    cells, counts = (
        group(records, "method", "shots"),
        [shots for (shots,) in group(records, "shots")],
    )
    names = [name for (name,) in group(records, "method")]

    def cell(name: str, shots: Shots) -> str:
        own, first = cells[name, shots], cells[names[0], shots]
        gap = paired_difference(own, first, value, "episode").text(scale, digits, signed=True)
        return estimate(r[value] for r in own).text(scale, digits) + f" ({gap})" * (
            own is not first
        )

    header = [
        f"{shots} {'rows' if shots == ALL else 'shot' + 's' * (shots != 1)}" for shots in counts
    ]
    return Table(["Method", *header], [[name, *(cell(name, x) for x in counts)] for name in names])
