"""`library` and `match`."""

import argparse
import dataclasses
from pathlib import Path
from typing import Any

import numpy as np

from hrrpjax import matching
from hrrpjax.cli import inputs, outputs
from hrrpjax.cli.terminal import progress_bar, say
from hrrpjax.data import Bursts, ProfileSet, as_bursts, with_tracks


def library(args: argparse.Namespace) -> None:
    """Make a template of each burst."""
    outputs.check(args.out, outputs.LIBRARY, args)
    old = args.extend and matching.load_library(args.extend)
    data = inputs.read_complex(args)
    if old:
        inputs.say_spacing(args.file, data, "the library's", old.range_spacing_m)
    with inputs.about(args.file):
        if args.class_name is None and data.labels is None:
            raise ValueError("it has no labels: give its `class_name`")
        bursts = _cut(args.file, data, old.templates.left.shape[2] if old else args.pulses)
        count, known_deg = len(bursts.profiles), bursts.middles.aspect_deg
        names = (
            [args.class_name] * count if args.class_name else bursts.middles.row_names().tolist()
        )
        aspect_deg = np.full(count, np.nan) if known_deg is None else known_deg.astype(float)
        with progress_bar(total=count, unit="burst") as bar:
            extraction = old.extraction if old else matching.Extraction()
            templates = matching.signatures(bursts.profiles, extraction, progress=bar.update)
        if old:
            made = matching.add_signatures(old, templates, names, aspect_deg, _spacing(old, data))
        else:
            made = matching.from_signatures(templates, names, aspect_deg)
            made = made._replace(range_spacing_m=data.range_spacing_m)
    matching.save_library(args.out, made._replace(method=args.method or made.method))
    say(f"wrote {args.out}: {len(made.labels):,} templates of {len(made.class_names)} classes")


def match(args: argparse.Namespace) -> None:
    """Give each burst's or track's best class, with its score and the aspect of its template."""
    outputs.check(args.out, outputs.MATCHES, args)
    if args.held_out and not args.false_rejection:
        raise ValueError("`held_out` sets the threshold for unknown: give `false_rejection` too")
    templates = matching.load_library(args.library)
    if args.method not in (None, templates.matcher):  # A threshold is of one method's scores.
        templates = templates._replace(method=args.method, threshold=None)
    elif args.method is None and templates.matcher != "speckle":
        say(f"{args.library} matches by SSM-ANM. --method speckle is usually better")
    bursts, spacing_m = _read_for(templates, args, args.file, args.per_track)
    if args.held_out:
        known, known_m = _read_for(templates, args, args.held_out)
        with inputs.about(args.held_out):
            templates = matching.calibrate(templates, known.profiles, args.false_rejection, known_m)
    elif args.false_rejection:
        with inputs.about(args.library):
            templates = matching.calibrate(templates, None, args.false_rejection, spacing_m)
    with inputs.about(args.file), progress_bar(total=len(bursts.profiles), unit="burst") as bar:
        found = matching.match(templates, bursts.profiles, spacing_m, progress=bar.update)

    rows, columns = bursts.middles, dict[str, Any]()
    if args.per_track:
        tracks: dict[Any, list[int]] = {}
        for row, track in enumerate(np.asarray(rows.track).tolist()):
            tracks.setdefault(track, []).append(row)
        found = [matching.join_track(templates, [found[k] for k in x]) for x in tracks.values()]
        rows = rows.take(np.array([x[0] for x in tracks.values()]))
        columns["track"] = np.asarray(rows.track)
    names = [each.types[0] for each in found]
    columns |= {"label": names, "score": [round(float(each.scores[0]), 4) for each in found]}
    if np.isfinite(templates.aspect_deg).any():
        columns["aspect_deg"] = [round(float(each.aspect_deg[0]), 2) for each in found]
    if templates.threshold is not None:
        columns["is_known"] = [each.is_known for each in found]
    if args.false_rejection:
        columns["label"] = np.where(columns["is_known"], names, "unknown")
        columns["nearest_label"] = names
    columns |= {"bursts": [*map(len, tracks.values())]} if args.per_track else outputs.origins(rows)
    outputs.report(args.out, columns)
    if rows.labels is not None:
        truth = rows.row_names()
        if args.false_rejection:
            truth = np.where(np.isin(truth, templates.class_names), truth, "unknown")
        what = "tracks" if args.per_track else "bursts"
        share = np.mean(truth == columns["label"])
        say(f"{share:.1%} of {len(found):,} {what} match the file's own labels")


def _read_for(
    templates: matching.Library, args: argparse.Namespace, path: Path, has_tracks: bool = False
) -> tuple[Bursts, float | None]:
    """Bursts as long as the library's unless --pulses is given, and the size of their cells."""
    data = inputs.read_complex(args, path)
    inputs.say_spacing(path, data, "the library's", templates.range_spacing_m)
    with inputs.about(path):
        if has_tracks:  # No burst may span two tracks.
            data = with_tracks(data, args.tracks or "track")
            marks = [np.asarray(x) for x in (data.track, data.burst) if x is not None]
            changes = np.any([x[1:] != x[:-1] for x in marks], axis=0)
            data = dataclasses.replace(data, burst=np.append(0, changes.cumsum()))
        pulses = args.pulses or templates.templates.left.shape[2]
        if not args.pulses and data.burst is not None and templates.matcher == "speckle":
            pulses = min(pulses, as_bursts(data).profiles.shape[1])
        return _cut(path, data, pulses), _spacing(templates, data)


def _spacing(templates: matching.Library, data: ProfileSet) -> float | None:
    ours, theirs = templates.range_spacing_m, data.range_spacing_m
    if ours and theirs and abs(theirs / ours - 1) > 1e-3:
        say(f"its cells are {theirs:.4g} m, and the library's {ours:.4g} m: using the coarser")
    return theirs


def _cut(path: Path, data: ProfileSet, pulses: int | None) -> Bursts:
    bursts = as_bursts(data, pulses)
    count, pulses, _ = bursts.profiles.shape
    if left := len(data) - count * pulses:
        say(f"{path}: dropped {left:,} of {len(data):,} pulses, left over from bursts of {pulses}")
    return bursts
