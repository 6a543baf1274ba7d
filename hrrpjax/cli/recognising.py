"""`fit`, `predict` and `export`."""

import argparse
import dataclasses
from pathlib import Path
from typing import Any

import jax
import numpy as np

from hrrpjax import io, recognition
from hrrpjax.cli import inputs, outputs
from hrrpjax.cli.terminal import progress_bar, say
from hrrpjax.data import ProfileSet, replacing, with_tracks


def fit(args: argparse.Namespace) -> None:
    """Train a recogniser, and save it with how its file was read."""
    outputs.check(args.out, outputs.MODEL, args)
    recogniser = _fit(args) if args.extend is None else _extend(args)
    if not len(recogniser.known_scores):
        say("too few independent rows to calibrate: the confidence is a rule of thumb")
    recognition.save_recogniser(args.out, recogniser)
    say(f"wrote {args.out}")


def _extend(args: argparse.Namespace) -> recognition.Recogniser:
    if args.method.lower() != "kernel" or args.simulated:
        raise ValueError("`extend` keeps the model's method and its simulated rows")
    old = recognition.load_recogniser(args.extend)
    data = read_training(args, old)
    if old.has_aspects and data.aspect_deg is None:
        say("the new rows have no aspects, so the extended model cannot use any")
    say(f"fitting and calibrating {args.extend} with the new rows")
    with inputs.about(args.file), progress_bar(desc="comparing", unit=" profiles") as bar:
        new = recognition.extend(jax.random.key(args.seed), old, data, progress=bar.update)
    say(f"new classes: {', '.join(new.class_names[len(old.class_names) :]) or 'none'}")
    return new


def _fit(args: argparse.Namespace) -> recognition.Recogniser:
    method = recognition.find_method(args.method)
    options = io.Options(view=args.view or "target", scale=args.scale)
    data, simulated = read_training(args), None
    if args.simulated:
        simulated = inputs.read(args.simulated, view=options.view, scale=args.simulated_scale)
        if options.scale in ("power", "db") and inputs.lacks_scale(simulated):
            raise ValueError(
                f"{args.simulated}: say whether it is in {options.scale} too, with "
                "`simulated_scale`"
            )
        inputs.say_scale(args.simulated, simulated, "--simulated-scale")
        inputs.say_spacing(args.simulated, simulated, "the training set's", data.range_spacing_m)
    say(f"fitting and calibrating {args.method}")
    with inputs.about(args.file), progress_bar(desc="comparing", unit=" profiles") as bar:
        recogniser = recognition.fit(
            jax.random.key(args.seed), data, simulated, method=method, progress=bar.update
        )
    reading = {"view": options.view, "scale": options.scale or "", "ending": _ending(args.file)}
    return recogniser.replace(reading=tuple(reading.items()))


def read_training(
    args: argparse.Namespace, old: recognition.Recogniser | None = None, names_files: bool = False
) -> ProfileSet:
    """All files as one set. If none of several has labels, each is a class, named by its stem."""
    paths, sets = [args.file, *args.more], []
    for path in paths:
        own = argparse.Namespace(**vars(args) | {"file": path})
        sets.append(inputs.read_input(own) if old is None else _read_for(old, own))
        if old is None:
            inputs.say_scale(path, sets[-1])
    are_classes = len(sets) > 1 and all(data.labels is None for data in sets)
    if are_classes and args.class_name is None:
        say("no file has labels, so each is a class, named by its stem")
    for index, (path, data) in enumerate(zip(paths, sets, strict=True)):
        if name := args.class_name or (are_classes and path.stem):
            data = dataclasses.replace(data, labels=np.zeros(len(data), int), class_names=(name,))
        if data.labels is None and (old is not None or len(sets) > 1):
            raise ValueError(f"{path}: it has no labels: give `label_column` or `class_name`")
        with inputs.about(path):
            sets[index] = data if args.tracks is None else with_tracks(data, args.tracks)
            if index:
                inputs.say_spacing(path, data, f"{paths[0]}'s", sets[0].range_spacing_m)
                window = recognition.Window(sets[0].profiles.shape[1], sets[0].range_spacing_m)
                recognition.to_window(data, window)  # so that a refusal names this file
    if len(sets) == 1:
        return sets[0]
    if len({data.aspect_deg is None for data in sets}) > 1:
        say("some files have no aspects, so none are used")
    sources = np.repeat([*map(str, paths)], [*map(len, sets)])
    joined = recognition.join(sets)
    return (
        dataclasses.replace(joined, source=sources)
        if names_files and joined.source is None
        else joined
    )


