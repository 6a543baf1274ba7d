"""The speckle likelihood on measured profiles, which have power and no phase."""

import functools
from collections.abc import Iterator
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from ml_collections import ConfigDict

from experiments.configuration import check_choices, check_limits
from experiments.datasets import outside
from experiments.ssm import settings, tables
from experiments.studies import Findings, Part, Plan, Study
from hrrpjax import ProfileSet, matching
from hrrpjax.matching import power, speckle
from hrrpjax.plots.page import Section
from hrrpjax.signal import unit_length

ORIGIN = (
    "All data here is measured: MSTAR (Sandia National Laboratories, for DARPA and AFRL), in the "
    "target view. A profile's square stands for a burst's mean power. Templates are at 17°, evenly "
    "spread in aspect, and queries at 15°. The chips have no phase, so SSM-ANM cannot take part."
)


def study(config: ConfigDict, workdir: Path) -> Study:
    """A part for each number of templates."""
    check_limits(config, {"templates_per_type": 1})
    known, asked = outside.read_view("target", 17, True), outside.read_view("target", 15)
    check_choices("types", config.types, known.labelled()[1])

    def measure(count: int) -> Part:
        templates = jnp.concatenate([_powers(known, name, count) for name in config.types])
        queries = [_powers(asked, name) for name in config.types]
        labels = np.repeat(np.arange(len(queries)), [len(x) for x in queries])
        rows = jnp.arange(len(templates)).reshape(-1, count)
        sketches, amplitudes = speckle.sketch(templates), unit_length(jnp.sqrt(templates))

        def both(query: jax.Array) -> dict[str, jax.Array]:
            fits = matching.profile_correlation(unit_length(jnp.sqrt(query)), amplitudes)
            likelihoods, _ = speckle.best_templates(query, templates, sketches, rows)
            return {"speckle": likelihoods, settings.CONTROL: fits[rows].max(1)}

        records = [
            {
                "method": method,
                "templates_per_type": count,
                "accuracy": float((scores.argmax(1) == labels).mean()),
                "queries": len(labels),
                "auroc": tables.left_out_auroc(np.asarray(scores), labels),
            }
            for method, scores in jax.lax.map(both, jnp.concatenate(queries)).items()
        ]
        return Part(records, {})

    parts: Plan = {f"{n}each": functools.partial(measure, n) for n in config.templates_per_type}
    return Study(parts, "measured", ORIGIN, sections)


def _powers(data: ProfileSet, name: str, count: int | None = None) -> jax.Array:
    """Those of one type at two points a cell: all of them, or `count` by rising aspect."""
    rows = np.flatnonzero(data.row_names() == name)
    if count is not None:
        rows = rows[np.argsort(np.asarray(data.aspect_deg)[rows])]
        rows = rows[np.arange(count) * len(rows) // count]
    amplitudes = jnp.fft.irfft(jnp.fft.rfft(data.profiles[rows]), 2 * data.profiles.shape[1])
    return jax.vmap(power.centred)(jnp.square(amplitudes))


def sections(found: Findings) -> Iterator[Section]:
    """Accuracy and AUROC by the size of the library."""
    for title, text, cell in (
        ("Accuracy", "With standard errors.", tables.accuracy),
        ("Unknown types", "AUROC, with each type left out in turn.", lambda r: f"{r['auroc']:.3f}"),
    ):
        table = tables.by_method(found.records, "templates_per_type", "{} a type", cell)
        yield Section(title, text, table)
