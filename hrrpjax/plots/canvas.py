"""What all figures share."""

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure


def grid(
    rows: int, columns: int, panel_inches: tuple[float, float], share: bool = False
) -> tuple[Figure, np.ndarray]:
    """A figure of equal panels, and its axes `(rows, columns)`."""
    figure = Figure((columns * panel_inches[0], rows * panel_inches[1]), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False, sharex=share, sharey=share)


def colour(index: int) -> tuple[float, float, float, float]:
    """Ten strong colours, then their ten pale twins."""
    return mpl.colormaps["tab20"](2 * index % 20 + index // 10 % 2)


def literal(text: str) -> str:
    """Keep Matplotlib from reading a user's text as mathematics."""
    return text.replace("$", r"\$")
