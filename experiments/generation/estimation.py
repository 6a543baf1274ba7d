"""A DDPM run backward: unseen ships' lengths and aspects, beside those from the TLOP formula."""

import functools
from collections.abc import Callable, Iterator
from pathlib import Path

import jax
import numpy as np
from ml_collections import ConfigDict

from experiments.configuration import check_limits
from experiments.generation import models, settings, ships, tables
from experiments.generation.conditioning import CONDITIONINGS
from experiments.studies import Findings, Part, Study
from hrrpjax import ProfileSet, generative, metrics
from hrrpjax.data import with_tracks
from hrrpjax.plots.page import Section

USED = CONDITIONINGS["both"]

_BINS, _LOOKS_IN_A_TURN = 40, 120


def study(config: ConfigDict, workdir: Path) -> Study:
    """A part for each number of looks."""
    settings.check(config)
    check_limits(config, {"looks": 1}, may_repeat=(".channels",))
    fleet = ships.open_fleet(config, workdir)
    trained = functools.cache(lambda: models.train(config, workdir, "ddpm", fleet().training, USED))

    def measure(count: int) -> Part:
        generator, looks = trained().generator, with_tracks(_turning(fleet().held_out), count)
        by_formula = tlop_likelihood(fleet().training, generator.encoding, looks)
        methods = {
            "ddpm": functools.partial(
                generative.estimate, jax.random.key(config.seeds.sampling), generator
            ),
            "tlop": functools.partial(generative.infer_geometry, by_formula, generator.encoding),
        }
        records = [
            {"model": name, "looks": count, "known": known or "nothing"}
            | _errors(method(looks, known), looks, known)
            for known in (None, "aspect_deg", "length_m")[: 3 if count == 1 else 2]
            for name, method in methods.items()
        ]
        return Part(records, {})

    plan = {str(count): functools.partial(measure, count) for count in config.looks}
    return Study(
        dict(plan), "simulated", ships.ORIGIN, lambda found: _sections(config, fleet(), found)
    )


def tlop_likelihood(
    training: ProfileSet, encoding: generative.Encoding, looks: ProfileSet
) -> Callable[[np.ndarray], np.ndarray]:
    """Laplace's law for LRP, with the training rows' median and deviation at that TLOP."""
    lrp, tlop = np.asarray(metrics.lrp(training.profiles)), _tlop(training)
    bins = np.array_split(tlop.argsort(), min(_BINS, len(training)))
    tlops, medians = (np.array([np.median(x[rows]) for rows in bins]) for x in (tlop, lrp))
    deviations = [max(0.5, np.abs(lrp[x] - np.median(lrp[x])).mean()) for x in bins]
    wanted = _tlop(generative.geometry_grid(encoding)).ravel()
    beyond = np.maximum(wanted - tlops[-1], 0) / np.asarray(training.range_spacing_m)
    median, deviation = (
        np.interp(wanted, tlops, medians) + beyond,
        np.interp(wanted, tlops, deviations),
    )
    seen = np.asarray(metrics.lrp(looks.profiles))
    return lambda rows: -np.abs(seen[rows, None] - median) / deviation - np.log(deviation)


def _tlop(rows: ProfileSet | generative.Conditions) -> np.ndarray:
    return np.asarray(
        metrics.tlop(*map(np.asarray, (rows.length_m, rows.width_m, rows.aspect_deg)))
    )


def _turning(held_out: ProfileSet) -> ProfileSet:
    """Each ship's rows by rising aspect, about 3° apart."""
    labels, names = held_out.labelled()
    stride = max(1, len(labels) // len(names) // _LOOKS_IN_A_TURN)
    return held_out.take(np.lexsort((np.asarray(held_out.aspect_deg), labels))[::stride])


def _errors(found: generative.Geometry, looks: ProfileSet, known: str | None) -> dict:
    true_deg = generative.keel_angle_deg(np.asarray(looks.aspect_deg))
    length = np.abs(found.length_m / np.asarray(looks.length_m) - 1).mean()
    return {
        "length_error": None if known == "length_m" else float(length),
        "angle_error_deg": None
        if known == "aspect_deg"
        else float(np.abs(found.keel_angle_deg - true_deg).mean()),
    }


def _sections(config: ConfigDict, real: generative.Reference, found: Findings) -> Iterator[Section]:
    yield Section(
        "Length and aspect",
        f"Mean absolute errors over {len(_turning(real.held_out)):,} looks at "
        f"{len(real.held_out.labelled()[1])} unseen {config.scored_on} ships. The looks of a track "
        "are about 3° apart. The angle is that to the keel, from 0° to 90°. The formula is fitted "
        "to the training rows' LRP, and gets the same prior and the same inference.",
        tables.table(found.records, "looks", "known", "model", "length_error", "angle_error_deg"),
    )
    yield tables.networks(config, real, USED)
