"""The settings that SSM-ANM configs share, and the methods that they name."""

import functools
from collections.abc import Callable
from typing import NamedTuple

from ml_collections import ConfigDict

from experiments.configuration import UsageError, check_choices, check_limits
from experiments.studies import Plan, Study
from hrrpjax import sim
from hrrpjax.matching import Extraction, Scoring
from hrrpjax.signal import Band

CONTROL, CLEANED, VECTORS = "correlation", "correlation-cleaned", "vector-correlation"

_MOST_SAMPLES = 1024
_LEAST = {
    **dict.fromkeys(
        (
            "trials",
            "templates.aspects",
            "oversamplings",
            "masks",
            "pulses",
            "files",
            "scatterers",
            "type_count",
        ),
        1,
    ),
    **dict.fromkeys(("cpi", "cpis", "sequences", "train_every"), 2),
    "separate_max_rank": 1,
    "band.samples": 8,
    "band.bandwidth_hz": 1e6,
}


class Method(NamedTuple):
    """A matcher. Its solver is OMP, or else the config's solver of ANM."""

    vectors: str
    is_omp: bool = False
    scoring: Scoring = Scoring()
    is_papers: bool = False  # with no limit to the rank, and OMP on the plain Fourier grid


_NO_LEFT = Scoring(left_vectors=False)
METHODS = {
    "speckle": Method("pooled"),
    "ssm-anm": Method("pooled"),
    "rsm-anm": Method("pooled", scoring=_NO_LEFT),
    "ssm-omp": Method("pooled", True),
    "rsm-omp": Method("pooled", True, _NO_LEFT),
    "ssm-anm-separate": Method("separate"),
    "rsm-anm-separate": Method("separate", scoring=_NO_LEFT),
    "ssm-omp-separate": Method("separate", True),
    "rsm-omp-separate": Method("separate", True, _NO_LEFT),
    "hsm-omp": Method("pulse", True, _NO_LEFT),
    "ssm-anm-occluded": Method("pooled", scoring=Scoring(occluded=True)),
    "ssm-anm-paper": Method("separate", is_papers=True),
    "rsm-anm-paper": Method("separate", False, _NO_LEFT, True),
    "ssm-omp-paper": Method("separate", True, is_papers=True),
    "hsm-omp-paper": Method("pulse", True, _NO_LEFT, True),
}
PAPERS = tuple(name for name, method in METHODS.items() if method.is_papers)
COMPARED = (*(name for name in METHODS if name != "ssm-anm-occluded"), VECTORS, CONTROL)
KEY = (
    "Speckle is our default matcher. SSM weighs by the left vectors, RSM does not, and HSM uses "
    "one pulse. Methods marked paper are set up as the paper has them. Those marked separate also "
    "match each range vector on its own, but keep only the first few and give OMP a finer grid. "
    "The others pool the vectors' scatterers, which is our change. The controls correlate whole "
    "profiles, or the range vectors as the paper's rival does. The cleaned one is given the "
    "default's mean power, free of interference and walk, and has its mean taken off."
)


def check(config: ConfigDict) -> None:
    """Refuse settings that no study could run on."""
    check_choices("solver", (config.solver,), ("anm", "admm"))
    check_limits(config, _LEAST)
    if "methods" in config:
        check_choices("methods", config.methods, (*METHODS, CONTROL, CLEANED, VECTORS))
        try:
            extraction(config, "ssm-anm")
            for name in config.get("types", ()):
                sim.aircraft(name) if "sector_deg" in config else sim.vehicle(name)
        except ValueError as error:
            raise UsageError(f"config: {error}") from error
    if "band" in config and config.band.samples > _MOST_SAMPLES:
        raise UsageError(f"config.band.samples must be at most {_MOST_SAMPLES}")


def as_study(
    config: ConfigDict, parts: Plan, origin: str, sections: Callable, data: str = "simulated"
) -> Study:
    """A study whose report says where its data is from, and which solver it used."""
    lead = f"{origin} ANM's solver is {config.solver}."
    return Study(parts, data, lead, functools.partial(sections, config))


def band(config: ConfigDict) -> Band:
    """The radar's frequencies."""
    return Band(**config.band)


def extraction(config: ConfigDict, name: str) -> Extraction:
    """How the method of that name makes its signatures."""
    method = METHODS[name]
    solver = "omp" if method.is_omp else config.solver
    own = {"max_rank": config.separate_max_rank} if method.vectors == "separate" else {}
    if method.is_papers:
        own = {"max_rank": _MOST_SAMPLES, "oversampling": 1}
    return Extraction(solver, method.vectors, **{**config.extraction, **own})


def sparse_methods(config: ConfigDict) -> dict[str, tuple[str, int]]:
    """The solver and the oversampling of each method that extraction is compared by."""
    grids = {f"{name}-{k}x": (name, k) for name in ("omp", "bp") for k in config.oversamplings}
    return {"anm": (config.solver, 1), **grids}
