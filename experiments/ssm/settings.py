"""The settings that SSM-ANM configs share, and the methods that they name."""

import dataclasses
from typing import NamedTuple

from ml_collections import ConfigDict

from experiments.configuration import check_limits
from experiments.errors import UsageError, check_choices
from hrrpjax import sim
from hrrpjax.matching import Extraction, Scoring
from hrrpjax.signal import Band

CONTROL = "correlation"

_MOST_SAMPLES = 1024
_LEAST = {
    **dict.fromkeys(
        ("trials", "templates.aspects", "oversamplings", "masks", "pulses", "files"), 1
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


_NO_LEFT = Scoring(left_vectors=False)
METHODS = {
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
}
COMPARED = (*(name for name in METHODS if name != "ssm-anm-occluded"), CONTROL)
KEY = (
    "SSM weighs by the left vectors and RSM does not. Methods marked separate match each range "
    "vector on its own, as the paper does. The others pool the vectors' scatterers first, which is "
    "our change. HSM uses one pulse. The control correlates whole profiles."
)


def base_config(title: str, study: str) -> ConfigDict:
    """What every study has."""
    budgets: dict[str, dict] = {"smoke": {}, "paper": {}}
    names = {"task": "ssm", "title": title, "study": study, "budget": "cpu"}
    return ConfigDict({**names, "solver": "anm", "seeds": {"queries": 1}, "budgets": budgets})


def matching_config(title: str, study: str, methods: tuple[str, ...]) -> ConfigDict:
    """`base_config` with the paper's radar (Table 3), its library, and our matcher's constants."""
    config = base_config(title, study)
    config.methods = methods
    config.types = ("T72", "BMP2", "BTR70", "2S1")
    config.band = sim.WIDE_BAND._asdict()
    config.depression_deg = 15.0
    config.seeds.templates = 0
    constants = dataclasses.asdict(Extraction()).items()
    config.extraction = {key: value for key, value in constants if key not in ("solver", "vectors")}
    config.separate_max_rank = 2  # the paper's own reading does worse with more
    config.budgets.smoke = {"band": {"samples": 32}, "extraction": {"capacity": 4, "max_rank": 2}}
    return config


def turntable_config(title: str, study: str, methods: tuple[str, ...]) -> ConfigDict:
    """`matching_config` with the templates and queries of the paper's Section 4.2."""
    config = matching_config(title, study, methods)
    config.templates = {"aspects": 181, "span_deg": 1.0, "snr_db": 20.0}  # from 0° to 180°
    config.trials = 200  # each has a query of every type
    config.spans_deg = (0.5, 1.0, 2.0)
    config.budgets.smoke.update({"templates": {"aspects": 5}, "trials": 5})
    return config


def check(config: ConfigDict) -> None:
    """Refuse settings that no study could run on."""
    check_choices("solver", (config.solver,), ("anm", "admm"))
    check_limits(config, _LEAST)
    if "types" in config:
        check_choices("methods", config.methods, (*METHODS, CONTROL))
        try:
            extraction(config, "ssm-anm")
            for name in config.types:
                sim.vehicle(name)
        except ValueError as error:
            raise UsageError(f"config: {error}") from error
    if "band" in config and config.band.samples > _MOST_SAMPLES:
        raise UsageError(f"config.band.samples must be at most {_MOST_SAMPLES}")


def band(config: ConfigDict) -> Band:
    """The radar's frequencies."""
    return Band(**config.band)


def extraction(config: ConfigDict, name: str) -> Extraction:
    """How the method of that name makes its signatures."""
    method = METHODS[name]
    solver = "omp" if method.is_omp else config.solver
    own = {"max_rank": config.separate_max_rank} if method.vectors == "separate" else {}
    return Extraction(solver, method.vectors, **{**config.extraction, **own})


def sparse_methods(config: ConfigDict) -> dict[str, tuple[str, int]]:
    """The solver and the oversampling of each method that extraction is compared by."""
    grids = {f"{name}-{k}x": (name, k) for name in ("omp", "bp") for k in config.oversamplings}
    return {"anm": (config.solver, 1), **grids}
