"""Quality against steps and time, for one fully conditioned DDPM on unseen ships."""

import functools
import time
from collections.abc import Iterator
from pathlib import Path

import jax
import numpy as np
from ml_collections import ConfigDict

from experiments.generation import models, settings, ships, tables
from experiments.generation.conditioning import CONDITIONINGS
from experiments.studies import Findings, Part, Study
from experiments.summary import group
from hrrpjax import generative, plots
from hrrpjax.plots.page import Section

USED = CONDITIONINGS["both"]

_PLOTTED = {"mse_f": "MSE_f", "distance": "Fréchet distance", "diversity": "diversity"}
_SCORES = ("ms_per_profile", *tables.PAPER_SCORES, "distance", "energy_score", "diversity")


def study(config: ConfigDict, workdir: Path) -> Study:
    """A part for each sampler: the default, the paper's, a grid of steps, and other guidances."""
    settings.check(config)
    fleet = ships.open_fleet(config, workdir)
    trained = functools.cache(lambda: models.train(config, workdir, "ddpm", fleet().training, USED))

    def measure(sampler: generative.Sampler) -> Part:
        real, generator, draws = fleet(), trained().generator, []
        given = generative.conditions_of(real.queries, USED)
        for key in jax.random.split(jax.random.key(config.seeds.sampling)):
            start = time.perf_counter()  # The first draw compiles, so the last one's time is kept.
            draws.append(generative.sample(key, generator, None, sampler, **given).profiles)
            ms_per_profile = 1e3 * (time.perf_counter() - start) / len(real.rows)
        setting = {"sampler": sampler.method, "steps": sampler.steps, "guidance": sampler.guidance}
        scores = generative.score(np.stack(draws), real)._asdict()
        record = {"model": "ddpm", **setting, "ms_per_profile": ms_per_profile, **scores}
        return Part([record], {_name(sampler): draws[0][_shown(real)]})

    choose = functools.partial(settings.sampler, config)
    samplers = [
        choose(),
        choose(method="ancestral", steps=config.ancestral_steps),
        *(
            choose(method=method, steps=steps)
            for method in config.methods
            for steps in config.steps
        ),
        *(choose(guidance=guidance) for guidance in config.guidances),
    ]
    plan = {_name(sampler): functools.partial(measure, sampler) for sampler in samplers}
    return Study(
        dict(plan), "simulated", ships.ORIGIN, lambda found: _sections(config, fleet(), found)
    )


def _name(sampler: generative.Sampler) -> str:
    return f"{sampler.method}_{sampler.steps}_{sampler.guidance}"


def _shown(real: generative.Reference) -> np.ndarray:
    return np.linspace(0, len(real.rows) - 1, min(4, len(real.rows))).astype(int)


def _sections(config: ConfigDict, real: generative.Reference, found: Findings) -> Iterator[Section]:
    default = settings.sampler(config)
    records = sorted(found.records, key=lambda r: (r["sampler"], r["steps"], r["guidance"]))
    grid = [r for r in records if r["guidance"] == default.guidance]
    yield Section(
        "Samplers",
        f"At {len(real.rows):,} conditions of unseen {config.scored_on} ships. The paper samples "
        "ancestrally in 800 steps, and on its own data gets a PSNR of 24.7, an MSE_f of 1.51 and a "
        "cos_f of 0.81. Few steps blur, which the paper's scores reward and the distance does not.",
        tables.table(grid, "sampler", "steps", *_SCORES),
    )
    for field, label in _PLOTTED.items():
        panels = {
            title: {
                name: ([r[x] for r in own], [r[field] for r in own])
                for (name,), own in group(grid, "sampler").items()
            }
            for x, title in (("steps", "steps"), ("ms_per_profile", "milliseconds a profile"))
        }
        figure = plots.curves(panels, ("", label), log_x=True)
        yield Section(f"{label[0].upper()}{label[1:]} against cost", "", figure=figure)
    guided = [r for r in records if (r["sampler"], r["steps"]) == (default.method, default.steps)]
    yield Section(
        "Guidance",
        "Above 1 it trades diversity for closeness to the typical profile of the condition.",
        tables.table(guided, "guidance", *_SCORES, "lrp_correlation"),
    )
    shown = real.queries.take(_shown(real))
    labels, names = shown.labelled()
    titles = [
        f"{names[x]} at {a:.1f}°" for x, a in zip(labels, np.asarray(shown.aspect_deg), strict=True)
    ]
    firsts = {" ".join(name.split("_")[:2]): x for name, x in list(found.arrays.items())[:3]}
    yield Section(
        "Generated beside real",
        "A real profile in grey, and one draw at its conditions in colour, by sampler and steps.",
        figure=plots.beside_real(dict(zip(titles, shown.profiles, strict=True)), firsts),
    )
    yield tables.networks(config, real, USED)
