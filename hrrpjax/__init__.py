"""Radar high-resolution range profiles in JAX."""

from hrrpjax import data, fewshot, metrics, signal, sim, training
from hrrpjax.data import ProfileSet
from hrrpjax.io import load

__version__ = "0.1.0"

__all__ = ["ProfileSet", "data", "fewshot", "load", "metrics", "signal", "sim", "training"]
