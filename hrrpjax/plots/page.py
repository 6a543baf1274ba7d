"""One self-contained HTML page of tables and figures. All text is escaped."""

import base64
import io
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import jinja2
from matplotlib.figure import Figure

from hrrpjax.data import replacing


class TextTable(NamedTuple):
    """Column names, and rows of text."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]


class Section(NamedTuple):
    """A heading, a paragraph that says how to read what follows, and a table or a figure.

    One that `is_part` heads the sections after it.
    """

    title: str
    text: str
    table: TextTable | None = None
    figure: Figure | None = None
    is_part: bool = False


def write_page(path: Path, title: str, lead: str, sections: Sequence[Section]) -> None:
    """Write the page, whole or not at all, with its figures inside it."""
    pages = jinja2.Environment(loader=jinja2.PackageLoader("hrrpjax.plots", "."), autoescape=True)
    html = pages.get_template("page.html.jinja").render(
        title=title, lead=lead, sections=sections, data_uri=_data_uri
    )
    with replacing(path) as file:
        file.write(html.encode(errors="backslashreplace"))


def _data_uri(figure: Figure) -> str:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=100, metadata={"Software": None})
    return "data:image/png;base64," + base64.b64encode(buffer.getvalue()).decode()
