"""Generating measured vehicles from class and aspect, and training a classifier on the result."""

import dataclasses
import functools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np
from ml_collections import ConfigDict

from experiments.configuration import UsageError
from experiments.datasets.outside import look_for, read_view
from experiments.generation import models, settings, tables
from experiments.studies import Findings, Part, Study
from experiments.summary import estimate
from hrrpjax import ProfileSet, generative, metrics, plots
from hrrpjax.data import stratified_split
from hrrpjax.plots.page import Section, TextTable
from hrrpjax.signal import unit_length

USED = ("aspect_deg", "class_name")
NORM = 100.0
ORIGIN = (
    "Measured MSTAR profiles of the target view, each scaled to a Euclidean length of 100, from "
    "Sandia National Laboratories for DARPA and AFRL. The paper has no figures on this data."
)
_AT_15, _PAIR = "_at_15deg", "nearest-pair"
_PAIR_KEY = (
    f"The two draws of {_PAIR} are the two nearest training rows. They are not independent, so its "
    "energy score is lower than any generator could earn with those rows."
)


class Data(NamedTuple):
    """The split of the 17° set, all of its rows that may be used, and the classifier's test set."""

    real: generative.Reference
    whole: ProfileSet
    judge: ProfileSet


def open_data(config: ConfigDict) -> Data:
    """To validate, the test rows are dropped, a second share is held out, and 15° is not read."""
    whole = scaled(read_view("target", 17, needs_aspects=True))
    keys = jax.random.split(jax.random.key(config.seeds.split), 3)
    try:
        split = stratified_split(keys[0], whole.labelled()[0], config.train_share)
        if config.scored_on == "validation":
            whole = whole.take(split.train)
            split = stratified_split(keys[1], whole.labelled()[0], config.train_share)
    except ValueError as error:
        raise UsageError(f"config.train_share: {error}") from error
    training, held_out = map(whole.take, split)
    if np.bincount(held_out.labelled()[0]).min() < 3:
        raise UsageError("config.train_share must hold out at least three rows of each class")
    real = generative.reference(keys[2], training, held_out, len(held_out))
    if config.scored_on == "validation":
        return Data(real, training, held_out)
    judge = scaled(
        read_view("target", 15, needs_aspects=bool(look_for("mstar/azimuths_15deg.csv")))
    )
    if (judge.class_names, judge.profiles.shape[1]) != (whole.class_names, whole.profiles.shape[1]):
        raise UsageError("the MSTAR files do not hold the same classes and cells")
    return Data(real, whole, judge)


def study(config: ConfigDict, workdir: Path) -> Study:
    """A part for each model, and one for the controls."""
    settings.check(config)
    data, sampler = open_data(config), settings.sampler(config)
    real, grid = data.real, even_aspects(data.whole)
    key, grid_key = jax.random.split(jax.random.key(config.seeds.sampling))

    def at_15(draw: Callable[[ProfileSet], dict[str, np.ndarray]]) -> tuple[dict, dict]:
        """Further fields for each source of `draw`, and its energy score at each row."""
        if config.scored_on != "test" or data.judge.aspect_deg is None:
            return {}, {}
        fields, energies = {}, {}
        for name, draws in draw(data.judge).items():
            scores = generative.score_distribution(draws, real.training, data.judge)
            fields[name] = {f"{field}{_AT_15}": x for field, x in scores._asdict().items()}
            energies[name + _AT_15] = np.asarray(metrics.energy_score(draws, data.judge.profiles))
        return fields, energies

    def blind(rows: ProfileSet) -> dict[str, np.ndarray]:
        pair = generative.nearest_profiles(key, real.training, rows, USED)
        return generative.control_draws(key, real.training, rows, USED) | {_PAIR: pair}

    def measure(model: str) -> Part:
        generator, _ = models.train(config, workdir, model, real.training, USED)
        given = generative.conditions_of(grid, USED)
        made = generative.sample(grid_key, generator, None, sampler, **given)
        scores = generative.evaluate(key, generator, real, sampler)._asdict()
        far, energies = at_15(
            lambda rows: {model: generative.draw_like(key, generator, rows, sampler)}
        )
        record = {"model": model, **scores, **judged(made, data.judge), **far.get(model, {})}
        return Part([record], {model: made.profiles, **energies})

    def controls() -> Part:
        found = generative.evaluate_controls(key, real, USED)
        records = {name: {"model": name, **scores._asdict()} for name, scores in found.items()}
        stand_ins = {
            "mean": generative.mean_profiles(real.training, grid, USED),
            "nearest-training": generative.nearest_profiles(grid_key, real.training, grid, USED)[0],
        }
        for name, profiles in stand_ins.items():
            records[name] |= judged(dataclasses.replace(grid, profiles=profiles), data.judge)
        pair = generative.nearest_profiles(key, real.training, real.queries, USED)
        records[_PAIR] = {"model": _PAIR, **generative.score(pair, real)._asdict()}
        far, energies = at_15(blind)
        rows = [record | far.get(name, {}) for name, record in records.items()]
        return Part([*rows, {"model": "real", **judged(data.whole, data.judge)}], energies)

    plan = {model: functools.partial(measure, model) for model in config.models}
    sections = functools.partial(_sections, config, data)
    return Study({**plan, "controls": controls}, "measured", ORIGIN, sections)


