"""`inspect` and `convert`."""

import argparse
from pathlib import Path

import numpy as np

from hrrpjax import io, plots
from hrrpjax.cli import inputs, meshes, outputs
from hrrpjax.cli.terminal import print_table, say
from hrrpjax.sim.mesh import MESH_SUFFIXES

_MOST_CLASSES = 40


def inspect(args: argparse.Namespace) -> None:
    """Say what was read, and plot it."""
    out = args.out or Path(f"{args.file.resolve().name}.inspect.png")
    outputs.check(out, outputs.PLOT, args)
    if args.file.suffix.lower() in MESH_SUFFIXES:
        meshes.inspect(args, out)
        return
    data = inputs.read_input(args)
    values, kind = (
        data.magnitudes().profiles,
        "complex" if np.iscomplexobj(data.profiles) else "real",
    )
    first = " ".join(f"{value:.4g}" for value in values[0, :4])
    last = " ".join(f"{value:.4g}" for value in values[0, -4:])
    say(f"values: {kind}, {'with magnitudes ' * (kind == 'complex')}{_extent(values)}")
    say(f"first profile: {first} ... {last}")
    say(
        f"range spacing: {f'{data.range_spacing_m:.4g} m' if data.range_spacing_m else 'not known'}"
    )
    if kind == "real":
        say(f"scale: {data.scale or 'not stated'}")
    for name in ("aspect_deg", "elevation_deg", "length_m", "width_m"):
        if (column := getattr(data, name)) is not None:
            say(f"{name}: {_extent(column)}")
    if data.domain is not None:
        counts = zip(*np.unique(data.domain, return_counts=True), strict=True)
        say("domain: " + ", ".join(f"{count:,} {name}" for name, count in counts))
    if data.burst is not None:
        say(f"bursts: {len(np.unique(data.burst)):,}")
    if data.file_row is not None:
        say("some rows were skipped, so answers will give each profile's row in its file")
    if values.min() < 0:
        say("some values are negative: if they are decibels, give --scale db")
    if data.labels is not None:
        labels, names = data.labelled()
        sizes = np.bincount(labels, minlength=len(names))
        print_table({"class": names[:_MOST_CLASSES], "profiles": sizes[:_MOST_CLASSES]})
        if len(names) > _MOST_CLASSES:
            say(f"and {len(names) - _MOST_CLASSES} more classes")
    outputs.write_plot(out, plots.overview(data))


def convert(args: argparse.Namespace) -> None:
    """Save what was read."""
    outputs.check(args.out, outputs.SAVED_SET, args)
    io.save(args.out, inputs.read_input(args))
    say(f"wrote {args.out}")


def _extent(values: np.ndarray) -> str:
    return f"from {values.min():.6g} to {values.max():.6g}"
