"""Several configs side by side, with one report of their main sections."""

import functools
from pathlib import Path

from ml_collections import ConfigDict

from experiments import studies
from experiments import workdir as folder
from experiments.report import Report, budget_note, write_report
from hrrpjax.plots.page import Section

# For each stop, what it shows and how the titles of its chosen sections begin.
STOPS = {
    "crofnet": (
        "CROF-Net recognises vehicles from a few profiles, helped by simulated ones.",
        ("Scores", "Gain or loss", "Confusion"),
    ),
    "tracks": (
        "Our kernel recogniser follows a target over several looks, and uses the tracker's aspect.",
        ("Accuracy on", "Accuracy against"),
    ),
    "meshes": (
        "Rays turn CAD models of aircraft into profiles, from which a recogniser can learn.",
        ("Gain from", "Traced"),
    ),
    "extraction": (
        "SSM-ANM first finds a target's scatterers, off the grid.",
        ("Range error", "Its scatterers"),
    ),
    "matching": (
        "SSM-ANM then matches those scatterers against a library of templates.",
        ("Accuracy against", "CPI"),
    ),
    "generation": (
        "A DDPM and a GAN draw the profiles of unseen ships from their size and aspect.",
        ("The paper's scores", "What those", "Generated beside", "LRP"),
    ),
}
_LONGEST = "generation"


def run(config: ConfigDict, workdir: Path) -> Report:
    """Run each stop in a folder of its own, which also keeps its whole report."""
    records, sections = [], []
    with folder.claim(workdir, config.to_dict()):
        stops = {name: stop for name, stop in STOPS.items() if name in config}

        def visit(name: str) -> tuple[str, Report]:
            print(f"begun: {config[name].title}", flush=True)
            return name, studies.run_study(config[name], workdir / name)

        order = sorted(stops, key=lambda name: name != _LONGEST)
        reports = dict(studies.side_by_side([functools.partial(visit, name) for name in order]))
        for number, (name, (about, chosen)) in enumerate(stops.items(), 1):
            stop, found = config[name], reports[name]
            records += [{"stop": name, **record} for record in found.records]
            text = f"{about} {found.lead} All of it is in {name}/report.html, beside this page."
            sections.append(Section(f"{number}. {stop.title}", text, is_part=True))
            sections += [section for section in found.sections if section.title.startswith(chosen)]
        folder.write_results(workdir, config.to_dict(), records)
        lead = (
            "All three systems on the built-in simulator, each cut down to a small run. No figure "
            "here is from measured data. The stops shared the cores, so the times in their own "
            f"reports are longer than they would be alone. {budget_note(config.budget)}"
        )
        write_report(
            workdir / "report.html", config.title, report := Report(records, lead, sections)
        )
    return report
