"""Tables of methods by shots, from a comparison's records."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from experiments.crofnet.conditions import DESCRIPTIONS
from experiments.datasets import ALL, Shots
from experiments.summary import Record, estimate, group, paired_difference
from hrrpjax.plots.page import Section, TextTable

ACCURACY = "Accuracy in percent, as mean ± standard error over episodes."


def heading(shots: Shots) -> str:
    """Such as `5 shots`."""
    return f"{shots} {'rows' if shots == ALL else 'shot' + 's' * (shots != 1)}"


def by_shots(
    records: Sequence[Record], value: str = "accuracy", references: Mapping[str, str] | None = None
) -> TextTable:
    """A row for each method. Brackets hold the difference from its reference, paired by episode."""
    scale, digits = (100, 1) if value == "accuracy" else (1, 3)
    cells, counts = group(records, "method", "shots"), [x for (x,) in group(records, "shots")]

    def cell(name: str, shots: Shots) -> str:
        text = estimate(r[value] for r in cells[name, shots]).text(scale, digits)
        reference = (references or {}).get(name)
        if name == reference or (reference, shots) not in cells:
            return text
        gap = paired_difference(cells[name, shots], cells[reference, shots], value, "episode")
        return f"{text} ({gap.text(scale, digits, signed=True)})"

    rows = [[name, *(cell(name, x) for x in counts)] for (name,) in group(records, "method")]
    return TextTable(["Method", *map(heading, counts)], rows)


def accuracies(
    records: Sequence[Record], references: Mapping[str, str], reference_words: str
) -> Iterator[tuple[list[Record], Section]]:
    """The records and the section of each view, training and condition."""
    scored = [record for record in records if "accuracy" in record]
    for (view, training, condition), own in group(scored, "view", "training", "condition").items():
        text = (
            f"{DESCRIPTIONS[condition]} {ACCURACY} In brackets is the difference from "
            f"{reference_words}, paired by episode."
        )
        title = f"Accuracy: {view} view, {training}, {condition}"
        yield own, Section(title, text, by_shots(own, references=references))


def beside(
    section: Section, note: str, header: Sequence[str], cells: Callable[[str], Sequence[str]]
) -> Section:
    """`section` with a `note` and more columns, whose `cells` follow from a row's method."""
    names, rows = section.table or ((), ())
    table = TextTable([*names, *header], [[*row, *cells(row[0])] for row in rows])
    return section._replace(text=f"{section.text} {note}", table=table)
