"""Figures. Each function returns a Matplotlib `Figure` and needs no display."""

from hrrpjax.plots.generation import beside_real, histograms, projections, restorations
from hrrpjax.plots.meshes import mesh_views
from hrrpjax.plots.overview import overview
from hrrpjax.plots.recognition import (
    aspect_range,
    confusion_matrices,
    embedding,
    profile_bands,
    training_curves,
)
from hrrpjax.plots.scatterers import burst, curves, scatterers, singular_vectors

__all__ = [
    "aspect_range",
    "beside_real",
    "burst",
    "confusion_matrices",
    "curves",
    "embedding",
    "histograms",
    "mesh_views",
    "overview",
    "profile_bands",
    "projections",
    "restorations",
    "scatterers",
    "singular_vectors",
    "training_curves",
]
