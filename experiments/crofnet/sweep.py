"""Figure 12: CROF-Net's accuracy against its number of sub-centers, or against its margin."""

import dataclasses
import math
from collections.abc import Iterator
from pathlib import Path

from matplotlib.figure import Figure
from ml_collections import ConfigDict

from experiments.configuration import UsageError, check_choices
from experiments.crofnet import methods as known
from experiments.crofnet import tables
from experiments.crofnet.settings import read_recipe
from experiments.crofnet.trials import compare
from experiments.studies import Study
from experiments.summary import Record, estimate, group
from hrrpjax import fewshot, plots
from hrrpjax.plots.page import Section

_SYMBOLS = {"sub_centers": "K", "margin": "m"}
_PAPERS_BEST = {
    "sub_centers": "K = 1 on SAMPLE (84.10 % at ten shots), and K = 5 on MTDSP (87.20 %)",
    "margin": "m = 0.3, on both SAMPLE (84.10 % at ten shots) and MTDSP (87.20 %)",
}


def study(config: ConfigDict, workdir: Path) -> Study:
    """CROF-Net with each of `config.points` for `config.swept`."""
    check_choices("swept", (config.swept,), tuple(_SYMBOLS))
    recipe = read_recipe(config)
    methods = {
        _name(config, x): known.crofnet(_changed(recipe, config.swept, x)) for x in config.points
    }
    return compare(config, workdir, methods, sections)


def sections(config: ConfigDict, records: list[Record]) -> Iterator[Section]:
    """Each value against the recipe's own if that is among them, and else against the first."""
    recipe, values = read_recipe(config), {_name(config, x): x for x in config.points}
    own = _name(config, recipe.objective.margin if config.swept == "margin" else recipe.sub_centers)
    reference = own if own in values else next(iter(values))
    note = f"The paper gives a plot and no table. Its best is {_PAPERS_BEST[config.swept]}."
    for found, section in tables.accuracies(records, dict.fromkeys(values, reference), reference):
        figure = _plot(found, [*values.values()], _SYMBOLS[config.swept])
        yield section._replace(text=f"{section.text} {note}", figure=figure)


def _plot(records: list[Record], points: list[float], symbol: str) -> Figure:
    """A line for each count of shots, with bars of a standard error."""
    lines, errors = {}, []
    for (shots,), own in group(records, "shots").items():
        found = [estimate(100 * r["accuracy"] for r in x) for x in group(own, "method").values()]
        lines[tables.heading(shots)] = points, [x.mean for x in found]
        errors.append([x.error or 0 for x in found])
    figure = plots.curves({"": lines}, (symbol, "accuracy (%)"))
    for line, bars in zip([*figure.axes[0].lines], errors, strict=True):
        figure.axes[0].errorbar(*line.get_data(), bars, fmt="none", color=line.get_color())
    return figure


def _name(config: ConfigDict, value: float) -> str:
    return f"{_SYMBOLS[config.swept]} = {value:g}"


def _changed(recipe: fewshot.Recipe, swept: str, value: float) -> fewshot.Recipe:
    if swept == "margin" and 0 <= value < math.pi / 2:
        return dataclasses.replace(recipe, objective=recipe.objective._replace(margin=value))
    if swept == "sub_centers" and isinstance(value, int) and value >= 1:
        return dataclasses.replace(recipe, sub_centers=value)
    raise UsageError(f"config.points holds {value}, which {swept} cannot be")
