"""What all figures share."""

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure

from hrrpjax.data import ProfileSet


def grid(
    rows: int, columns: int, panel_inches: tuple[float, float], share: bool = False
) -> tuple[Figure, np.ndarray]:
    """A figure of equal panels, and its axes `(rows, columns)`."""
    figure = Figure((columns * panel_inches[0], rows * panel_inches[1]), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False, sharex=share, sharey=share)


def range_axis(data: ProfileSet) -> tuple[np.ndarray, str]:
    """Each cell's range from the window's middle, and its unit."""
    cells = np.arange(data.profiles.shape[1]) - data.profiles.shape[1] // 2
    return (cells, "cells") if data.range_spacing_m is None else (cells * data.range_spacing_m, "m")


def colour(index: int) -> tuple[float, float, float, float]:
    """Ten strong colours, then their ten pale twins."""
    return mpl.colormaps["tab20"](2 * index % 20 + index // 10 % 2)


def literal(text: str) -> str:
    """Keep Matplotlib from reading a user's text as mathematics, or drawing control characters."""
    return "".join(x if x.isprintable() or x == "\n" else "?" for x in text).replace("$", r"\$")