def predict(args: argparse.Namespace) -> None:
    """Write a label and a confidence for each profile, or for each track."""
    outputs.check(args.out, outputs.LABELS, args)
    recogniser, data = open_both(args)
    with inputs.about(args.model):
        threshold = args.false_rejection and recogniser.threshold(args.false_rejection)
    with inputs.about(args.file), progress_bar(total=len(data), unit=" profiles") as bar:
        priors = dict(args.priors or ())
        found = recognition.predict(
            recogniser, data, **asked(args), priors=priors, progress=bar.update, compile_one=False
        )
    rows = data.take(found.rows)
    columns = {"track": np.asarray(rows.track)} if args.per_track else {}
    columns |= {"label": found.names, "confidence": found.confidence.astype(float).round(4)}
    if args.false_rejection:
        is_known = found.scores.max(1) >= threshold
        columns |= {"label": np.where(is_known, found.names, "unknown"), "is_known": is_known}
        columns["nearest_label"] = found.names
    columns |= (
        {"looks": found.looks.round().astype(int)} if args.per_track else outputs.origins(rows)
    )
    if args.details or args.per_track:
        columns["familiarity"] = found.scores.max(1).astype(float).round(3)
        if recogniser.has_aspects:
            columns["estimated_aspect_deg"] = found.aspect_deg.astype(int)
    io.write_csv(args.out, columns)
    say(f"wrote {args.out}")


def asked(args: argparse.Namespace) -> dict[str, Any]:
    """The keywords that `predict`, `evaluate` and `cross_validate` share."""
    return {"per_track": args.per_track, "aspect_error_deg": args.aspect_error_deg}


def export(args: argparse.Namespace) -> None:
    """Write the recogniser as a JAX program."""
    out = args.out or args.model.with_name(f"{args.model.name}.jax")
    outputs.check(out, outputs.EXPORT, args)
    recogniser = recognition.load_recogniser(args.model)
    with replacing(out) as file:
        file.write(recognition.export(recogniser))
    say(f"wrote {out}, which takes float32 magnitudes (rows, {recogniser.window.cells})")


def open_both(args: argparse.Namespace) -> tuple[recognition.Recogniser, ProfileSet]:
    """The model, and the file that it is to label."""
    data = _read_for(recogniser := recognition.load_recogniser(args.model), args)
    with inputs.about(args.file):
        return recogniser, data if args.tracks is None else with_tracks(data, args.tracks)


def _read_for(recogniser: recognition.Recogniser, args: argparse.Namespace) -> ProfileSet:
    """The file, read as the training file was, unless that would be a guess."""
    reading = dict(recogniser.reading)
    scale, is_alike = reading.get("scale") or None, reading.get("ending") == _ending(args.file)
    is_undone = scale in ("power", "db")
    data = inputs.read_input(
        args,
        view=reading.get("view", "target"),
        default_scale=scale if is_alike or not is_undone else None,
    )
    if not (is_undone and inputs.lacks_scale(data)):
        inputs.say_scale(args.file, data)
    elif is_alike:
        say(f"{args.file}: assuming --scale {scale}, as in training")
    else:
        raise ValueError(
            f"{args.file}: the model was fitted on {scale} values in another kind of file: "
            "give the `scale` of this one"
        )
    inputs.say_spacing(args.file, data, "the model's", recogniser.window.range_spacing_m)
    return data


def _ending(path: Path) -> str:
    return "/" if path.is_dir() else path.suffix.lower()