def even_aspects(data: ProfileSet) -> ProfileSet:
    """Empty rows, as many of each class as `data` has, spread evenly over the turn."""
    labels, names = data.labelled()
    aspects_deg = [(np.arange(count) + 0.5) * 360 / count for count in np.bincount(labels)]
    empty = np.zeros_like(data.profiles)
    return ProfileSet(
        empty, np.sort(labels), names, np.concatenate(aspects_deg), data.range_spacing_m
    )


def judged(made: ProfileSet, judge: ProfileSet) -> dict[str, Any]:
    """The Fréchet distance class by class, and the accuracy of 1-NN trained on `made` alone."""
    (labels, names), truth = made.labelled(), judge.labelled()[0]
    distances = {
        f"distance_{name}": metrics.frechet_distance(
            made.profiles[labels == label], judge.profiles[truth == label]
        )
        for label, name in enumerate(names)
    }
    nearest = metrics.nearest_rows(unit_length(judge.profiles), unit_length(made.profiles))
    accuracy = float(np.mean(labels[np.asarray(nearest.row)] == truth))
    return {
        "accuracy": accuracy,
        "class_distance": float(np.mean([*distances.values()])),
        **distances,
    }


def scaled(data: ProfileSet) -> ProfileSet:
    """Magnitudes, each row of the length `NORM`."""
    return dataclasses.replace(data, profiles=NORM * np.abs(np.asarray(unit_length(data.profiles))))


def _sections(config: ConfigDict, data: Data, found: Findings) -> Iterator[Section]:
    real, grid, names = data.real, even_aspects(data.whole), data.whole.labelled()[1]
    others = ("energy_score", "diversity", "novelty", "copies")
    yield Section(
        f"Held-out {config.scored_on} rows at 17°",
        f"{len(real.rows)} rows, each with {real.neighbours.near.sum(1).mean():.1f} held-out rows "
        f"of its class within ±2° on average, itself among them. {tables.CONTROLS_KEY} Held-out "
        f"rows are sparse, so same-target lies several degrees away. {_PAIR_KEY} "
        f"{tables.SCORES_KEY}",
        tables.table(
            [r for r in found.records if "psnr" in r], "model", *tables.PAPER_SCORES, *others
        ),
    )
    yield from _at_15_sections(data, found)
    records = [record for record in found.records if "accuracy" in record]
    yield Section(
        "The 15° set" if config.scored_on == "test" else "The validation rows, class by class",
        f"Each source gives {len(grid):,} profiles, and is judged by {len(data.judge):,} measured "
        "ones without their aspects. Accuracy is that of a nearest-neighbour classifier trained on "
        "that source alone. The source real is the measured 17° set.",
        tables.table(records, "model", "accuracy", "class_distance"),
    )
    rows = [[r["model"], *(f"{r[f'distance_{name}']:.1f}" for name in names)] for r in records]
    yield Section(
        "Fréchet distance by class", "Lower is better.", TextTable(["Model", *names], rows)
    )
    yield tables.networks(config, real, USED)

    shown = real.queries.take(np.linspace(0, len(real.rows) - 1, 4).astype(int))
    labels = shown.labelled()[0]
    titles = [
        f"{names[x]} at {a:.0f}°" for x, a in zip(labels, np.asarray(shown.aspect_deg), strict=True)
    ]
    drawn = {model: found.arrays[model] for model in config.models}
    closest = metrics.find_neighbours(shown, grid, window_deg=180).rows[:, 0]
    yield Section(
        "Generated beside real",
        "A held-out profile in grey, and one draw at its class and aspect in colour.",
        figure=plots.beside_real(
            dict(zip(titles, shown.profiles, strict=True)),
            {model: profiles[closest] for model, profiles in drawn.items()},
        ),
    )
    made = {model: dataclasses.replace(grid, profiles=x) for model, x in drawn.items()}
    figure = plots.aspect_range({"measured": data.whole, **made}, labels.tolist())
    yield Section("Over a whole turn", "Measured above, generated below.", figure=figure)


def _at_15_sections(data: Data, found: Findings) -> Iterator[Section]:
    def row(record: dict[str, Any]) -> dict[str, Any]:
        own = {k.removesuffix(_AT_15): x for k, x in record.items() if k.endswith(_AT_15)}
        ours, theirs = (found.arrays.get(x + _AT_15) for x in ("ddpm", record["model"]))
        if ours is not None and theirs is not None and theirs is not ours:
            own["energy_gain"] = estimate(theirs - ours).text(signed=True)
        return {"model": record["model"], **own}

    if not (records := [row(r) for r in found.records if "energy_score" + _AT_15 in r]):
        return
    nearest = (
        np.linalg.norm(
            generative.nearest_profiles(jax.random.key(0), data.real.training, rows, USED)[0]
            - rows.profiles,
            axis=1,
        )
        for rows in (data.real.queries, data.judge)
    )
    near, far = (f"{x.min():.1f} at the least and {x.mean():.1f} on average" for x in nearest)
    yield Section(
        "All rows at 15°, at their own aspects",
        f"These {len(data.judge):,} rows are from other passes. The training row nearest in aspect "
        f"lies {far} from them, and {near} from the held-out rows at 17°.",
        tables.table(
            records,
            "model",
            "energy_score",
            "energy_gain",
            "distance",
            "diversity",
            "novelty",
            "copies",
        ),
    )
