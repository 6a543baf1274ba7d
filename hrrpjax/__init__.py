"""Radar high-resolution range profiles in JAX."""

from hrrpjax import data, fewshot, generative, io, matching, metrics, signal, sim, sparse, training
from hrrpjax.data import ProfileSet
from hrrpjax.io import load

__version__ = "0.1.0"

__all__ = [
    "ProfileSet",
    "data",
    "fewshot",
    "generative",
    "io",
    "load",
    "matching",
    "metrics",
    "signal",
    "sim",
    "sparse",
    "training",
]
