"""Records as tables and curves, with a row or a line for each method."""

from collections.abc import Callable, Iterable, Sequence

from experiments.report import Table
from experiments.summary import Record, group


def by_method(
    records: Iterable[Record], column: str, heading: str, cell: Callable[[Record], str]
) -> Table:
    """A column for each value of `column`, headed by the format string `heading`."""
    rows = group(records, "method")
    header = [heading.format(record[column]) for record in next(iter(rows.values()))]
    return Table(["Method", *header], [[name, *map(cell, own)] for (name,), own in rows.items()])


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
    means = {name: sum(r["accuracy"] for r in rows[name,]) / len(rows[name,]) for name in expected}
    found = tuple(sorted(means, key=lambda name: -means[name]))
    holds = found == expected and len(set(means.values())) == len(means)
    listing = ", ".join(f"{name} {means[name]:.3f}" for name in found)
    return f"{listing}: the paper's order {'holds' if holds else 'does not hold'}."


def paper_order(records: Sequence[Record]) -> str:
    """The paper's ranking, tested on both readings of the method."""
    texts = [
        order(records, (*(f"{name}{end}" for name in ("ssm-anm", "rsm-anm", "ssm-omp")), "hsm-omp"))
        for end in ("-separate", "")
    ]
    claim = (
        "The paper's field tables rank SSM-ANM, then no left vectors, then SSM-OMP, then HSM-OMP."
    )
    return " ".join([claim, *filter(None, texts)])
