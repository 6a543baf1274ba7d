"""The report of Tables 6 and 9: scores, training curves, embeddings and the two domains."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from ml_collections import ConfigDict

from experiments.crofnet import paper
from experiments.crofnet.conditions import aligned
from experiments.crofnet.settings import read_recipe
from experiments.crofnet.trials import Trial, training_sets
from experiments.datasets import ALL, Protocol
from experiments.studies import Part
from experiments.summary import Record, estimate, group, paired_difference
from hrrpjax import fewshot, plots
from hrrpjax.plots.page import Section, TextTable
from hrrpjax.signal import aspect_distance_deg

CURVES = ("loss", "accuracy", "target_cosine")

_VIEW_NOTES = {
    "target": "The vehicle alone, centred in the range window. This is the headline view.",
    "strip": "Vehicle, shadow and ground. The ground gives the class away, so this view flatters a "
    "recogniser.",
    "clutter": "The control: ground with no vehicle. Whatever lies above chance is a shortcut.",
}

Findings = Mapping[Trial, Part]


def setting_name(trial: Trial, protocol: Protocol) -> str:
    """Such as `sim + measured, 5 shots`."""
    name = _training_name(trial.training, protocol)
    if trial.shots == ALL:
        return f"{name}, all rows"
    return f"{name}, {trial.shots} shot{'s' * (trial.shots != 1)}" if trial.shots else name


def sections(
    config: ConfigDict, protocol: Protocol, findings: Findings, cost: Mapping[str, int]
) -> Iterator[Section]:
    """Tables first, then each view's figures."""
    by_view = group((part.records[0] for part in findings.values()), "view")
    for (view,), records in by_view.items():
        yield _scores(view, records, protocol, config)
        yield from _gain(records, protocol, config)
    for (view,) in by_view:
        own = {trial: finding for trial, finding in findings.items() if trial.view == view}
        yield from _diagnostics(view, own, protocol)
    yield from _simulator(config, findings, protocol)
    rows = [
        [name, f"{cost[key] / 1e6:.2f}", f"{paper.COST[key] / 1e6:.2f}"]
        for key, name in (("parameters", "Parameters"), ("flops", "FLOPs for one profile"))
    ]
    yield Section(
        "Size",
        "In millions. Our FLOPs are two for each multiply-add of the convolutions and matrix "
        "products, attention included.",
        TextTable(["", "Ours", "Paper's"], rows),
    )


def _training_name(training: str, protocol: Protocol) -> str:
    names = {"simulated": "simulator only", "measured": "{}", "sim+measured": "sim + {}"}
    return names[training].format(protocol.domain)


def _scores(view: str, records: list[Record], protocol: Protocol, config: Record) -> Section:
    table, rows = paper.TRAININGS[config["paper_data"]], []
    for (training, shots), own in group(records, "training", "shots").items():
        quoted = table.cells((training, shots))
        ours = [
            estimate(r["accuracy"] for r in own).text(100, 1),
            *(
                estimate(r[key] for r in own).text()
                for key in ("d_shift", "d_shift_unit", "s_intra")
            ),
        ]
        rows.append([_training_name(training, protocol), str(shots), str(len(own)), *ours, *quoted])
    header = ["Training", "Shots", "Runs", "Accuracy (%)", "D_shift", "D_shift, unit length"]
    header += ["S_intra", "Paper's accuracy (%)", "Paper's D_shift", "Paper's S_intra"]
    text = (
        f"Mean ± standard error over runs. {table.note} D_shift grows with the scale of the "
        "features, which is arbitrary, so it is also given on unit-length ones."
    )
    if not protocol.has_test_set and any(record["shots"] == ALL for record in records):
        text += " The row for all shots is the upper bound, from an 8:2 split."
    if protocol.is_measured and config["protocol"] != "files":
        text = f"{_VIEW_NOTES[view]} {text}"
    return Section(f"Scores{_of_view(view, protocol)}", text, TextTable(header, rows))


def _gain(records: list[Record], protocol: Protocol, config: Record) -> Iterator[Section]:
    settings, rows = group(records, "training", "shots"), []
    table = paper.TRAININGS[config["paper_data"]]
    for (training, shots), helped in settings.items():
        if training == "sim+measured" and (alone := settings.get(("measured", shots))):
            gain = paired_difference(helped, alone, "accuracy", "episode")
            quoted = table.difference((training, shots), ("measured", shots))
            rows.append([str(shots), str(gain.repeats), gain.text(100, 1, signed=True), quoted])
    if rows:
        yield Section(
            "Gain or loss from simulated data",
            f"Accuracy of sim + {protocol.domain} minus that of {protocol.domain} alone, in "
            "points, with the standard error of the differences. Each pair has the same shots, "
            "test rows and initial weights.",
            TextTable(["Shots", "Pairs", "Difference", "Paper's difference"], rows),
        )


