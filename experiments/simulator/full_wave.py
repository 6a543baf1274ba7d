"""Monostatic cross-sections by `sim.trace`, against tables of them."""

import csv
import functools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from ml_collections import ConfigDict

from experiments.configuration import UsageError, check_choices
from experiments.datasets import outside
from experiments.studies import Findings, Part, Plan, Study
from experiments.summary import group
from hrrpjax import plots, sim
from hrrpjax.plots.page import Section, TextTable

_METHODS: dict[str, dict[str, Any]] = {
    "ours": {},
    "no edges": {"edges": False},
    "one bounce": {"bounces": 1},
}
_PLATE_M, _PLATE_TO_DEG = (0.2667, 0.1524), 60.0
_FLOOR_DBSM = -80.0


def study(config: ConfigDict, workdir: Path) -> Study:
    """Each of `config.methods` on each of `config.bodies`, at each frequency of its table."""
    check_choices("methods", config.methods, tuple(_METHODS))
    if not config.bodies or not config.methods or config.every < 1:
        raise UsageError("config.bodies and methods must hold something, and every be 1 or more")
    plan = Plan()
    for number, body in enumerate(config.bodies):
        with outside.find(f"rcs/{body}.csv")[0].open(encoding="utf-8") as file:
            rows = [*csv.DictReader(file)]
        for (frequency,), own in group(rows, "frequency_hz").items():
            part = functools.partial(_run, config, body, _mesh(body), float(frequency), own)
            plan[f"{number}-{float(frequency):.0f}"] = part
    lead = (
        "Ours are simulated by rays. The references are from the Austin RCS Benchmark Suite, "
        "copyright 2023 The University of Texas at Austin, under CC BY-SA 4.0: a full-wave solver, "
        "and for two bodies a chamber. All bodies are metal, in free space."
    )
    return Study(plan, "simulated", lead, _sections)


def _mesh(body: str) -> sim.Mesh:
    if body != "plate":
        return sim.load_mesh(outside.find(f"rcs/{body}.ply")[0])
    corners = np.array([[0, 0, 0], [0, 1, 0], [0, 1, 1], [0, 0, 1]]) * [0, *_PLATE_M]
    return sim.Mesh(corners, np.array([[0, 1, 2], [0, 2, 3]]))


def _run(config: ConfigDict, body: str, mesh: sim.Mesh, frequency_hz: float, rows: Any) -> Part:
    columns = ("aspect_deg", "depression_deg", "rcs_dbsm")
    curves = {
        name: np.array([[float(row[x]) for x in columns] for row in own[:: config.every]]).T
        for name, own in group(rows, "polarisation", "source").items()
    }
    looks, records = curves["VV", "full-wave"][:2], []
    for method in config.methods:
        echoes = sim.trace(
            mesh, [frequency_hz], looks[0], looks[1], ("VV", "HH"), **_METHODS[method]
        )
        for polarisation, own in zip(("VV", "HH"), echoes[..., 0], strict=True):
            curves[polarisation, method] = np.vstack([looks, 20 * np.log10(np.abs(own) + 1e-9)])
    for (polarisation, method), (aspects_deg, _, levels_db) in curves.items():
        if method != "full-wave":
            errors_db = levels_db - np.interp(aspects_deg, *curves[polarisation, "full-wave"][::2])
            is_scored = aspects_deg <= (_PLATE_TO_DEG if body == "plate" else np.inf)
            setting = {"body": body, "frequency_hz": frequency_hz, "polarisation": polarisation}
            error_db = float(np.abs(errors_db[is_scored]).mean())
            records.append(setting | {"method": method, "error_db": error_db})
    title = _title(body, frequency_hz)
    return Part(records, {"|".join((title, *name)): x[::2] for name, x in curves.items()})


def _title(body: str, frequency_hz: float) -> str:
    return f"{body} at {frequency_hz / 1e9:g} GHz"


def _sections(found: Findings) -> Iterator[Section]:
    methods, rows = [x for (x,) in group(found.records, "method")], []
    for (*setting, polarisation), own in group(
        found.records, "body", "frequency_hz", "polarisation"
    ).items():
        errors = {record["method"]: f"{record['error_db']:.1f}" for record in own}
        rows.append([_title(*setting), polarisation, *(errors.get(x, "") for x in methods)])
    text = (
        "The mean absolute difference from the full-wave solver over aspect, in dB. The plate's is "
        f"out to {_PLATE_TO_DEG:g}°."
    )
    yield Section("Errors", text, TextTable(["Body", "Polarisation", *methods], rows))
    pages: dict[str, dict[str, dict[str, Any]]] = {}
    for name, (aspects_deg, levels_db) in found.arrays.items():
        title, polarisation, method = name.split("|")
        if method not in ("no edges", "one bounce"):
            lines = pages.setdefault(title, {}).setdefault(polarisation, {"ours": ([], [])})
            lines[method] = aspects_deg, np.maximum(levels_db, _FLOOR_DBSM)
    for title, panels in pages.items():
        figure = plots.curves(panels, ("aspect (degrees)", "cross-section (dBsm)"))
        for axis in figure.axes:
            for line in axis.lines:
                line.set(marker="", linewidth=1)
        yield Section(title, "Monostatic, against aspect.", figure=figure)
