"""`restore` and `estimate`: what a DDPM says of the profiles that it is shown."""

import argparse
import dataclasses

import jax
import numpy as np

from hrrpjax import generative, io
from hrrpjax.cli import drawing, inputs, outputs
from hrrpjax.cli.terminal import progress_bar, say
from hrrpjax.data import check_magnitudes, with_tracks


def restore(args: argparse.Namespace) -> None:
    """Write the mean of the answers for each profile, and on request their spread."""
    for path in (args.out, args.spread):
        outputs.check(path, outputs.SAVED_SET, args)
    outputs.check_distinct(args.out, args.spread)
    generator, data = generative.load_generator(args.generator), inputs.read_input(args)
    magnitudes = data.magnitudes().profiles
    with inputs.about(args.file), progress_bar(total=len(data), unit="profile") as bar:
        generator.check_window(data)
        hidden = generative.zeroed_cells(magnitudes) | (magnitudes > args.jammed_above)
        for run in args.hidden or ():
            if not 0 <= run.start < run.stop <= hidden.shape[1]:
                raise ValueError(f"it has no cells {run.start}:{run.stop} to be `hidden`")
            hidden[:, run] = True
        if not hidden.any() and not args.noise_rms:
            raise ValueError(
                "no cell is zeroed, so there is nothing to restore: give `hidden`, "
                "`jammed_above` or `noise_rms`"
            )
        say(f"filling {hidden.sum():,} cells in {hidden.any(1).sum():,} profiles")
        check_magnitudes(dataclasses.replace(data, profiles=np.where(hidden, 0, magnitudes)))
        used, parts = generator.encoding.used if args.known_target else (), []
        for key, rows in drawing.rounds(args, len(data)):
            given = generative.conditions_of(data.take(rows), used)
            damaged = magnitudes[rows], hidden[rows], args.noise_rms
            found = generative.restore(key, generator, *damaged, progress=bar.update, **given)
            parts.append((found.mean, found.spread))
    mean, spread = np.concatenate(parts, 1)
    marked = dataclasses.replace(data, domain=np.full(len(data), "generated"))
    drawing.write(args, dataclasses.replace(marked, profiles=mean))
    if args.spread is not None:
        io.save(args.spread, dataclasses.replace(marked, profiles=spread))
        say(f"wrote {args.spread}")


def estimate(args: argparse.Namespace) -> None:
    """A row for each profile, in order."""
    outputs.check(args.out, outputs.GEOMETRY, args)
    generator, data = generative.load_generator(args.generator), inputs.read_input(args)
    with inputs.about(args.file):
        data = data if args.tracks is None else with_tracks(data, args.tracks)
        found = generative.estimate(jax.random.key(args.seed), generator, data, args.known)
    columns = {name: np.round(np.float64(x), 1) for name, x in found._asdict().items()}
    tracks = {} if data.track is None else {"track": data.track}
    outputs.report(args.out, tracks | columns | outputs.origins(data))