def _diagnostics(view: str, findings: Findings, protocol: Protocol) -> Iterator[Section]:
    firsts = {trial: finding for trial, finding in findings.items() if trial.episode == 0}
    class_names = protocol.split(view, ALL, 0)[1].labelled()[1]
    yield Section(
        f"Training curves{_of_view(view, protocol)}",
        "The first run of each setting, on augmented training batches. With both domains, "
        "fine-tuning follows pre-training. The loss can rise while the margin is phased in, over "
        "the first half of a stage. The target cosine is that between a "
        "feature and its own class's center: a collapse would pin it at -1 or 1.",
        figure=plots.training_curves(
            {setting_name(trial, protocol): found.arrays for trial, found in firsts.items()}, CURVES
        ),
    )
    confusions: dict[str, Any] = {}
    for trial, finding in findings.items():
        name = setting_name(trial, protocol)
        confusions[name] = confusions.get(name, 0) + finding.arrays["confusion"]
    yield Section(
        f"Confusion matrices{_of_view(view, protocol)}",
        "Percent of each true class, over all runs of a setting.",
        figure=plots.confusion_matrices(confusions, class_names),
    )
    if shown := _showcase([trial for trial in firsts if "plain" in firsts[trial].arrays]):
        arrays = firsts[shown].arrays
        plain, weighted = arrays["plain"], arrays["weighted"]
        yield Section(
            f"Embedding and prototypes{_of_view(view, protocol)}",
            f"A t-SNE map of the test rows for {setting_name(shown, protocol)}. The prototypes are "
            "those of the last training step. Weighting by reliability moves them by "
            f"{np.linalg.norm(plain - weighted, axis=-1).mean():.3f} on average, where an "
            "embedding has length 1.",
            figure=plots.embedding(
                arrays["features"], arrays["labels"], class_names, plain, weighted
            ),
        )


def _simulator(config: ConfigDict, findings: Findings, protocol: Protocol) -> Iterator[Section]:
    shown = _showcase([t for t in findings if t.training == "sim+measured" and t.episode == 0])
    measured, simulated = training_sets(config, protocol, shown) if shown else (None, None)
    if shown is None or measured is None or simulated is None:
        return
    shots, before = fewshot.as_domain(measured), fewshot.as_domain(simulated)
    after = fewshot.match_moments(before, shots, read_recipe(config).matching)
    labels, names = simulated.labelled()
    label = names.index("T72") if "T72" in names else 0
    own, rows = np.asarray(shots.labels == label), np.flatnonzero(labels == label)
    if measured.aspect_deg is not None and simulated.aspect_deg is not None:
        gaps = aspect_distance_deg(measured.aspect_deg[own, None], simulated.aspect_deg[rows])
        rows = rows[np.asarray(gaps).argmin(1)]
    panels = {
        f"{names[label]}, {title} matching": {
            f"{protocol.domain} shots": shots.profiles[own],
            "simulator": domain.profiles[rows],
        }
        for title, domain in (("before", before), ("after", after))
    }
    yield Section(
        "Moment matching",
        f"Mean ± deviation of one class's training shots ({setting_name(shown, protocol)}) and of "
        "the simulated profiles nearest to them in aspect.",
        figure=plots.profile_bands(panels),
    )
    # With no shots, a sector's rows are all test rows.
    whole = max(
        protocol.split(shown.view, 0, 0), key=lambda data: (data.aspect_deg is not None, len(data))
    )
    if whole.aspect_deg is not None:
        whole = aligned(config, whole)
        classes = np.unique(np.linspace(0, len(names) - 1, 5).astype(int)).tolist()
        yield Section(
            "Profiles against aspect",
            "The two domains before any matching. The radar is on the left.",
            figure=plots.aspect_range({protocol.domain: whole, "simulator": simulated}, classes),
        )


def _showcase(candidates: list[Trial]) -> Trial | None:
    """The few-shot trial with the most shots and help, or else the last one."""
    few_shot = [trial for trial in candidates if trial.shots != ALL]
    return (few_shot or candidates)[-1] if candidates else None


def _of_view(view: str, protocol: Protocol) -> str:
    return f": {view} view" if protocol.is_measured else ""
