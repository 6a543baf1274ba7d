"""Figures of bursts, their scatterers, and how methods fare against a setting."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from hrrpjax.plots.canvas import colour, grid, literal
from hrrpjax.signal import Band, to_profile

Pairs = tuple[ArrayLike, ArrayLike]

_MARKERS = "osD^vP<X>*"


def burst(spectra: ArrayLike, band: Band, reach_m: float = np.inf) -> Figure:
    """The profiles of samples `(pulses, samples)`, one above another, to `reach_m` either side."""
    ranges_m, magnitudes = _profiles(spectra, band, reach_m)
    figure, ((axis,),) = grid(1, 1, (9.0, 4.5))
    for pulse, profile in enumerate(magnitudes / magnitudes.max(), 1):
        axis.plot(ranges_m, pulse + 1.5 * profile, color=colour(0), linewidth=0.9)
    axis.set(xlabel="range (m)", ylabel="pulse")
    return figure


def singular_vectors(
    values: ArrayLike, vectors: ArrayLike, band: Band, reach_m: float = np.inf
) -> Figure:
    """The singular values, then the profile of each range vector `(vectors, samples)`."""
    ranges_m, magnitudes = _profiles(vectors, band, reach_m)
    figure, ((first, *others),) = grid(1, 1 + len(magnitudes), (2.9, 2.8))
    first.bar(np.arange(1, np.size(values) + 1), values)
    first.locator_params(axis="x", integer=True)
    first.set(title="singular values", xlabel="number")
    for number, (axis, profile) in enumerate(zip(others, magnitudes, strict=True), 1):
        axis.plot(ranges_m, profile, linewidth=1)
        axis.set(title=f"range vector {number}", xlabel="range (m)")
    return figure


def scatterers(
    spectrum: ArrayLike,
    band: Band,
    found: Mapping[str, Pairs],
    truth: Pairs | None = None,
    reach_m: float = np.inf,
) -> Figure:
    """A panel for each method: its `(ranges_m, amplitudes)` as stems on `spectrum`'s profile."""
    ranges_m, profile = _profiles(spectrum, band, reach_m)
    figure, axes = grid(len(found), 1, (10.0, 2.0), share=True)
    for axis, (title, (places, amplitudes)) in zip(axes.flat, found.items(), strict=True):
        heights = np.abs(np.asarray(amplitudes))
        places, heights = np.asarray(places)[heights > 0], heights[heights > 0]
        axis.plot(ranges_m, profile, color="0.6", linewidth=1, label="profile")
        axis.vlines(places, 0, heights, color=colour(0), linewidth=1)
        axis.plot(places, heights, ".", color=colour(0), label="extracted")
        if truth is not None:
            axis.plot(*truth, "o", color=colour(3), fillstyle="none", label="true")
        axis.set_title(literal(title), fontsize=10)
        axis.set(xlabel="range (m)", ylabel="magnitude", xlim=ranges_m[[0, -1]])
        axis.label_outer()
    axes[0, 0].legend(fontsize=8, loc="upper right")
    return figure


def curves(
    panels: Mapping[str, Mapping[str, Pairs]],
    labels: Sequence[str],
    log_y: bool = False,
    log_x: bool = False,
) -> Figure:
    """Lines `panels[title][name] = (x, y)`, with the two axes' `labels` and one legend."""
    figure, axes = grid(1, len(panels), (max(5.0, 8.0 / len(panels)), 4.6))
    for axis, (title, lines) in zip(axes.flat, panels.items(), strict=True):
        for index, (name, points) in enumerate(lines.items()):
            marker = _MARKERS[index % len(_MARKERS)]
            axis.plot(*points, color=colour(index), marker=marker, ms=4, label=literal(name))
        axis.set(title=literal(title), xlabel=labels[0], ylabel=labels[1])
        axis.set(xscale="log" if log_x else "linear", yscale="log" if log_y else "linear")
        axis.sharey(axes[0, 0])
        axis.grid(alpha=0.3)
        axis.label_outer()
    figure.legend(
        *axis.get_legend_handles_labels(), loc="outside lower center", ncols=4, fontsize=9
    )
    return figure


def _profiles(spectra: ArrayLike, band: Band, reach_m: float) -> tuple[np.ndarray, np.ndarray]:
    cells = 8 * band.samples
    ranges_m = (np.arange(cells) - cells // 2) * band.range_spacing_m(cells)
    shown = np.abs(ranges_m) <= reach_m
    return ranges_m[shown], np.abs(np.asarray(to_profile(np.asarray(spectra), cells)))[..., shown]
