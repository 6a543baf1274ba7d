"""The paper's Table I and Figures 3 to 6: what each condition adds, on unseen ships."""

import functools
from collections.abc import Iterator
from pathlib import Path

import jax
import numpy as np
from ml_collections import ConfigDict

from experiments.configuration import check_choices
from experiments.generation import models, settings, ships, tables
from experiments.studies import Findings, Part, Study
from hrrpjax import ProfileSet, generative, metrics, plots
from hrrpjax.plots.page import Section

CONDITIONINGS = {
    "none": (),
    "aspect": ("aspect_deg",),
    "dimensions": ("length_m", "width_m"),
    "both": ("aspect_deg", "length_m", "width_m"),
}
_TABLE_I = {
    "gan-none": "15.7, 11.6, 0.33",
    "gan-aspect": "17.4, 9.2, 0.42",
    "gan-dimensions": "23.5, 3.2, 0.66",
    "gan-both": "27.0, 0.95, 0.87",
    "ddpm-none": "15.8, 13.0, 0.38",
    "ddpm-aspect": "16.3, 12.5, 0.43",
    "ddpm-dimensions": "22.0, 4.31, 0.62",
    "ddpm-both": "24.7, 1.51, 0.81",
}
_SHOWN_SHIPS, _SHOWN_ASPECTS = 4, 180


def study(config: ConfigDict, workdir: Path) -> Study:
    """A part for each model under each conditioning, and one for that conditioning's controls."""
    settings.check(config)
    check_choices("conditionings", config.conditionings, tuple(CONDITIONINGS))
    fleet, sampler = ships.open_fleet(config, workdir), settings.sampler(config)

    def measure(model: str, conditioning: str) -> Part:
        real, used, name = fleet(), CONDITIONINGS[conditioning], f"{model}-{conditioning}"
        key, shown_key = jax.random.split(jax.random.key(config.seeds.sampling))
        if model == "controls":
            found, arrays = generative.evaluate_controls(key, real, used), {}
        else:
            generator, _ = models.train(config, workdir, name, real.training, used)
            found = {model: generative.evaluate(key, generator, real, sampler)}
            shown = _shown(real.held_out)
            given = generative.conditions_of(shown, used)
            arrays = {
                name: generative.sample(shown_key, generator, len(shown), sampler, **given).profiles
            }
        own = generative.lrp_correlation(real.queries.profiles, real.queries)
        setting = {"conditioning": conditioning, "real_lrp_correlation": own}
        return Part([{"model": k, **setting, **x._asdict()} for k, x in found.items()], arrays)

    plan = {
        f"{model}-{conditioning}": functools.partial(measure, model, conditioning)
        for conditioning in config.conditionings
        for model in (*config.models, "controls")
    }

    def sections(found: Findings) -> Iterator[Section]:
        return _sections(config, fleet(), found)

    return Study(dict(plan), "simulated", ships.ORIGIN, sections, untimed=plan)


def _shown(held_out: ProfileSet) -> ProfileSet:
    """Some rows of a few ships, spread evenly from the shortest to the longest."""
    labels = held_out.labelled()[0]
    by_length = labels[np.argsort(np.asarray(held_out.length_m), kind="stable")]
    chosen = dict.fromkeys(by_length[np.linspace(0, len(labels) - 1, _SHOWN_SHIPS).astype(int)])
    return held_out.take(
        np.concatenate([np.flatnonzero(labels == x)[:_SHOWN_ASPECTS] for x in chosen])
    )


def _sections(config: ConfigDict, real: generative.Reference, found: Findings) -> Iterator[Section]:
    records = [
        {**r, "paper": _TABLE_I.get(f"{r['model']}-{r['conditioning']}")} for r in found.records
    ]
    yield Section(
        "The paper's scores (Table I)",
        f"At {len(real.rows):,} conditions of {len(real.held_out.labelled()[1])} unseen "
        f"{config.scored_on} ships. Each profile is scored against its best match among "
        f"{real.neighbours.near.sum(1).mean():.1f} real ones, on average, of that ship within ±2°. "
        f"{tables.CONTROLS_KEY} Where the mean beats the real profile, the score rewards blur.",
        tables.table(records, "conditioning", "model", *tables.PAPER_SCORES, "paper"),
    )
    others = [name for name in generative.Scores._fields if name not in tables.PAPER_SCORES]
    own = records[0]["real_lrp_correlation"]
    yield Section(
        "What those scores miss",
        f"The Fréchet distance has that of same-target as its floor. {tables.SCORES_KEY}"
        + ("" if own is None else f" The real profiles' LRP correlates with TLOP at {own:.3f}."),
        tables.table(records, "conditioning", "model", *others),
    )
    yield tables.networks(config, real, CONDITIONINGS["both"])
    yield from _figures(config, real, found)


def _figures(config: ConfigDict, real: generative.Reference, found: Findings) -> Iterator[Section]:
    shown = _shown(real.held_out)
    labels, names = shown.labelled()
    firsts = np.sort(np.unique(labels, return_index=True)[1])
    length_m, aspect_deg = np.asarray(shown.length_m), np.asarray(shown.aspect_deg)
    titles = [f"{names[labels[r]]}, {length_m[r]:g} m at {aspect_deg[r]:.0f}°" for r in firsts]
    yield Section(
        "Generated beside real (Figure 6)",
        "The first profile of each ship in grey, and one draw at its conditions in colour.",
        figure=plots.beside_real(
            dict(zip(titles, shown.profiles[firsts], strict=True)),
            {name: profiles[firsts] for name, profiles in found.arrays.items()},
        ),
    )
    fullest = max(config.conditionings, key=lambda name: len(CONDITIONINGS[name]))
    sources = {name: x for name, x in found.arrays.items() if name.endswith(fullest)}
    yield Section(
        "LRP and TLOP over aspect (Figure 5)",
        "Dots are LRP and the line is TLOP. Smoothing keeps LRP near 11 cells or more.",
        figure=plots.projections(shown, {"real": shown.profiles, **sources}),
    )
    sets = {"training": real.training, config.scored_on: real.held_out}
    snr_db = {name: np.asarray(metrics.snr_db(x.profiles)) for name, x in sets.items()}
    panels = {
        "SNR (dB)": {name: values[np.isfinite(values)] for name, values in snr_db.items()},
        "length (m)": {name: np.asarray(x.length_m) for name, x in sets.items()},
        "width (m)": {name: np.asarray(x.width_m) for name, x in sets.items()},
    }
    yield Section(
        "The data (Figures 3 and 4)",
        f"The training rows' mean SNR is {panels['SNR (dB)']['training'].mean():.1f} dB. The "
        "paper's is 13 dB.",
        figure=plots.histograms(panels),
    )
