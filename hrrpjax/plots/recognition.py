"""Figures of profiles and recognisers."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike
from sklearn.manifold import TSNE

from hrrpjax.data import ProfileSet
from hrrpjax.plots.canvas import colour, grid, literal, range_axis
from hrrpjax.signal import unit_length


def aspect_range(
    sets: Mapping[str, ProfileSet], classes: Sequence[int], floor_db: float = -25.0
) -> Figure:
    """Profiles against aspect, in dB below each one's peak: a row per set, a column per class."""
    figure, axes = grid(len(sets), len(classes), (2.6, 2.8), share=True)
    reach = 0.0  # how far from the window's middle there is anything to see
    for row, (title, data) in zip(axes, sets.items(), strict=True):
        labels, names = data.labelled()
        if data.aspect_deg is None:
            raise ValueError(f"the aspects of {title} are not known")
        for axis, label in zip(row, classes, strict=True):
            rows = np.flatnonzero(labels == label)
            rows = rows[np.argsort(data.aspect_deg[rows])]
            magnitudes = np.abs(data.profiles[rows])
            relative = magnitudes / np.maximum(magnitudes.max(1, keepdims=True), 1e-30)
            levels_db = 20 * np.log10(np.maximum(relative, 10 ** (floor_db / 20)))
            ranges, unit = range_axis(data)
            mesh = axis.pcolormesh(ranges, data.aspect_deg[rows], levels_db, vmin=floor_db, vmax=0)
            lit = (levels_db > floor_db + 1).mean(0) > 0.05
            reach = max(reach, min(1.3 * np.abs(ranges[lit]).max(initial=0), ranges[-1]))
            axis.set_title(f"{literal(names[label])}, {literal(title)}", fontsize=10)
            axis.set(xlabel=f"range ({unit})", ylabel="aspect (°)")
            axis.label_outer()
    if reach > 0:
        axis.set_xlim(-reach, reach)
    figure.colorbar(mesh, ax=axes, label="dB below the profile's peak", shrink=0.8)
    return figure


def profile_bands(panels: Mapping[str, Mapping[str, ArrayLike]]) -> Figure:
    """Mean and deviation by cell of groups of profiles `(rows, cells)`: `panels[title][group]`."""
    figure, axes = grid(1, len(panels), (5.0, 3.0), share=True)
    for axis, (title, groups) in zip(axes.flat, panels.items(), strict=True):
        for name, profiles in groups.items():
            mean, deviation = np.asarray(profiles).mean(0), np.asarray(profiles).std(0)
            axis.plot(mean, label=literal(name))
            axis.fill_between(np.arange(len(mean)), mean - deviation, mean + deviation, alpha=0.25)
        axis.set(title=literal(title), xlabel="range cell", ylabel="unit-length magnitude")
        axis.label_outer()
        axis.legend(fontsize=8)
    return figure


def training_curves(
    histories: Mapping[str, Mapping[str, np.ndarray]], metrics: Sequence[str], smooth: int = 25
) -> Figure:
    """A panel per metric and a line per run of `histories[run][metric]`, over `smooth` steps."""
    figure, axes = grid(1, len(metrics), (3.9, 3.3))
    for axis, metric in zip(axes.flat, metrics, strict=True):
        for index, (name, history) in enumerate(histories.items()):
            values = history[metric]
            width = min(smooth, max(1, len(values) // 4))
            curve = np.convolve(values, np.ones(width) / width, "valid")
            steps = np.arange(len(curve)) + (width + 1) / 2
            axis.plot(steps, curve, color=colour(index), label=literal(name), linewidth=1.2)
        axis.set(xlabel="step", title=metric.replace("_", " "))
    figure.legend(
        *axis.get_legend_handles_labels(), loc="outside lower center", ncols=4, fontsize=9
    )
    return figure


def confusion_matrices(counts: Mapping[str, ArrayLike], class_names: Sequence[str]) -> Figure:
    """Confusion matrices in percent of each true class, three to a row.

    Each has a row for each of `class_names`, and a column for each of the first of them.
    """
    columns = min(3, len(counts))
    figure, axes = grid(-(-len(counts) // columns), columns, (4.1, 4.1))
    names, ticks = [literal(name) for name in class_names], range(len(class_names))
    for axis, (title, matrix) in zip(axes.flat, counts.items(), strict=False):
        percent = 100 * np.asarray(matrix) / np.maximum(np.asarray(matrix).sum(1, keepdims=True), 1)
        axis.imshow(percent, cmap="Blues", vmin=0, vmax=100)
        for row, column in np.argwhere(percent > 0.5):
            value = percent[row, column]
            ink = "white" if value > 55 else "black"
            axis.text(column, row, f"{value:.0f}", ha="center", va="center", size=7, color=ink)
        axis.set_xticks(
            ticks[: percent.shape[1]], names[: percent.shape[1]], rotation=90, fontsize=8
        )
        axis.set_yticks(ticks, names, fontsize=8)
        axis.set_title(literal(title), fontsize=10)
        axis.set(xlabel="predicted", ylabel="true")
    for axis in axes.flat[len(counts) :]:
        axis.set_axis_off()
    return figure


def embedding(
    features: ArrayLike,
    labels: ArrayLike,
    class_names: Sequence[str],
    plain: ArrayLike,
    weighted: ArrayLike,
    seed: int = 0,
) -> Figure:
    """A t-SNE map of features `(rows, dim)` with two kinds of prototype, each `(classes, dim)`."""
    points = np.asarray(unit_length(np.concatenate([features, plain, weighted])))
    perplexity = min(30.0, (len(points) - 1) / 3)
    places = TSNE(perplexity=perplexity, init="random", random_state=seed).fit_transform(points)
    rows, plain_at, weighted_at = np.split(places, np.array([-2, -1]) * len(class_names))
    figure, axes = grid(1, 1, (8.0, 5.5))
    axis: Axes = axes[0, 0]
    for label, name in enumerate(class_names):
        own = rows[np.asarray(labels) == label]
        axis.scatter(
            own[:, 0], own[:, 1], s=12, color=colour(label), alpha=0.7, label=literal(name)
        )
    axis.scatter(
        plain_at[:, 0], plain_at[:, 1], marker="*", s=110, color="black", label="plain prototype"
    )
    axis.scatter(
        weighted_at[:, 0],
        weighted_at[:, 1],
        marker="D",
        s=90,
        fc="none",
        ec="red",
        label="weighted prototype",
    )
    axis.set(xticks=[], yticks=[])
    figure.legend(loc="outside right center")
    return figure
