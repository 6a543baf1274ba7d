"""Accuracy against SNR at two burst lengths (Figures 8 and 9), and each method's time (Table 5)."""

import functools
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from ml_collections import ConfigDict

from experiments.ssm import settings, tables, turntable
from experiments.ssm.matchers import Described, score
from experiments.studies import Findings, Part, Plan, Study
from experiments.summary import group
from hrrpjax import plots
from hrrpjax.plots.page import Section, TextTable

ORIGIN = f"{turntable.ORIGIN} {settings.KEY}"
PAPER_COST = {
    "ssm-anm": "MN² + M³ + N³",
    "rsm-anm": "MN² + M³",
    "ssm-omp": "MN² + MK² + N³",
    "hsm-omp": "MK²",
}


def study(config: ConfigDict, workdir: Path) -> Study:
    """A part for each CPI and SNR."""
    settings.check(config)
    library = functools.cache(lambda cpi: Described(config, turntable.templates(config, cpi)))

    def measure(cpi: int, snr_db: float) -> Part:
        queries, records = Described(config, turntable.queries(config, cpi, snr_db)), []
        for method in config.methods:
            scored = score(method, library(cpi), queries)
            times = {"extraction_s": scored.extraction_s, "matching_s": scored.matching_s}
            setting = {"method": method, "snr_db": snr_db, "cpi": cpi}
            records.append({**setting, **scored.accuracy(queries), **times})
        return Part(records, {})

    parts: Plan = {
        f"cpi{cpi}-{snr_db}db": functools.partial(measure, cpi, snr_db)
        for cpi in config.cpis
        for snr_db in config.snrs_db
    }
    return settings.as_study(config, parts, ORIGIN, sections)


def sections(config: ConfigDict, found: Findings) -> Iterator[Section]:
    """The curves, their tables, and the times."""
    by_cpi = {f"CPI of {cpi} pulses": own for (cpi,), own in group(found.records, "cpi").items()}
    panels = {title: tables.lines(own, "snr_db", "accuracy") for title, own in by_cpi.items()}
    yield Section(
        "Accuracy against SNR",
        f"As the paper's Figures 8 and 9, whose values it does not list. It has SSM-ANM ahead of "
        f"the others. The templates are at {config.templates.snr_db:g} dB.",
        figure=plots.curves(panels, ("SNR of the query (dB)", "accuracy")),
    )
    for title, own in by_cpi.items():
        text = f"With standard errors. Ranks are by the mean over SNRs. {tables.paper_order(own)}"
        yield Section(title, text, tables.by_method(own, "snr_db", "{:g} dB", tables.accuracy))
    rows = [
        [
            method,
            str(cpi),
            *(
                f"{1e3 * np.mean([r[key] for r in own]):.2f}"
                for key in ("extraction_s", "matching_s")
            ),
            PAPER_COST.get(method.removesuffix("-paper"), ""),
        ]
        for (cpi, method), own in group(found.records, "cpi", "method").items()
    ]
    yield Section(
        "Time",
        "Milliseconds for one query, compilation apart, as a mean over the SNRs. Speckle does "
        "both steps in one call, and it and the extractions use every core. The paper's "
        "Table 5 gives only orders of cost, for M cells, N pulses and K scatterers.",
        TextTable(["Method", "CPI", "Extraction", "Matching", "Paper's order of cost"], rows),
    )
