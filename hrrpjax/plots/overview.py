"""A first look at a set of profiles."""

import numpy as np
from matplotlib.figure import Figure

from hrrpjax.data import ProfileSet
from hrrpjax.plots.canvas import colour, grid, literal, range_axis

_MOST_ROWS, _MOST_CLASSES, _FLOOR_DB = 600, 20, -40.0


def overview(data: ProfileSet) -> Figure:
    """The rows in their order as an image, beside the first profile and each class's mean."""
    figure, ((image, lines),) = grid(1, 2, (6.0, 4.2))
    values, (ranges, unit) = data.magnitudes().profiles, range_axis(data)
    rows = np.arange(0, len(data), -(-len(data) // _MOST_ROWS))
    shown, legend = values[rows].astype(float), "value"
    if values.min() >= 0:
        relative = shown / np.maximum(shown.max(1, keepdims=True), np.finfo(float).tiny)
        shown = 20 * np.log10(np.maximum(relative, 10 ** (_FLOOR_DB / 20)))
        legend = "dB below the profile's peak"
    half = (data.range_spacing_m or 1) / 2
    extent = (ranges[0] - half, ranges[-1] + half, len(data) + 0.5, 0.5)
    drawn = image.imshow(shown, aspect="auto", extent=extent, interpolation="nearest")
    figure.colorbar(drawn, ax=image, label=legend)
    image.set(xlabel=f"range from the middle ({unit})", ylabel="profile")
    image.locator_params(axis="y", integer=True, min_n_ticks=1)

    curves = {"first profile": lines.plot(ranges, values[0], color="0.7", linewidth=1)[0]}
    groups = {"mean": np.arange(len(data))}
    if data.labels is not None:
        labels, names = data.labelled()
        groups = {f"{names[x][:30]}, mean": labels == x for x in np.unique(labels)[:_MOST_CLASSES]}
    for index, (name, members) in enumerate(groups.items()):
        (curves[literal(name)],) = lines.plot(ranges, values[members].mean(0), color=colour(index))
    lines.set(
        xlabel=f"range from the middle ({unit})",
        ylabel="magnitude" if values.min() >= 0 else "value",
    )
    lines.legend(curves.values(), curves.keys(), fontsize=7, loc="upper right")
    return figure
