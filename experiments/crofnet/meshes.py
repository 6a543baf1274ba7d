"""The paper's claim on physics: the gain from a CAD model, against how wrong the model is."""

import functools
import itertools
import re
from collections.abc import Callable, Iterator
from pathlib import Path

import jax
import numpy as np
from ml_collections import ConfigDict

from experiments.configuration import UsageError, check_choices
from experiments.crofnet.settings import read_recipe, width_note
from experiments.crofnet.tables import heading
from experiments.datasets.protocol import SECTOR_DEG, drawn
from experiments.studies import Findings, Part, Plan, Study
from experiments.summary import estimate, group, paired_difference
from experiments.workdir import kept
from hrrpjax import ProfileSet, plots, recognition, sim
from hrrpjax.plots.page import Section, TextTable
from hrrpjax.sim.tracing import BOUNCES

_FIELD, _NONE = "field", "none"
_MODEL = r"exact|(detailed|one-bounce|coarse) \d{1,2}"

Rows = Callable[[], ProfileSet]


def study(config: ConfigDict, workdir: Path) -> Study:
    """Each of `config.methods`, from the field's shots alone and with each of `config.models`."""
    check_choices("aircraft", config.aircraft, sim.AIRCRAFT)
    check_choices("methods", config.methods, tuple(recognition.METHODS))
    if not all(re.fullmatch(_MODEL, x) for x in config.models):
        raise UsageError("a model is exact, or detailed, one-bounce or coarse with a percentage")
    counts = len(config.aircraft) - 1, len(config.methods), len(config.models), config.episodes
    if min(*counts, config.simulator.rows_per_class, min(config.shots, default=0)) < 1:
        raise UsageError("give two or more config.aircraft, and some of everything else")
    if max(config.shots) + 2 > config.simulator.field_rows_per_class:
        raise UsageError("config.simulator.field_rows_per_class must exceed config.shots by two")
    sets = {
        name: kept(workdir / "data" / f"{name}.npz", functools.partial(_trace, config, name))
        for name in (_FIELD, *config.models)
    }
    settings = (_NONE, *config.models), config.methods, config.shots, range(config.episodes)
    plan: Plan = {
        "-".join(map(str, x)): functools.partial(_run, config, sets, *x)
        for x in itertools.product(*settings)
    }
    lead = (
        f"All data here is simulated, by rays. The field stands in for measurements: "
        f"{len(config.aircraft)} detailed aircraft with all bounces, in single pulses at "
        f"{config.snr_db:g} dB, at aspects from 10° to 80°. The exact model is the same mesh at "
        "other aspects. The number after another is the error of its sizes, in percent. A "
        "one-bounce model is detailed too. A coarse one has one bounce, eight-sided bodies, closed "
        f"engines and no stores. {width_note(config)}"
    )
    return Study(plan, "simulated", lead.strip(), functools.partial(_sections, sets), untimed=plan)


def _trace(config: ConfigDict, model: str) -> ProfileSet:
    is_field, (kind, _, percent) = model == _FIELD, model.partition(" ")
    build = functools.partial(
        sim.aircraft, is_detailed=kind != "coarse", error=int(percent or 0) / 100
    )
    meshes = {x: build(x, seed=config.seeds.simulator) for x in config.aircraft}
    count = config.simulator.field_rows_per_class if is_field else config.simulator.rows_per_class
    # Each set has aspects of its own, so that no simulated row is a test row without its noise.
    draw = np.random.default_rng([config.seeds.simulator, is_field])
    aspects_deg = np.sort(draw.uniform(*SECTOR_DEG, count))
    return sim.simulate_meshes(
        jax.random.fold_in(jax.random.key(config.seeds.simulator), is_field),
        meshes,
        aspects_deg,
        config.depression_deg,
        sim.MESH_SENSOR._replace(snr_db=config.snr_db),
        bounces=1 if kind in ("one-bounce", "coarse") else BOUNCES,
    )


def _run(
    config: ConfigDict, sets: dict[str, Rows], model: str, method: str, shots: int, episode: int
) -> Part:
    train, test = drawn(config, sets[_FIELD](), shots, episode)
    recogniser = recognition.fit(
        jax.random.fold_in(jax.random.key(config.seeds.training), episode),
        train,
        None if model == _NONE else sets[model](),
        read_recipe(config) if method == "crofnet" else None,
        method=method,
        folds=0,
    )
    names = recognition.predict(recogniser.replace(typical=()), test).names
    setting = {"model": model, "method": method, "shots": shots, "episode": episode}
    return Part([setting | {"accuracy": float(np.mean(names == test.row_names()))}], {})


def _sections(sets: dict[str, Rows], found: Findings) -> Iterator[Section]:
    rows, cells = [], group(found.records, "method", "model", "shots")
    for (method,), own in group(found.records, "method").items():
        for (model,), records in group(own, "model").items():
            texts = [
                estimate(r["accuracy"] for r in x).text(100, 1)
                if model == _NONE
                else paired_difference(x, cells[method, _NONE, shots], "accuracy", "episode").text(
                    100, 1, True
                )
                for (shots,), x in group(records, "shots").items()
            ]
            rows.append([method, model, *texts])
    header = ["Method", "CAD model", *(heading(x) for (x,) in group(found.records, "shots"))]
    text = (
        "With no model, the accuracy in percent. With one, the gain in points, paired by episode. "
        "± is the standard error over episodes."
    )
    yield Section("Gain from a CAD model", text, TextTable(header, rows))
    shown = {name: get() for name, get in sets.items()}
    figure = plots.aspect_range(shown, range(len(shown[_FIELD].labelled()[1])))
    yield Section("Traced profiles", "Each class against aspect, in each domain.", figure=figure)
