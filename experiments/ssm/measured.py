"""Extraction on measured pulses, judged by how well it predicts samples that it was not given."""

import functools
from collections.abc import Iterator
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from ml_collections import ConfigDict

from experiments.configuration import UsageError, check_choices
from experiments.datasets import outside
from experiments.ssm import settings
from experiments.studies import Findings, Part, Plan, Study
from experiments.summary import estimate, group, paired_difference
from hrrpjax import io, matching, plots, sparse
from hrrpjax.plots.page import Section, TextTable
from hrrpjax.signal import Band, Pulses, chip_to_pulses

ORIGIN = (
    "All data here is measured. MSTAR (Sandia National Laboratories, for DARPA and AFRL) and "
    "SAMPLE (AFRL) are complex chips of vehicles, turned back into unwindowed pulses. "
    "Gotcha (AFRL) is pulses from a car park. The paper has no such experiment."
)
SOURCES = {
    "mstar": ("mstar/raw/*.[0-9][0-9][0-9]*", lambda path: chip_to_pulses(io.read_mstar(path))),
    "sample": ("sample/mat_files/real/*/*.mat", lambda path: chip_to_pulses(io.read_sample(path))),
    "gotcha": ("gotcha/*.mat", io.read_gotcha),
}
_SHOWN_M = 7.0


def study(config: ConfigDict, workdir: Path) -> Study:
    """For each source, a part for each mask and one for the pulses that are drawn."""
    settings.check(config)
    check_choices("sources", config.sources, tuple(SOURCES))
    if not 0.05 <= config.held_out <= 0.4 or not all(0 < w < 1 for w in config.weights):
        raise UsageError("config.held_out must lie from 0.05 to 0.4, and config.weights in (0, 1)")
    parts: Plan = {}
    for source in config.sources:
        files = _read(source, config.files)
        for mask in range(config.masks):
            parts[f"{source}-{mask}"] = functools.partial(_measure, config, source, files, mask)
    return settings.as_study(config, parts, ORIGIN, sections, "measured")


def _read(source: str, most: int) -> dict[Path, Pulses]:
    pattern, reader = SOURCES[source]
    paths = outside.find(pattern)
    try:
        files = {path: reader(path) for path in paths[:: -(-len(paths) // most)]}
    except ValueError as error:
        raise UsageError(f"{error}. docs/experiments.md describes the file") from error
    if len({pulses.band.samples for pulses in files.values()}) > 1:
        raise UsageError(f"the files {pattern} must be of one size")
    return files


@jax.jit(static_argnames=("solver", "oversampling"))
def _fit(
    y: jax.Array, observed: jax.Array, weight: float, solver: str, oversampling: int
) -> tuple[sparse.Lines, sparse.Lines]:
    """The fit as solved, and debiased. `weight` is relative to the one that gives no atoms."""
    tau = weight * jnp.abs(jnp.fft.fft(y * observed, 4 * y.size)).max()
    found = matching.solve(
        y, tau, solver, observed, oversampling=oversampling, slots=3 * y.size // 4
    )
    return found, sparse.debias(y, found.frequencies, found.amplitudes, observed)


def _errors_db(
    pulses: np.ndarray, given: np.ndarray, asked: np.ndarray, *method: object
) -> np.ndarray:
    """The error at the `asked` samples, as solved and debiased, relative to predicting 0."""
    predicted = np.array([[fit.signal for fit in _fit(y, given, *method)] for y in pulses])
    misses = np.square(np.abs(predicted - pulses[:, None]))[..., asked].sum(-1)
    return 10 * np.log10((misses / np.square(np.abs(pulses[:, None, asked])).sum(-1)).mean(0))


def _measure(config: ConfigDict, source: str, files: dict[Path, Pulses], mask: int) -> Part:
    """Choose each method's weight on some of the fitted samples, then predict the held-out ones.

    All pulses share the mask, so no held-out frequency informs any choice.
    """
    shares = (np.arange(config.pulses) + 0.5) / config.pulses
    pulses = np.concatenate(
        [p.spectra[(shares * len(p.spectra)).astype(int)] for p in files.values()]
    )
    samples = pulses.shape[1]
    key = jax.random.fold_in(jax.random.key(config.seeds.queries), mask)
    place = np.asarray(jax.random.permutation(key, samples)) / samples
    held_out, validating = place < config.held_out, place >= 1 - config.held_out / 2
    records = []
    arrays: dict[str, np.ndarray] = {}
    for name, method in settings.sparse_methods(config).items():
        tried = [
            _errors_db(pulses, ~held_out & ~validating, validating, w, *method)
            for w in config.weights
        ]
        best, debiased = np.unravel_index(np.argmin(tried), np.shape(tried))
        error_db = _errors_db(pulses, ~held_out, held_out, config.weights[best], *method)[debiased]
        chosen = {"weight": config.weights[best], "debiased": bool(debiased), "pulses": len(pulses)}
        records.append(
            {"method": name, "source": source, "mask": mask, "error_db": float(error_db), **chosen}
        )
    if mask == 0:
        for path, (spectra, band) in files.items():
            y, everything = spectra[len(spectra) // 2], np.ones(samples, bool)
            found = matching.locate(_fit(y, everything, config.shown_weight, config.solver, 1)[1])
            stems = np.stack([found.ranges * band.resolution_m, np.abs(found.amplitudes)])
            arrays |= {
                f"{source}|{path.name}|{k}": np.asarray(x)
                for k, x in (("y", y), ("band", band), ("stems", stems))
            }
    return Part(records, arrays)


def sections(config: ConfigDict, found: Findings) -> Iterator[Section]:
    """The errors, then the scatterers of each file's middle pulse."""
    cells = group(found.records, "method", "source")
    methods = list(settings.sparse_methods(config))

    def error(method: str, source: str) -> str:
        return estimate(record["error_db"] for record in cells[method, source]).text()

    def excess(method: str, source: str) -> str:
        pair = cells[method, source], cells["anm", source]
        return paired_difference(*pair, "error_db", "mask").text(signed=True)

    for title, cell, names, text in (
        (
            "Error on held-out samples",
            error,
            methods,
            f"In dB against predicting zero, with standard errors over masks. Each mask holds out "
            f"{config.held_out:.0%} of the frequencies at random. Each method's weight, and "
            "whether to debias, are chosen on other samples. No fit predicts clutter or noise.",
        ),
        ("Against ANM", excess, methods[1:], "In dB, paired by mask. Above 0, ANM is better."),
    ):
        rows = [[name, *(cell(name, source) for source in config.sources)] for name in names]
        yield Section(title, text, TextTable(["Method", *config.sources], rows))

    for prefix in (name.removesuffix("|y") for name in found.arrays if name.endswith("|y")):
        y, (centre_hz, bandwidth_hz, _), stems = (
            found.arrays[f"{prefix}|{k}"] for k in ("y", "band", "stems")
        )
        source, file = prefix.split("|", 1)
        reach_m = np.inf if source == "gotcha" else _SHOWN_M
        text = f"The middle pulse, and its scatterers down to {config.shown_weight:g} of the peak."
        figure = plots.scatterers(
            y, Band(centre_hz, bandwidth_hz, len(y)), {"ANM": tuple(stems)}, reach_m=reach_m
        )
        yield Section(f"{source}: {file}", text, figure=figure)
