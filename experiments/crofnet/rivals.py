"""Tables 10 to 12: recognisers side by side, with what they cost and their open-set scores."""

from collections.abc import Iterator
from pathlib import Path

from ml_collections import ConfigDict

from experiments.configuration import UsageError
from experiments.crofnet import methods as known
from experiments.crofnet import paper, tables
from experiments.crofnet.trials import compare, each_method
from experiments.studies import Study
from experiments.summary import Record, group, paired_difference
from hrrpjax.plots.page import Section, TextTable

_ON_BOTH = ["Paper's on SAMPLE, 1 / 5 / 10 shots", "Paper's on MTDSP"]


def study(config: ConfigDict, workdir: Path) -> Study:
    """Those of `config.methods`. The first episodes are run again as open sets."""
    chosen = {Path(name).stem: known.find(config, name) for name in config.methods}
    if not 0 < len(chosen) == len(config.methods):
        raise UsageError("give one or more config.methods, named apart")
    closed = each_method(config, chosen)
    opened = [
        trial._replace(is_open_set=True)
        for trial in closed
        if (trial.training, trial.shots) == (closed[0].training, closed[-1].shots)
        if trial.episode < config.open_set_episodes
    ]
    return compare(config, workdir, chosen, sections, closed + opened)


def sections(config: ConfigDict, records: list[Record]) -> Iterator[Section]:
    """Accuracy first, and the figures that we can only quote last."""
    first = records[0]["method"]
    references = {record["method"]: first for record in records}
    for (setting, *_), section in tables.accuracies(records, references, first):
        is_quoted = setting["condition"] == "clean" and bool(config.shots)
        yield _with_table_12(section, setting) if is_quoted else section
    for (view, condition), own in group(records, "view", "condition").items():
        if condition == "clean":
            yield from _gain(own)
            yield from _clean_figures(view, own)
        elif condition == "open-set":
            yield Section(
                f"Unknown targets: {view} view, {own[0]['training']}",
                "Two classes are left out of training, a different pair in each episode. AUROC is "
                "the chance that a known target has a higher best score than an unknown one.",
                tables.by_shots(own, "auroc", references),
            )
    if costs := [record for record in records if record["condition"] == "cost"]:
        yield _costs(costs)
    yield Section(
        "Quoted from the paper",
        f"Accuracy in percent and costs, from its {paper.RIVALS.source}. It names five of these "
        "methods and describes none, so we have not built them. Its times are on a GPU.",
        TextTable(
            ["Method", *_ON_BOTH, "Parameters (M)", "FLOPs (M)", "Latency (ms)"],
            [
                [str(x), *paper.RIVALS.triples(x), *paper.RIVAL_COSTS.cells(x)]
                for x in paper.RIVALS.figures
            ],
        ),
    )


def _with_table_12(section: Section, setting: Record) -> Section:
    return tables.beside(
        section,
        paper.BASELINES.note,
        _ON_BOTH,
        lambda name: paper.BASELINES.triples((setting["training"], name.removesuffix("-plain"))),
    )


def _gain(records: list[Record]) -> Iterator[Section]:
    if len(group(records, "training")) < 2:
        return
    cells, counts = group(records, "training", "method", "shots"), [*group(records, "shots")]

    def gain(*setting: object) -> str:
        pair = cells["sim+measured", *setting], cells["measured", *setting]
        return paired_difference(*pair, "accuracy", "episode").text(100, 1, signed=True)

    yield Section(
        "Gain or loss from simulated data",
        "Clean accuracy with simulated rows minus that without, in points, paired by episode.",
        TextTable(
            ["Method", *(tables.heading(*shots) for shots in counts)],
            [[name, *(gain(name, *x) for x in counts)] for (name,) in group(records, "method")],
        ),
    )


def _clean_figures(view: str, records: list[Record]) -> Iterator[Section]:
    figures = {
        "ece": (
            "Calibration error",
            "The mean gap between confidence and accuracy in 15 bins. Few test rows inflate it.",
        ),
        "d_shift_unit": (
            "D_shift",
            "The distance between the mean features of the shots and of the test rows. Features "
            "are taken at unit length, since each network has a scale of its own.",
        ),
        "s_intra": ("S_intra", "The mean cosine between test features of one class."),
    }
    for value, (title, text) in figures.items():
        having = [record for record in records if record.get(value) is not None]
        for (training,), own in group(having, "training").items():
            yield Section(f"{title}: {view} view, {training}", text, tables.by_shots(own, value))


def _costs(records: list[Record]) -> Section:
    def row(record: Record) -> list[str]:
        counts = (record[name] for name in ("parameters", "flops"))
        millions = ["not counted" if x is None else f"{x / 1e6:.2f}" for x in counts]
        return [record["method"], *millions, f"{record['latency_ms']:.2f}"]

    return Section(
        "Cost",
        f"Of labelling one profile, when trained on {tables.heading(records[0]['shots'])}, "
        f"{records[0]['training']}. Parameters are all the numbers that a method keeps, stored "
        "profiles included. FLOPs are two for each multiply-add of its convolutions and matrix "
        "products. Latency is a median on this run's device, and means little if that was busy.",
        TextTable(["Method", "Parameters (M)", "FLOPs (M)", "Latency (ms)"], [*map(row, records)]),
    )
