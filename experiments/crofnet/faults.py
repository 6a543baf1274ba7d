"""Tables 7 and 8: CROF-Net on occluded or noisy profiles, trained on clean ones or on the like."""

from collections.abc import Iterator
from pathlib import Path

from ml_collections import ConfigDict

from experiments.configuration import check_choices
from experiments.crofnet import methods as known
from experiments.crofnet import paper
from experiments.crofnet.conditions import DESCRIPTIONS
from experiments.crofnet.settings import read_recipe
from experiments.crofnet.tables import ACCURACY, heading
from experiments.crofnet.trials import Trial, compare, each_method
from experiments.datasets import ALL
from experiments.studies import Study
from experiments.summary import Record, estimate, group, paired_difference
from hrrpjax.plots.page import Section, TextTable

TRAININGS = ("simulated", "measured", "faulty", "sim+measured", "sim+faulty")

_CONTRASTS = (("sim+measured", "measured"), ("faulty", "measured"), ("sim+faulty", "faulty"))


def study(config: ConfigDict, workdir: Path) -> Study:
    """The bounds, with no shots and with all rows, and then the few shots."""
    check_choices("conditions", config.conditions, tuple(paper.FAULTS))
    methods = {"crofnet": known.crofnet(read_recipe(config))}
    few = [trial for trial in each_method(config, methods) if trial.training != "simulated"]
    bounds = [
        Trial(view, training, 0 if training == "simulated" else ALL, repeat)
        for view in config.views
        for training in config.trainings
        if not training.startswith("sim+") and (view == "target" or training == "measured")
        for repeat in range(config.repeats)
    ]
    trials = [
        trial._replace(fault=fault)
        for trial in dict.fromkeys(bounds + few)
        for fault in (config.conditions if "faulty" in trial.training else [None])
    ]
    return compare(config, workdir, methods, sections, trials, TRAININGS)


def sections(config: ConfigDict, records: list[Record]) -> Iterator[Section]:
    """For each fault, the paper's table, and the paired differences that its claims rest on."""
    scored = [record for record in records if "accuracy" in record]
    for (view, condition), own in group(scored, "view", "condition").items():
        quoted, cells = paper.FAULTS[condition], group(own, "training", "shots")
        settings = sorted(cells, key=lambda x: (0 if x[1] == ALL else x[1], TRAININGS.index(x[0])))
        header = ["Training", "Shots", "Runs", "Accuracy (%)", "D_shift", "S_intra"]
        yield Section(
            f"Accuracy: {view} view, {condition}",
            f"{DESCRIPTIONS[condition]} Faulty shots have the same done to them. Profiles are "
            f"aligned {'after' if config.realigns else 'before'} that. {ACCURACY} "
            f"D_shift is between the test rows and the shots, if there are any. {quoted.note}",
            TextTable(
                [*header, "Paper's accuracy (%)", "Paper's D_shift", "Paper's S_intra"],
                [[*map(str, x), *_figures(cells[x]), *quoted.cells(x)] for x in settings],
            ),
        )
        rows = [
            [
                f"{first} minus {second}",
                heading(shots),
                paired_difference(
                    cells[first, shots], cells[second, shots], "accuracy", "episode"
                ).text(100, 1, signed=True),
                quoted.difference((first, shots), (second, shots)),
            ]
            for first, second in _CONTRASTS
            for shots in config.shots
            if (first, shots) in cells and (second, shots) in cells
        ]
        if rows:
            yield Section(
                f"Differences: {view} view, {condition}",
                "In points of accuracy, paired by episode.",
                TextTable(["Trainings", "Shots", "Difference", "Paper's difference"], rows),
            )


def _figures(records: list[Record]) -> list[str]:
    features = (estimate(r[name] for r in records).text() for name in ("d_shift", "s_intra"))
    return [str(len(records)), estimate(r["accuracy"] for r in records).text(100, 1), *features]
