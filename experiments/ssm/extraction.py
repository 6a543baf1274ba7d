"""The six scatterers of Table 2: Figures 5 to 7, and range error against SNR."""

import functools
from collections.abc import Iterator
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from ml_collections import ConfigDict

from experiments.configuration import UsageError
from experiments.ssm import settings, tables
from experiments.studies import Findings, Part, Plan, Study
from hrrpjax import matching, plots, sim, sparse
from hrrpjax.plots.page import Section, TextTable
from hrrpjax.signal import phasor

ORIGIN = (
    "All data here is simulated: the six points of the paper's Table 2. C and D are steady, and "
    "the others have a new Rayleigh amplitude in each pulse. Each method gets the first range "
    "vector, and the weight for the noise that is estimated from the burst."
)
RANGES_M = np.array([3.28, 2.05, 0.41, -0.82, -2.05, -3.27])
INTENSITIES = np.array([0.3, 0.3, 1, 1, 0.2, 0.2])
BOUND = "Cramér-Rao bound"
_SLOTS, _SHOWN_M = 42, 4.5


def study(config: ConfigDict, workdir: Path) -> Study:
    """A part for each SNR, and one for the burst that is drawn."""
    settings.check(config)
    band = settings.band(config)
    if band.samples * band.resolution_m < 2.2 * RANGES_M.max():
        raise UsageError("the range window is too short for Table 2: raise config.band.samples")
    parts: Plan = {f"{snr}db": functools.partial(_measure, config, snr) for snr in config.snrs_db}
    parts["example"] = functools.partial(_example, config)
    return settings.as_study(config, parts, ORIGIN, sections)


@jax.jit(static_argnames=("pulses", "samples"))
def _draw(
    key: jax.Array, frequencies: jax.Array, snr_db: float, pulses: int, samples: int
) -> dict[str, jax.Array]:
    """A burst, its first range vector at the scale of one pulse, and the truth about it."""
    fade_key, phase_key, noise_key = jax.random.split(key, 3)
    fading = jax.random.rayleigh(fade_key, (2 / np.pi) ** 0.5, (pulses, 6))  # of mean 1
    amplitudes = INTENSITIES * jnp.where(INTENSITIES < 1, fading, 1)
    amplitudes = amplitudes * phasor(jax.random.uniform(phase_key, (6,)))
    clean = jnp.matmul(amplitudes, sparse.atoms(frequencies, samples), precision="highest")
    burst = sim.add_noise(noise_key, clean, snr_db)
    parts = matching.decompose(burst)
    weights = jnp.abs(parts.left[0]) / pulses**0.5
    return {
        "burst": burst,
        "values": parts.values,
        "vectors": parts.right[:3],
        "vector": parts.values[0] * parts.right[0] / pulses**0.5,
        "tau": sparse.weight_for_noise(sparse.noise_floor(burst) / pulses**0.5, samples),
        "intensities": jnp.abs((weights[:, None] * amplitudes).sum(0)),
        "bound": samples
        * sparse.cramer_rao(frequencies, amplitudes, sim.noise_for_snr(clean, snr_db), samples),
    }


def _trial(config: ConfigDict, snr_db: float, number: int) -> dict[str, np.ndarray]:
    """`_draw`, and under each method's name its ranges in cells and its intensities."""
    band, key = settings.band(config), jax.random.key(config.seeds.queries)
    frequencies = -RANGES_M / band.resolution_m / band.samples
    trial = _draw(jax.random.fold_in(key, number), frequencies, snr_db, config.cpi, band.samples)
    found = {
        name: matching.extract(trial["vector"], trial["tau"], solver, oversampling=k, slots=_SLOTS)
        for name, (solver, k) in settings.sparse_methods(config).items()
    }
    listed = {name: np.stack([f.ranges, np.abs(f.amplitudes)]) for name, f in found.items()}
    return {**jax.device_get(trial), **listed}


