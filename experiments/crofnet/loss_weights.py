"""Table 14: the weights of CROF-Net's loss terms."""

import dataclasses
from collections.abc import Iterator
from pathlib import Path

from ml_collections import ConfigDict

from experiments.configuration import UsageError
from experiments.crofnet import methods as known
from experiments.crofnet import paper, tables
from experiments.crofnet.settings import read_recipe
from experiments.crofnet.trials import compare
from experiments.studies import Study
from experiments.summary import Record
from hrrpjax.plots.page import Section

_FIELDS = ("orthogonal_weight", "consistency_weight", "prototype_weight")


def study(config: ConfigDict, workdir: Path) -> Study:
    """CROF-Net with each row of weights. They are data, so all share one compiled step."""
    recipe = read_recipe(config)
    objectives = {
        name: recipe.objective._replace(**dict(zip(_FIELDS, row, strict=True)))
        for name, row in _rows(config).items()
    }
    methods = {
        name: known.crofnet(dataclasses.replace(recipe, objective=objective))
        for name, objective in objectives.items()
    }
    return compare(config, workdir, methods, sections)


def sections(config: ConfigDict, records: list[Record]) -> Iterator[Section]:
    """Each row against the last, which by default is the paper's choice."""
    rows = _rows(config)
    for _, section in tables.accuracies(records, dict.fromkeys(rows, [*rows][-1]), "the last row"):
        yield tables.beside(
            section,
            paper.LOSS_WEIGHTS.note,
            ["Paper's on SAMPLE", "Paper's on MTDSP"],
            lambda name: paper.LOSS_WEIGHTS.cells(rows[name]),
        )


def _rows(config: ConfigDict) -> dict[str, tuple[float, ...]]:
    columns = config.betas, config.gammas, config.deltas
    if len({*map(len, columns)}) > 1 or min(sum(columns, ()), default=-1) < 0:
        raise UsageError("config.betas, gammas and deltas must be of one length, and none negative")
    return {"β {:g}, γ {:g}, δ {:g}".format(*row): row for row in zip(*columns, strict=True)}  # noqa: RUF001
