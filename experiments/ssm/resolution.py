"""Two equal scatterers at random phases: how near each other they can still be told apart."""

import functools
from collections.abc import Iterator
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from ml_collections import ConfigDict

from experiments.configuration import UsageError
from experiments.ssm import settings
from experiments.studies import Findings, Part, Plan, Study
from experiments.summary import group
from hrrpjax import matching, plots, sparse
from hrrpjax.plots.page import Section, TextTable
from hrrpjax.signal import phasor

ORIGIN = (
    "All data here is simulated: one pulse of two equal scatterers at random phases. They are "
    "resolved if each has one of the two strongest atoms within half of their separation. ESPRIT "
    "is told that there are two, and the others the noise level. The bound is the chance of that "
    "for independent Gaussian errors at the Cramér-Rao bound, which a biased estimate can exceed."
)
_SLOTS = 8


def study(config: ConfigDict, workdir: Path) -> Study:
    """A part for each SNR."""
    settings.check(config)
    if config.samples < 8 or not config.snrs_db or min(config.separations_cells, default=0) <= 0:
        raise UsageError("give 8 or more config.samples, snrs_db, and positive separations_cells")
    parts: Plan = {f"{snr}db": functools.partial(_measure, config, snr) for snr in config.snrs_db}
    return settings.as_study(config, parts, ORIGIN, sections)


@jax.jit(static_argnums=(3, 4))
@functools.partial(jax.vmap, in_axes=(0, None, None, None, None))
def _trial(
    key: jax.Array, cells: float, sigma: float, samples: int, solver: str
) -> dict[str, jax.Array]:
    place_key, phase_key, noise_key = jax.random.split(key, 3)
    truth = jax.random.uniform(place_key) + jnp.array([0, cells]) / samples
    amplitudes = phasor(jax.random.uniform(phase_key, (2,)))
    y = sparse.synthesize(truth, amplitudes, samples)
    y += sigma * jax.random.normal(noise_key, (samples,), complex)
    tau = sparse.weight_for_noise(sigma, samples)

    def is_resolved(lines: sparse.Lines) -> jax.Array:
        gaps = jnp.abs((lines.frequencies[:2] - truth[:, None] + 0.5) % 1 - 0.5) * samples
        return ((gaps < cells / 2) & (lines.amplitudes[:2] != 0)).any(1).all()

    found = {
        "ANM": matching.solve(y, tau, solver, slots=_SLOTS),
        "ESPRIT": sparse.esprit(y, 2),
        "Newtonised OMP": sparse.nomp(y, tau, slots=_SLOTS),
        "OMP, 4x": sparse.omp(y, tau, oversampling=4, slots=_SLOTS),
    }
    deviations = samples * sparse.cramer_rao(truth, amplitudes, sigma, samples)
    bound = jax.scipy.special.erf(cells / 2 / deviations / 2**0.5).prod()
    return {"bound": bound} | {name: is_resolved(x) for name, x in found.items()}


def _measure(config: ConfigDict, snr_db: float) -> Part:
    keys = jax.random.split(jax.random.key(config.seeds.queries), config.trials)
    radar = 10 ** (-snr_db / 20), config.samples, config.solver
    records = [
        {"snr_db": snr_db, "separation_cells": cells, "method": name, "resolved": float(np.mean(x))}
        for cells in config.separations_cells
        for name, x in _trial(keys, cells, *radar).items()
    ]
    return Part(records, {})


def sections(config: ConfigDict, found: Findings) -> Iterator[Section]:
    """The curves, and their figures."""
    panels: dict[str, dict[str, tuple[list[float], list[float]]]] = {}
    rows = []
    for (snr_db, method), own in group(found.records, "snr_db", "method").items():
        shares = [record["resolved"] for record in own]
        panels.setdefault(f"{snr_db:g} dB", {})[method] = [*config.separations_cells], shares
        rows.append([f"{snr_db:g}", method, *(f"{x:.2f}" for x in shares)])
    yield Section(
        "Chance of resolving a pair",
        f"By separation in cells, in {config.trials} trials of {config.samples} samples.",
        TextTable(["SNR (dB)", "Method", *(f"{x:g}" for x in config.separations_cells)], rows),
        plots.curves(panels, ("separation (cells)", "chance")),
    )
