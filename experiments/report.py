"""A run's report."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from experiments.configuration import flatten
from hrrpjax.devices import on_first
from hrrpjax.plots.page import Section, TextTable, write_page


class Report(NamedTuple):
    """A run's records, and its report's first paragraph and sections."""

    records: list[dict[str, Any]]
    lead: str
    sections: Sequence[Section]


def budget_note(budget: str) -> str:
    """What a report's lead says of the run's size."""
    warning = " It only checks that everything runs: its figures mean nothing."
    return f"The budget is {budget}.{warning if budget == 'smoke' else ''}"


def settings_section(results: Mapping[str, Any]) -> Section:
    """A report's last section: the config, versions and device of `results`."""
    settings = flatten({key: results[key] for key in ("config", "versions", "device")})
    rows = [[key, str(value)] for key, value in settings]
    return Section("Settings", "As stored in results.json.", TextTable(["Key", "Value"], rows))


def write_report(path: Path, title: str, report: Report) -> None:
    """Write the page, with its figures inside it."""
    on_first(lambda: write_page(path, title, report.lead, report.sections))