def _claim(found: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Range and intensity `(2, 6)` of the strongest atom within a cell of each point, or NaN."""
    strengths = np.where(np.abs(found[0] - truth[:, None]) < 1, found[1], 0)
    return np.where(strengths.max(1) > 0, found[:, strengths.argmax(1)], np.nan)


def _measure(config: ConfigDict, snr_db: float) -> Part:
    trials = [_trial(config, snr_db, number) for number in range(config.trials)]
    truth = RANGES_M / settings.band(config).resolution_m
    intensities, records = np.array([trial["intensities"] for trial in trials]), []

    def rms(errors: np.ndarray) -> float | None:
        return None if np.isnan(errors).all() else float(np.sqrt(np.nanmean(errors**2)))

    for method in settings.sparse_methods(config):
        ranges, strengths = np.stack([_claim(trial[method], truth) for trial in trials], 1)
        records.append(
            {
                "method": method,
                "snr_db": snr_db,
                "range_error_cells": rms(ranges - truth),
                "intensity_error": rms(strengths / intensities - 1),
                "found_share": float(np.isfinite(ranges).mean()),
                "atoms": float(np.mean([np.count_nonzero(trial[method][1]) for trial in trials])),
                "bound_cells": rms(np.array([trial["bound"] for trial in trials])),
            }
        )
    return Part(records, {})


def _example(config: ConfigDict) -> Part:
    return Part([], _trial(config, config.shown_snr_db, 0))


def sections(config: ConfigDict, found: Findings) -> Iterator[Section]:
    """The errors, then one burst from its pulses to its scatterers."""
    band, shown = settings.band(config), found.arrays
    bound = [
        {**r, "method": BOUND, "range_error_cells": r["bound_cells"]}
        for r in found.records
        if r["method"] == "anm"
    ]
    lines = tables.lines(found.records + bound, "snr_db", "range_error_cells")
    yield Section(
        "Range error",
        f"RMS, in cells of {band.resolution_m:.3f} m, of the strongest atom within a cell of each "
        "point. The bound is for all six points and the whole burst. Points that are not found are "
        "left out, so at a low SNR the strong ones alone may lie under it.",
        _table(found.records + bound, "range_error_cells", "{:.4f}"),
        plots.curves({"": lines}, ("SNR (dB)", "range error (cells)"), log_y=True),
    )
    for title, key, text in (
        ("Points found", "found_share", "The share that have an atom within a cell."),
        ("Intensity error", "intensity_error", "RMS, relative to the true intensity."),
        ("Atoms", "atoms", f"The mean number used for the six points, of at most {_SLOTS}."),
    ):
        yield Section(title, text, _table(found.records, key, "{:.3f}"))

    at = f"at {config.shown_snr_db:g} dB"
    yield Section(
        "A burst",
        f"As the paper's Figure 5, {at}.",
        figure=plots.burst(shown["burst"], band, _SHOWN_M),
    )
    figure = plots.singular_vectors(shown["values"], shown["vectors"], band, _SHOWN_M)
    text = "As Figure 6. The steady points fill the first vector, and the fading ones the others."
    yield Section("Its SVD", text, figure=figure)
    stems = {
        m: (shown[m][0] * band.resolution_m, shown[m][1]) for m in settings.sparse_methods(config)
    }
    claimed = {m: _claim(shown[m], RANGES_M / band.resolution_m) for m in stems}
    rows = [["Table 2", *(f"{r:.3f}" for r in RANGES_M)]]
    rows += [[m, *(f"{r * band.resolution_m:.3f}" for r in own[0])] for m, own in claimed.items()]
    yield Section(
        "Its scatterers",
        "As Figure 7: ranges in metres, and the atoms over the first range vector's profile.",
        TextTable(["", *"ABCDEF"], rows),
        plots.scatterers(shown["vector"], band, stems, (RANGES_M, shown["intensities"]), _SHOWN_M),
    )


def _table(records: list, key: str, form: str) -> TextTable:
    return tables.by_method(
        records, "snr_db", "{:g} dB", lambda r: "" if r[key] is None else form.format(r[key])
    )
