"""Figures of generated profiles and of the data behind them."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from hrrpjax import metrics
from hrrpjax.data import ProfileSet
from hrrpjax.plots.canvas import colour, grid, literal


def beside_real(real: Mapping[str, ArrayLike], generated: Mapping[str, ArrayLike]) -> Figure:
    """A column for each real profile, by title, and a row for each source of `(columns, cells)`."""
    figure, axes = grid(len(generated), len(real), (2.8, 1.7), share=True)
    for row, (name, profiles) in zip(axes, generated.items(), strict=True):
        for axis, truth, profile in zip(row, real.values(), np.asarray(profiles), strict=True):
            axis.plot(truth, color="0.6", linewidth=0.9, label="real")
            axis.plot(profile, color=colour(0), linewidth=0.9, label="generated")
            axis.set(xlabel="range cell", ylabel=literal(name))
            axis.label_outer()
    for axis, title in zip(axes[0], real, strict=True):
        axis.set_title(literal(title), fontsize=10)
    axes[0, 0].legend(fontsize=8)
    return figure


def restorations(true: ArrayLike, restored: Mapping[str, ArrayLike]) -> Figure:
    """A column for each of `(columns, cells)`, and a row for each damage.

    Each of `restored` is `(3, columns, cells)`: the damaged profiles, their means and spreads.
    """
    true = np.asarray(true)
    figure, axes = grid(len(restored), len(true), (2.8, 1.9), share=True)
    for row, (name, parts) in zip(axes, restored.items(), strict=True):
        for axis, truth, damaged, mean, spread in zip(row, true, *np.asarray(parts), strict=True):
            band = np.arange(len(mean)), np.maximum(mean - 2 * spread, 0), mean + 2 * spread
            axis.fill_between(*band, color=colour(0), alpha=0.25, linewidth=0)
            axis.plot(damaged, color="0.7", linewidth=0.7, label="damaged")
            axis.plot(truth, color="0.1", linewidth=0.9, label="true")
            axis.plot(mean, color=colour(0), linewidth=0.9, label="restored")
            axis.set(xlabel="range cell", ylabel=literal(name))
            axis.label_outer()
    axes[0, 0].legend(fontsize=8)
    return figure


def projections(ships: ProfileSet, profiles: Mapping[str, ArrayLike]) -> Figure:
    """LRP and TLOP over aspect: a column per ship, a row per source of profiles of its rows."""
    labels, names = ships.labelled()
    length_m, width_m, spacing_m = ships.length_m, ships.width_m, ships.range_spacing_m
    if length_m is None or width_m is None or spacing_m is None or ships.aspect_deg is None:
        raise ValueError("the ships need sizes, aspects and a range spacing")
    firsts = sorted(np.unique(labels, return_index=True)[1], key=lambda row: length_m[row])
    figure, axes = grid(len(profiles), len(firsts), (2.8, 2.0))
    turn_deg = np.arange(361)
    for index, (row, (name, rows)) in enumerate(zip(axes, profiles.items(), strict=True)):
        lrp_m = np.asarray(metrics.lrp(np.asarray(rows))) * spacing_m
        for axis, first in zip(row, firsts, strict=True):
            own, size_m = labels == labels[first], (length_m[first], width_m[first])
            axis.plot(turn_deg, metrics.tlop(*size_m, turn_deg), color="0.3", linewidth=1)
            axis.plot(ships.aspect_deg[own], lrp_m[own], ".", color=colour(index), ms=4)
            axis.set(xticks=range(0, 361, 90), ylim=(0, 1.2 * size_m[0] + 14 * spacing_m))
            if index == 0:
                axis.set_title(f"{literal(names[labels[first]])}, {size_m[0]:g} m", fontsize=10)
        row[0].set_ylabel(f"{literal(name)} (m)")
    figure.supxlabel("aspect (°)", fontsize=10)
    return figure


def histograms(panels: Mapping[str, Mapping[str, ArrayLike]]) -> Figure:
    """The share of `panels[quantity][group]` in each bin."""
    figure, axes = grid(1, len(panels), (3.7, 2.8))
    for axis, (quantity, groups) in zip(axes.flat, panels.items(), strict=True):
        samples = [np.ravel(values) for values in groups.values()]
        edges = np.histogram_bin_edges(np.concatenate(samples), 24)
        for name, values in zip(groups, samples, strict=True):
            axis.stairs(np.histogram(values, edges)[0] / len(values), edges, label=literal(name))
        axis.set(xlabel=literal(quantity), ylabel="share")
        axis.legend(fontsize=8)
    return figure
