"""The protocol of Tables 6 to 9, on the simulated field domain."""

import functools
from collections.abc import Iterator
from pathlib import Path

import jax
import numpy as np
from ml_collections import ConfigDict

from experiments.ssm import settings, tables, turntable
from experiments.ssm.matchers import Described, score
from experiments.studies import Findings, Part, Plan, Study
from hrrpjax import metrics, plots, sim
from hrrpjax.plots.page import Section, TextTable

ORIGIN = (
    "All data here is simulated, since the paper's field recordings are private. Each vehicle is "
    "built once, well off its model, and stands in the field domain's clutter at a few aspects. "
    f"Some of its bursts are the templates, and the rest are queries. {settings.KEY}"
)
# Table 8's caption says SSM-OMP without left vectors, where the text compares RSM-ANM.
PAPER = {
    "ssm-anm": "0.84",
    "rsm-anm": "0.78?",
    "ssm-omp": "0.76",
    "rsm-omp": "0.78?",
    "hsm-omp": "0.69",
}


def study(config: ConfigDict, workdir: Path) -> Study:
    """A part for each method."""
    settings.check(config)

    @functools.cache
    def split() -> list[Described]:
        bursts = _record(config)
        trains = np.arange(len(bursts.labels)) % config.sequences % config.train_every == 0
        return [Described(config, bursts.take(rows)) for rows in (trains, ~trains)]

    def measure(method: str) -> Part:
        library, queries = split()
        scored = score(method, library, queries)
        counts = metrics.confusion_matrix(
            queries.bursts.labels, scored.scores.argmax(1), len(config.types)
        )
        record = {"method": method, "snr_db": config.snr_db, "cpi": config.cpi}
        return Part([{**record, **scored.accuracy(queries)}], {method: np.asarray(counts)})

    parts: Plan = {method: functools.partial(measure, method) for method in config.methods}
    return settings.as_study(config, parts, ORIGIN, sections)


def _record(config: ConfigDict) -> turntable.Bursts:
    """`sequences` bursts at each aspect. Each is off its aspect by up to half a span."""
    sensor = sim.FIELD_SENSOR._replace(noise_dbsm=-np.inf)
    build_key = jax.random.key(config.seeds.templates)
    aspect_key, clutter_key, noise_key = jax.random.split(jax.random.key(config.seeds.queries), 3)
    centres_deg = np.repeat(config.aspects_deg, config.sequences)
    offsets = jax.random.uniform(aspect_key, (len(config.types), len(centres_deg))) - 0.5
    aspects_deg = centres_deg + config.span_deg * np.asarray(offsets)
    radar = (config.cpi, settings.band(config), config.depression_deg, sensor.ground_reflection)
    built = [
        sim.perturb(jax.random.fold_in(build_key, number), model, sim.FIELD_VARIATION)
        for number, model in enumerate(turntable.vehicles(config))
    ]
    echoes = np.array(
        [
            sim.bursts(*view, config.span_deg, *radar)
            for view in zip(built, aspects_deg, strict=True)
        ]
    )
    receive = jax.jit(jax.vmap(jax.vmap(functools.partial(sim.receive, sensor=sensor))))
    received = receive(jax.random.split(clutter_key, aspects_deg.shape), echoes)
    return turntable.label(sim.add_noise(noise_key, received, config.snr_db), aspects_deg)


def sections(config: ConfigDict, found: Findings) -> Iterator[Section]:
    """Accuracies beside the paper's, and the confusion matrices."""
    rows = [
        [r["method"], tables.accuracy(r), PAPER.get(r["method"].removesuffix("-paper"), "")]
        for r in found.records
    ]
    yield Section(
        "Accuracy",
        "The paper's figures are on its measured vehicles, so only the order can be compared. Its "
        f"Table 8 may be either method with a question mark. {tables.paper_order(found.records)}",
        TextTable(["Method", "Ours (simulated)", "Paper's (measured)"], rows),
    )
    figure = plots.confusion_matrices(found.arrays, config.types)
    yield Section("Confusion matrices", "In percent, as the paper's Tables 6 to 9.", figure=figure)
