"""`evaluate` and `cross-validate`."""

import argparse
import json
import math
from pathlib import Path
from typing import Any

import jax

from hrrpjax import __version__
from hrrpjax.cli import inputs, outputs, recognising
from hrrpjax.cli.terminal import print_table, progress_bar, say
from hrrpjax.data import replacing
from hrrpjax.recognition import evaluation
from hrrpjax.recognition.evaluation import Evaluation

FORMAT_VERSION = 1

_SETTINGS = (
    "by",
    "folds",
    "per_track",
    "tracks",
    "aspect_error_deg",
    "priors",
    "false_rejection",
    "seed",
)


def evaluate(args: argparse.Namespace) -> None:
    """Score a model on a labelled file."""
    sweeps = _check_outputs(args)
    recogniser, data = recognising.open_both(args)
    with inputs.about(args.file), progress_bar(unit=" profiles") as bar:
        found = evaluation.evaluate(
            jax.random.key(args.seed),
            recogniser,
            data,
            **recognising.asked(args),
            **sweeps,
            priors=dict(args.priors or ()),
            false_rejection=args.false_rejection,
            progress=bar.update,
        )
    print_table(
        {
            "class": found.by_class,
            "tracks" if args.per_track else "profiles": [x.size for x in found.by_class.values()],
            "right": [f"{x.accuracy.value:.1%}" for x in found.by_class.values()],
        }
    )
    _say(found, args)
    _conclude({args.model.name: found}, args, f"{args.model.name} on {args.file.name}")


def cross_validate(args: argparse.Namespace) -> None:
    """Score methods on one labelled set, each part of which is held out in turn."""
    sweeps = _check_outputs(args)
    data = recognising.read_training(args, names_files=args.by == "file")
    with (
        inputs.about(args.file),
        progress_bar(total=args.folds * len(args.method), unit="fit") as bar,
    ):
        found = evaluation.cross_validate(
            jax.random.key(args.seed),
            data,
            args.method,
            by=args.by,
            folds=args.folds,
            **recognising.asked(args),
            **sweeps,
            false_rejection=args.false_rejection,
            progress=bar.update,
        )
    for name, own in found.items():
        say(f"{name}, held out by {args.by}")
        _say(own, args)
    names = ", ".join(path.name for path in (args.file, *args.more))
    _conclude(found, args, f"Cross-validation by {args.by} on {names}")


def _check_outputs(args: argparse.Namespace) -> dict[str, Any]:
    """Returns the keywords that spare the work which only a report shows."""
    if args.out is None or args.out.suffix.lower() in outputs.PLOT.suffixes:
        outputs.check(args.out, outputs.PLOT, args)
        return {"looks": (1,), "snrs_db": ()}
    if args.out.suffix.lower() not in (".html", ".json"):
        raise ValueError(f"{args.out}: its name must end in .html, .json, .png, .pdf or .svg")
    outputs.check(_beside(args.out, ".html"), outputs.REPORT, args)
    outputs.check(_beside(args.out, ".json"), outputs.SCORES, args)
    return {}


def _beside(path: Path, suffix: str) -> Path:
    return path if path.suffix.lower() == suffix else path.with_suffix(suffix)


def _say(found: Evaluation, args: argparse.Namespace) -> None:
    overall, (value, low, high) = found.overall, found.overall.accuracy
    say(f"accuracy: {value:.1%}")
    say(f"95 % interval: {low:.1%} to {high:.1%}, from {found.groups:,} independent rows or tracks")
    say(f"mean confidence: {overall.confidence:.1%}")
    if found.gain is not None:
        say("less the first method's: {:+.1%}, from {:+.1%} to {:+.1%}".format(*found.gain))
    if found.unknown_classes:
        say(f"unknown to the model, and not in the accuracy: {', '.join(found.unknown_classes)}")
        say(f"open-set AUROC: {overall.auroc:.3f}")
    if overall.true_rejection and overall.false_rejection:
        say(
            f"at --false-rejection {args.false_rejection}: {overall.true_rejection.value:.1%} of "
            f"unknown and {overall.false_rejection.value:.1%} of known targets are rejected"
        )
    if found.repeats:
        rest = found.without_repeats
        say(
            f"warning: {found.repeats:,} of {found.rows:,} test profiles repeat training rows"
            + (f". The others score {rest.accuracy.value:.1%}" if rest else ", so this is no test")
        )


def _conclude(found: dict[str, Evaluation], args: argparse.Namespace, title: str) -> None:
    first = next(iter(found.values()))
    for x in first.shortcuts:
        say(
            f"{'warning' if x.is_telling else 'shortcut control'}: the {x.name} alone gives "
            f"the class {x.accuracy.value:.1%} of the time, where chance is {x.chance:.1%}"
        )
    if args.out is None:
        say("for the whole report, give --out report.html")
        return
    from hrrpjax import plots  # Matplotlib takes a second to import.

    if args.out.suffix.lower() in outputs.PLOT.suffixes:
        names = [*first.class_names, *first.unknown_classes]
        counts = {name: x.confusion for name, x in found.items()}
        outputs.write_plot(args.out, plots.confusion_matrices(counts, names))
        return
    from hrrpjax.cli.report import evaluation_sections
    from hrrpjax.plots.page import write_page

    settings = {name: getattr(args, name) for name in _SETTINGS if hasattr(args, name)}
    content = {"format_version": FORMAT_VERSION, "hrrpjax": __version__, "title": title}
    content |= {"settings": settings, "evaluations": _plain(found)}
    with replacing(_beside(args.out, ".json")) as file:
        file.write(json.dumps(content, indent=1).encode())
    given = ", ".join(f"{name} = {x}" for name, x in settings.items() if x is not None)
    unit = "track" if args.per_track else "profile"
    lead = f"Each {unit} gets one label. By hrrpjax {__version__}, with {given}."
    write_page(_beside(args.out, ".html"), title, lead, [*evaluation_sections(found)])
    say(f"wrote {_beside(args.out, '.html')} and {_beside(args.out, '.json')}")


def _plain(value: Any) -> Any:
    """With named tuples as objects, and `null` for what is not finite."""
    value = value._asdict() if hasattr(value, "_asdict") else value
    if isinstance(value, dict):
        return {name: _plain(x) for name, x in value.items()}
    if isinstance(value, tuple | list):
        return [*map(_plain, value)]
    return None if isinstance(value, float) and not math.isfinite(value) else value
