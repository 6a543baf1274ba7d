"""Rejecting a type that the library lacks. Each type is left out in turn."""

import functools
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from ml_collections import ConfigDict
from sklearn.metrics import roc_auc_score, roc_curve

from experiments.configuration import UsageError
from experiments.ssm import settings, tables, turntable
from experiments.ssm.matchers import Described, score
from experiments.studies import Findings, Part, Plan, Study
from experiments.summary import group
from hrrpjax import metrics, plots
from hrrpjax.plots.page import Section, TextTable

ORIGIN = (
    f"{turntable.ORIGIN} The paper leaves this problem open, and has no figures. {settings.KEY}"
)
_RATES = np.array([0, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.75, 1])
_COLUMNS = {
    "auroc": "AUROC",
    "false_rejection": "Known rejected",
    "true_rejection": "Unknown rejected",
}


def study(config: ConfigDict, workdir: Path) -> Study:
    """A part for each method."""
    settings.check(config)
    try:
        held_out_count = config.trials * (len(config.types) - 1)
        metrics.rejection_threshold(np.zeros(held_out_count), config.false_rejection)
    except ValueError as error:
        raise UsageError(f"{error}: change config.false_rejection, trials or types") from error

    @functools.cache
    def sets() -> list[Described]:
        draws = [turntable.queries(config, config.cpi, config.snr_db, draw=draw) for draw in (1, 2)]
        return [Described(config, b) for b in (turntable.templates(config, config.cpi), *draws)]

    def measure(method: str) -> Part:
        library, queries, held_out = sets()
        records, caught = [], []
        for unknown, name in enumerate(config.types):
            known = [label for label in range(len(config.types)) if label != unknown]
            best, calibration = (
                score(method, library, q, known).scores.max(1) for q in (queries, held_out)
            )
            calibration = calibration[held_out.bursts.labels != unknown]
            threshold = metrics.rejection_threshold(calibration, config.false_rejection)
            is_known = queries.bursts.labels != unknown
            records.append(
                {
                    "method": method,
                    "left_out": name,
                    "snr_db": config.snr_db,
                    "auroc": float(roc_auc_score(is_known, best)),
                    "threshold": threshold,
                    "false_rejection": float((best[is_known] < threshold).mean()),
                    "true_rejection": float((best[~is_known] < threshold).mean()),
                }
            )
            caught.append(np.interp(_RATES, *roc_curve(~is_known, -best)[:2]))
        return Part(records, {method: np.mean(caught, 0)})

    parts: Plan = {method: functools.partial(measure, method) for method in config.methods}
    return settings.as_study(config, parts, ORIGIN, sections)


def sections(config: ConfigDict, found: Findings) -> Iterator[Section]:
    """The means, each unknown type's AUROC, and the curves."""
    rows = [
        [method, *(f"{np.mean([record[key] for record in own]):.3f}" for key in _COLUMNS)]
        for (method,), own in group(found.records, "method").items()
    ]
    yield Section(
        "Rejection",
        f"Means over the types left out, at {config.snr_db:g} dB. Each threshold was set to reject "
        f"{config.false_rejection:.0%} of another draw of the known types, and saw no other.",
        TextTable(["Method", *_COLUMNS.values()], rows),
    )
    each = tables.by_method(found.records, "left_out", "{}", lambda r: f"{r['auroc']:.3f}")
    yield Section("AUROC by the type left out", "Chance is 0.5.", each)
    lines = {method: (_RATES, caught) for method, caught in found.arrays.items()}
    figure = plots.curves({"": lines}, ("known targets rejected", "unknown targets rejected"))
    yield Section("The trade", "As the threshold rises, averaged over the types.", figure=figure)
