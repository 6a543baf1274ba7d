"""Records as tables and curves, with a row or a line for each method."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
from sklearn.metrics import roc_auc_score

from experiments.summary import Record, group
from hrrpjax.plots.page import TextTable

CLAIM = (
    "The paper's order is SSM-ANM, RSM-ANM, SSM-OMP, HSM-OMP. We count only differences of two "
    "standard errors."
)


def by_method(
    records: Iterable[Record], column: str, heading: str, cell: Callable[[Record], str]
) -> TextTable:
    """A column for each value of `column`, headed by the format string `heading`."""
    records = list(records)
    values = dict.fromkeys(record[column] for record in records)
    rows = [
        [name, *({r[column]: cell(r) for r in own}.get(value, "") for value in values)]
        for (name,), own in group(records, "method").items()
    ]
    return TextTable(["Method", *map(heading.format, values)], rows)


def lines(records: Iterable[Record], x: str, y: str) -> dict[str, tuple[list, list]]:
    """The points of each method, by rising `x`."""
    rows = group(sorted(records, key=lambda record: record[x]), "method").items()
    return {name: ([r[x] for r in own], [r[y] for r in own]) for (name,), own in rows}


def accuracy(record: Record) -> str:
    """A record's accuracy, with its binomial standard error."""
    share = record["accuracy"]
    return f"{share:.3f} ± {(share * (1 - share) / record['queries']) ** 0.5:.3f}"


def order(records: Iterable[Record], expected: tuple[str, ...]) -> str:
    """Whether mean accuracy falls along the methods `expected`. Empty if one did not run."""
    rows = group(records, "method")
    if not all((name,) in rows for name in expected):
        return ""
    means = np.array([np.mean([r["accuracy"] for r in rows[name,]]) for name in expected])
    variances = means * (1 - means) / [sum(r["queries"] for r in rows[name,]) for name in expected]
    falls, margins = -np.diff(means), 2 * np.sqrt(variances[:-1] + variances[1:])
    if (falls > margins).all():
        verdict = "holds"
    else:
        verdict = "fails" if (falls < -margins).any() else "is not shown"
    listing = ", ".join(f"{name} {mean:.3f}" for name, mean in zip(expected, means, strict=True))
    return f"With {listing}, it {verdict}."


def paper_order(records: Sequence[Record], states_claim: bool = True) -> str:
    """The paper's ranking, tested on each reading of the method."""
    names = "ssm-anm", "rsm-anm", "ssm-omp"
    texts = [
        order(records, (*(name + end for name in names), single))
        for end, single in (("-paper", "hsm-omp-paper"), ("-separate", "hsm-omp"), ("", "hsm-omp"))
    ]
    return " ".join(filter(None, [CLAIM * states_claim, *texts]))


def left_out_auroc(scores: np.ndarray, labels: np.ndarray) -> float:
    """How well the best of `scores` `(queries, types)` tells a type left out, on average."""
    each = [
        roc_auc_score(labels != unknown, np.delete(scores, unknown, 1).max(1))
        for unknown in range(scores.shape[1])
    ]
    return float(np.mean(each))
