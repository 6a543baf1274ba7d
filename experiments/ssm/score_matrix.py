"""The best score of each type of query against each type of template (Table 4)."""

import itertools
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from ml_collections import ConfigDict

from experiments.ssm import settings, turntable
from experiments.ssm.matchers import Described, score
from experiments.studies import Findings, Part, Plan, Study
from experiments.summary import group
from hrrpjax.plots.page import Section, TextTable

ORIGIN = f"{turntable.ORIGIN} {settings.KEY}"
PAPER = {  # template's type by row, query's by column
    "rsm": [
        [1, 0.58, 0.17, 0.43],
        [0.59, 1, 0.41, 0.75],
        [0.16, 0.53, 1, 0.52],
        [0.35, 0.81, 0.29, 1],
    ],
    "ssm": [
        [1, 0.24, 0.04, 0.05],
        [0.47, 1, 0.18, 0.30],
        [0.13, 0.27, 1, 0.19],
        [0.10, 0.14, 0.04, 1],
    ],
}


def study(config: ConfigDict, workdir: Path) -> Study:
    """One part."""
    settings.check(config)

    def measure() -> Part:
        library = Described(config, turntable.templates(config, config.cpi))
        queries = Described(config, turntable.queries(config, config.cpi, config.snr_db))
        records, count = [], len(config.types)
        for method in config.methods:
            means = score(method, library, queries).scores.reshape(count, -1, count).mean(1)
            records += [
                {
                    "method": method,
                    "template_type": config.types[row],
                    "query_type": config.types[column],
                    "score": float(means[column, row]),
                    "relative_score": float(means[column, row] / means[column, column]),
                }
                for row, column in itertools.product(range(count), repeat=2)
            ]
        return Part(records, {})

    parts: Plan = {"scores": measure}
    return settings.as_study(config, parts, ORIGIN, sections)


def sections(config: ConfigDict, found: Findings) -> Iterator[Section]:
    """A matrix for each method, then the paper's two."""
    count = len(config.types)
    for (method,), own in group(found.records, "method").items():
        matrix = np.reshape([record["relative_score"] for record in own], (count, count))
        yield _matrix(method, config.types, matrix)
    for name, title in (("rsm", "without"), ("ssm", "with")):
        yield _matrix(
            f"The paper's Table 4, {title} left vectors", tuple("ABCD"), np.array(PAPER[name])
        )


def _matrix(title: str, types: tuple[str, ...], matrix: np.ndarray) -> Section:
    text = (
        "Mean best scores of templates (rows) for queries (columns), relative to the true type's."
    )
    if (wrong := matrix[~np.eye(len(types), dtype=bool)]).size:
        text += f" Wrong types average {wrong.mean():.2f}, and lower is better."
    rows = [[name, *(f"{x:.2f}" for x in row)] for name, row in zip(types, matrix, strict=True)]
    return Section(title, text, TextTable(["", *types], rows))
