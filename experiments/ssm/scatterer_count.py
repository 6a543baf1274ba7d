"""The paper's own kind of target: a few steady points, and then more and more of them."""

import functools
from collections.abc import Iterator
from pathlib import Path

import jax
import numpy as np
from ml_collections import ConfigDict

from experiments.ssm import settings, tables, turntable
from experiments.ssm.matchers import Described, score
from experiments.studies import Findings, Part, Plan, Study
from experiments.summary import group
from hrrpjax import plots, sim
from hrrpjax.plots.page import Section, TextTable

ORIGIN = (
    "All data here is simulated. Each type is a set of steady points at random places in a box of "
    "a vehicle's size, with amplitudes from 0.2 to 1 as in the paper's Table 2, in free space. "
    f"Templates and queries are as in its Section 4.2. {settings.KEY}"
)
_BOX_M = np.array([6.6, 3.2, 2.3])


def study(config: ConfigDict, workdir: Path) -> Study:
    """A part for each number of scatterers."""
    settings.check(config)

    def measure(count: int) -> Part:
        key = jax.random.fold_in(jax.random.key(config.seeds.templates), count)
        draws = np.asarray(jax.random.uniform(key, (config.type_count, count, 4)))
        targets = [
            sim.join(*(sim.point((x[:3] - 0.5) * _BOX_M, (0.2 + 0.8 * x[3]) ** 2) for x in own))
            for own in draws
        ]
        library = Described(config, turntable.templates(config, config.cpi, targets))
        energies = np.square(np.linalg.svdvals(library.bursts.profiles))
        share, records = float((energies[:, :3].sum(1) / energies.sum(1)).mean()), []
        for snr_db in config.snrs_db:
            made = turntable.queries(config, config.cpi, snr_db, targets=targets)
            queries, setting = Described(config, made), {"scatterers": count, "snr_db": snr_db}
            records += [
                {"method": x, **setting, "top_three_share": share}
                | score(x, library, queries).accuracy(queries)
                for x in config.methods
            ]
        return Part(records, {})

    parts: Plan = {f"points{n}": functools.partial(measure, n) for n in config.scatterers}
    return settings.as_study(config, parts, ORIGIN, sections)


def sections(config: ConfigDict, found: Findings) -> Iterator[Section]:
    """The curves, a table for each SNR, and how far each target is from the paper's rank of 3."""
    by_snr = {f"{snr:g} dB": own for (snr,), own in group(found.records, "snr_db").items()}
    panels = {title: tables.lines(own, "scatterers", "accuracy") for title, own in by_snr.items()}
    figure = plots.curves(panels, ("scatterers", "accuracy"), log_x=True)
    for axes in figure.axes:
        axes.set_xticks(config.scatterers, map(str, config.scatterers))
        axes.minorticks_off()
    yield Section("Accuracy against the number of scatterers", "", figure=figure)
    for title, own in by_snr.items():
        table = tables.by_method(own, "scatterers", "{} points", tables.accuracy)
        yield Section(title, "With standard errors.", table)
    rows = [
        [str(count), f"{own[0]['top_three_share']:.2f}", tables.paper_order(own, False)]
        for (count,), own in group(found.records, "scatterers").items()
    ]
    yield Section(
        "The paper's premise and its order",
        f"It has most of a burst's energy in three singular values. {tables.CLAIM}",
        TextTable(["Scatterers", "Energy in three", "By the mean over SNRs"], rows),
    )
