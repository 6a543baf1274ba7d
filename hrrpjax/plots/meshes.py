"""A mesh with its axes, and where its echo comes from."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from hrrpjax.plots.canvas import grid

_RANGE_DB = 30.0
_AXES = {"+x nose": "tab:red", "+y left": "tab:green", "+z up": "tab:blue"}


def mesh_views(
    pictures: Mapping[str, tuple[np.ndarray, np.ndarray, np.ndarray]],
    echoes: tuple[np.ndarray, np.ndarray] | None = None,
    toward: np.ndarray | None = None,
) -> Figure:
    """A panel for each picture, with arrows along our axes.

    Args:
        pictures: by their titles: the shade `(rows, columns)`, the unit vectors `(2, 3)` to the
            right and up, and the extent `(2, 2)` along those.
        echoes: places `(places, 3)` and their cross-sections, as `sim.locate_echoes` gives.
        toward: the unit vector to the radar.
    """
    figure, panels = grid(2, -(-len(pictures) // 2), (6.0, 3.8))
    arrows = [*zip(np.eye(3), _AXES.items(), strict=True)]
    arrows += [] if toward is None else [(toward, ("radar", "black"))]
    for panel, (title, (shade, axes, extent_m)) in zip(panels.flat, pictures.items(), strict=False):
        panel.imshow(shade, "gray", vmin=-0.8, vmax=1.25, origin="lower", extent=extent_m.ravel())
        panel.set(title=title, xlabel="m", ylabel="m", adjustable="datalim")
        for direction, (name, colour) in arrows:
            if np.linalg.norm(seen := axes @ direction) > 0.2:
                corner = panel.inset_axes((0.8 * (name == "radar"), 0.68, 0.2, 0.32))
                corner.set(xlim=(-2.4, 2.4), ylim=(-2.4, 2.4))
                corner.set_axis_off()
                corner.arrow(0, 0, *seen, color=colour, head_width=0.15)
                corner.text(
                    *1.5 * seen + [0, 0.3], name, color=colour, ha="center", va="center", size=8
                )
        if echoes is not None and echoes[1].any():
            order = np.argsort(echoes[1])
            order = order[echoes[1][order] > echoes[1].max() / 10 ** (_RANGE_DB / 10)]
            levels_db = 10 * np.log10(echoes[1][order])
            scale = {"vmin": levels_db[-1] - _RANGE_DB, "cmap": "autumn_r"}
            dots = panel.scatter(*axes @ echoes[0][order].T, 14, levels_db, linewidths=0, **scale)
    if echoes is not None and echoes[1].any():
        figure.colorbar(dots, ax=panels, label="echo of each patch (dBsm)", shrink=0.6)
    return figure
