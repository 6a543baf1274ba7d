"""`scatterers`."""

import argparse
from typing import Any

import numpy as np

from hrrpjax import matching, signal
from hrrpjax.cli import inputs, outputs
from hrrpjax.cli.terminal import progress_bar, say
from hrrpjax.data import ProfileSet, with_tracks
from hrrpjax.devices import on_cores
from hrrpjax.matching.finding import check_unwindowed

_MOST_PULSES = 1024
_MOST_TURN_DEG = 5.0  # over which a burst's scatterers keep their ranges


def scatterers(args: argparse.Namespace) -> None:
    """List each profile's scatterers, the strongest first. The pulses of a burst share theirs."""
    outputs.check(args.out, outputs.SCATTERERS, args)
    outputs.check(args.plot, outputs.PLOT, args)
    data = inputs.read_complex(args)
    if args.profile is not None and args.profile > len(data):
        raise ValueError(f"{args.file}: `profile` is {args.profile}, and it holds {len(data)}")
    cell, unit = data.range_spacing_m or 1, "m" if data.range_spacing_m else "cells"
    options: dict[str, Any] = {"window": args.window or "none", "noise_rms": args.noise_rms}
    options["gate"] = args.gate and np.divide(args.gate, cell)

    def solve(rows: np.ndarray) -> matching.BurstScatterers:
        limits = args.dynamic_range_db, args.most
        return matching.burst_scatterers(data.profiles[rows], *limits, **options)

    with inputs.about(args.file):
        bursts = _bursts(data, args.pulses)
        bursts = [rows for rows in bursts if args.profile is None or args.profile - 1 in rows]
        if args.window is None:
            check_unwindowed(np.asarray(data.profiles[:_MOST_PULSES]))
        with progress_bar(total=len(bursts), unit="burst") as bar:
            found = on_cores(solve, bursts, bar.update)
    _explain(data, bursts, found, args)

    rows = np.concatenate(bursts)
    width = max(x.ranges.shape[1] for x in found)
    ranges, amplitudes = (
        np.concatenate([np.pad(x, [(0, 0), (0, width - x.shape[1])]) for x in field])
        for field in ([x.ranges for x in found], [x.amplitudes for x in found])
    )
    if args.profile is not None:
        rows, ranges, amplitudes = (x[rows == args.profile - 1] for x in (rows, ranges, amplitudes))
    order = np.argsort(-np.abs(amplitudes), kind="stable")
    ranges, amplitudes = (np.take_along_axis(x, order, 1) for x in (ranges, amplitudes))
    is_used, ranges = amplitudes != 0, ranges.astype(float) * cell
    owners = rows[is_used.nonzero()[0]]
    columns = {
        "profile": owners + 1,
        f"range_{unit}": ranges[is_used].round(4),
        "magnitude": [float(f"{x:.5g}") for x in np.abs(amplitudes[is_used])],
        "phase_deg": np.angle(amplitudes[is_used], deg=True).astype(float).round(1),
    }
    outputs.report(args.out, columns | outputs.origins(data.take(owners)))
    if args.plot is not None:
        from hrrpjax import plots  # Matplotlib takes a second to import.

        band = signal.Band(0, signal.SPEED_OF_LIGHT_M_S / (2 * cell), data.profiles.shape[1])
        stems = {data.place(rows[0]): (ranges[0], amplitudes[0])}
        figure = plots.scatterers(signal.to_spectrum(data.profiles[rows[0]]), band, stems)
        figure.axes[0].set_xlabel(f"range ({unit})")
        outputs.write_plot(args.plot, figure)


def _bursts(data: ProfileSet, pulses: int | None) -> list[np.ndarray]:
    """The rows that are solved together: runs of `pulses`, or else the file's own bursts."""
    marks = np.asarray(with_tracks(data, pulses or (1 if data.burst is None else "burst")).track)
    bursts = np.split(np.arange(len(data)), np.flatnonzero(marks[1:] != marks[:-1]) + 1)
    if pulses is None and data.aspect_deg is not None:
        aspects_deg = np.asarray(data.aspect_deg)
        turn_deg = max(np.ptp(np.unwrap(aspects_deg[rows], period=360)) for rows in bursts)
        if turn_deg > _MOST_TURN_DEG:
            say(f"its bursts turn through {turn_deg:.3g}°, so each profile is solved alone")
            return _bursts(data, 1)
    if (longest := max(map(len, bursts))) > _MOST_PULSES:
        raise ValueError(f"a burst has {longest:,} rows, over {_MOST_PULSES:,}: give `pulses`")
    if pulses is None and longest > 1:
        say(f"the {longest} pulses of a burst share their scatterers: --pulses 1 solves each alone")
    return bursts


def _explain(
    data: ProfileSet,
    bursts: list[np.ndarray],
    found: list[matching.BurstScatterers],
    args: argparse.Namespace,
) -> None:
    """Say why rows have no scatterer, or have some that are not certified."""
    empty = [k for k, x in enumerate(found) if not x.amplitudes.any()]
    if empty:
        rows, count = bursts[empty[0]], sum(len(bursts[k]) for k in empty)
        peak = np.sqrt(np.square(np.abs(data.profiles[rows])).mean(0)).max()
        say(
            f"{count:,} of {sum(map(len, bursts)):,} profiles have no scatterer "
            f"{'in the gate ' * bool(args.gate)}that stands clear of the noise and clutter. At "
            f"{data.place(rows[0])} those have an RMS of {found[empty[0]].noise_rms:.3g} in a "
            f"cell, and the peak is {peak:.3g}. Join more --pulses, or give a lower --noise-rms"
        )
    if count := sum(not x.converged for x in found):
        say(f"{count:,} of {len(found):,} fits are not certified: lower --dynamic-range-db")
