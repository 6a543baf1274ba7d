"""`fit-generator`, `distil` and `sample`."""

import argparse
from collections.abc import Mapping
from typing import Any

import jax
import numpy as np

from hrrpjax import generative, plots, training
from hrrpjax.cli import drawing, inputs, outputs
from hrrpjax.cli.terminal import print_table, progress_bar, say
from hrrpjax.data import ProfileSet, concatenate

_MOST_COPIES = 0.05
_SHOWN = 4


def fit(args: argparse.Namespace) -> None:
    """Train one of the narrow generators, and score it on rows that had no part in that."""
    plot = args.plot or args.out.with_name(f"{args.out.name}.inspect.png")
    outputs.check(args.out, outputs.GENERATOR, args)
    outputs.check(plot, outputs.PLOT, args)
    outputs.check_distinct(args.out, plot)
    data = inputs.read_input(args).magnitudes()
    conditions = _known(data) if args.conditions is None else args.conditions
    say(f"conditions: {', '.join(conditions) or 'none'}")
    split_key, fit_key, score_key = jax.random.split(jax.random.key(args.seed), 3)
    with inputs.about(args.file):
        encoding = generative.fit_encoding(data, conditions)
        generative.check_conditions(encoding, **generative.conditions_of(data, conditions))
        data = generative.centred(data) if args.align else data
        rows, test = map(data.take, generative.hold_out(split_key, data, conditions))
    recipe = generative.narrow_recipe(args.model, "class_name" in conditions, rows)
    recipe = recipe.replace(steps=args.steps or recipe.steps)
    with inputs.about(args.file), progress_bar(total=recipe.steps, unit="step") as bar:
        generator, history = generative.fit(
            fit_key,
            rows,
            conditions,
            recipe,
            align=args.align,
            progress=lambda n: bar.update(n - bar.n),
        )
    generative.save_generator(args.out, generator)
    best = training.best_step(history["held_out"])
    say(f"wrote {args.out}, as it was after {best:,} of {len(history['loss']):,} steps")

    found = generative.audit(score_key, generator, rows, test)
    shown = test.take(np.unique(np.linspace(0, len(test) - 1, _SHOWN).astype(int)))
    draws = {
        f"draw {n + 1}": x for n, x in enumerate(generative.draw_like(score_key, generator, shown))
    }
    real = {f"{n + 1}. {_title(shown, n)}": x for n, x in enumerate(shown.profiles)}
    outputs.write_plot(plot, plots.beside_real(real, draws))
    say(f"on {len(test):,} held-out profile{'s' * (len(test) > 1)}, beside controls with no model:")
    _print_scores(found)


def distil(args: argparse.Namespace) -> None:
    """Distil a DDPM at the conditions of a file, and compare the two there."""
    outputs.check(args.out, outputs.GENERATOR, args)
    teacher, data = generative.load_generator(args.generator), inputs.read_input(args)
    recipe = generative.Distillation()
    recipe = recipe.replace(steps=args.steps or recipe.steps, pairs=args.pairs or recipe.pairs)
    fit_key, score_key = jax.random.split(jax.random.key(args.seed))
    with inputs.about(args.file), progress_bar(total=recipe.steps, unit="step") as bar:
        data = teacher.conform(data)
        student, _ = generative.distil(
            fit_key, teacher, data, recipe, progress=lambda n: bar.update(n - bar.n)
        )
    generative.save_generator(args.out, student)
    say(f"wrote {args.out}. On the rows of {args.file}, where the two should be alike:")
    queries = generative.some_rows(score_key, data)
    found = {
        x.model: generative.score_distribution(
            generative.draw_like(score_key, x, queries), data, queries
        )
        for x in (teacher, student)
    }
    _print_scores(found, novelty=False)


def sample(args: argparse.Namespace) -> None:
    """Draw `count` profiles of each class."""
    outputs.check(args.out, outputs.SAVED_SET, args)
    generator = generative.load_generator(args.generator)
    used = generator.encoding.used
    flags = {
        "class_name": "classes",
        "aspect_deg": "aspects_deg",
        "length_m": "length_m",
        "width_m": "width_m",
    }
    names = args.classes or generator.encoding.class_names or ("",)
    aspects_deg = np.tile(drawing.aspects_deg(args, len(names), generator.sector_deg), len(names))
    first, last = generator.sector_deg
    if ((aspects_deg - first) % 360 > last - first + 1e-6).any():
        say(f"it was trained from {first:g}° to {last:g}°: profiles at other aspects are guesses")
    values: dict[str, Any] = vars(args) | {
        "class_name": np.repeat(names, args.count),
        "aspect_deg": aspects_deg,
    }
    with inputs.about(args.generator):
        for name, flag in flags.items():
            if name not in used and getattr(args, flag) is not None:
                raise ValueError(f"it was trained without {name}, so it takes no `{flag}`")
            if name in used and values[name] is None:
                raise ValueError(f"it needs `{flag}`")
        rounds, parts = drawing.rounds(args, len(aspects_deg)), []
        for key, rows in progress_bar(rounds, unit="batch"):
            given = {name: np.broadcast_to(values[name], aspects_deg.shape)[rows] for name in used}
            parts.append(
                generative.sample(key, generator, len(rows), generative.Sampler(), **given)
            )
    drawing.write(args, concatenate(parts))


def _known(data: ProfileSet) -> list[str]:
    known = [
        name for name in ("aspect_deg", "length_m", "width_m") if getattr(data, name) is not None
    ]
    return known + ["class_name"] * (data.labels is not None and "length_m" not in known)


def _title(data: ProfileSet, row: int) -> str:
    name = "held out" if data.labels is None else data.row_names()[row]
    return name + ("" if data.aspect_deg is None else f" at {data.aspect_deg[row]:.0f}°")


def _print_scores(found: Mapping[str, generative.DistributionScores], novelty: bool = True) -> None:
    columns = {
        "": list(found),
        "energy score": [f"{x.energy_score:.4g}" for x in found.values()],
        "Fréchet distance": [f"{x.distance:.4g}" for x in found.values()],
        "diversity": [f"{x.diversity:.4g}" for x in found.values()],
        **({"novelty": [f"{x.novelty:.2f}" for x in found.values()]} if novelty else {}),
        "copies": [f"{x.copies:.1%}" for x in found.values()],
    }
    print_table(columns)
    say("a lower energy score and distance are better" + ", and novelty should be near 1" * novelty)
    if any(
        x.copies >= _MOST_COPIES for name, x in found.items() if name not in generative.CONTROLS
    ):
        say("this generator copies its training profiles: share it only as you would share them")
