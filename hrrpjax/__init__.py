"""Radar high-resolution range profiles in JAX."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hrrpjax import (
        baselines,
        data,
        devices,
        fewshot,
        generative,
        io,
        kernel,
        matching,
        metrics,
        plots,
        recognition,
        signal,
        sim,
        sparse,
        training,
    )
    from hrrpjax.data import ProfileSet
    from hrrpjax.io import load, save

__version__ = "0.1.0"

__all__ = [
    "ProfileSet",
    "baselines",
    "data",
    "devices",
    "fewshot",
    "generative",
    "io",
    "kernel",
    "load",
    "matching",
    "metrics",
    "plots",
    "recognition",
    "save",
    "signal",
    "sim",
    "sparse",
    "training",
]

_HOMES = {"ProfileSet": "data", "load": "io", "save": "io"}


def __getattr__(name: str) -> Any:
    """Import each part when it is first used, so that `hrrpjax --help` need not wait for JAX."""
    if name not in __all__:
        raise AttributeError(f"module 'hrrpjax' has no attribute {name!r}")
    module = importlib.import_module(f"hrrpjax.{_HOMES.get(name, name)}")
    return getattr(module, name) if name in _HOMES else module


def __dir__() -> list[str]:
    return __all__
