"""An evaluation as the sections of a page."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from hrrpjax.metrics import Interval
from hrrpjax.plots.canvas import colour, grid, literal
from hrrpjax.plots.page import Section, TextTable
from hrrpjax.plots.recognition import confusion_matrices
from hrrpjax.recognition.evaluation import Evaluation, Score

_MOST_DRAWN_CLASSES = 40
_BARS = "Bars are 95 % intervals. Dotted lines are the mean confidence."
_CURVES = {
    "by_snr_db": (
        "Accuracy against SNR",
        "SNR (dB)",
        "Complex Gaussian noise is added to single profiles, on top of what they have. The SNR is "
        f"a profile's mean power over the window, over the noise's. {_BARS}",
    ),
    "by_looks": (
        "Accuracy against looks",
        "looks",
        "Each track is cut into runs of so many looks. If the file marks no tracks, each class is "
        f"one, in order of aspect or else of the file. {_BARS}",
    ),
    "by_aspect_deg": ("Accuracy against aspect", "aspect (°)", _BARS),
}


def percent(value: Interval | float | None) -> str:
    """A share in percent, with its interval if it has one.

    >>> percent(Interval(0.5, 0.25, 0.75))
    '50.0 (25.0 to 75.0)'
    """
    if isinstance(value, Interval):
        return f"{100 * value.value:.1f} ({100 * value.low:.1f} to {100 * value.high:.1f})"
    return "" if value is None else f"{100 * value:.1f}"


def evaluation_sections(found: Mapping[str, Evaluation]) -> Iterator[Section]:
    """Of one recogniser, or of several on the same rows."""
    first = next(iter(found.values()))
    figures = {
        "Accuracy (%)": lambda x: percent(x.overall.accuracy),
        "Less the first's (points)": lambda x: percent(x.gain),
        "Without repeats (%)": lambda x: percent(x.without_repeats and x.without_repeats.accuracy),
        "Mean over classes (%)": lambda x: percent(x.balanced_accuracy),
        "Mean confidence (%)": lambda x: percent(x.overall.confidence),
        "Calibration error (%)": lambda x: percent(x.calibration_error),
        "Median aspect error (°)": lambda x: _number(x.aspect_error_deg, 1),
        "Profiles that repeat a training row": lambda x: f"{x.repeats:,} of {x.rows:,}",
    }
    rows = [[name, *map(figure, found.values())] for name, figure in figures.items()]
    yield Section(
        "Scores",
        f"Of the known classes. Intervals are at 95 %, and count the {first.rows:,} profiles as "
        f"{first.groups:,} independent tracks or sets of near-copies.",
        TextTable(["", *found], [row for row in rows if any(row[1:])]),
    )
    yield _shortcuts(first)
    classes = [
        [name, str(own.size), *(percent(x.by_class[name].accuracy) for x in found.values())]
        for name, own in first.by_class.items()
    ]
    counts = {name: x.confusion for name, x in found.items()}
    names = [*first.class_names, *(f"{name} (unknown)" for name in first.unknown_classes)]
    yield Section(
        "Classes",
        "Accuracy, and the confusion matrix in percent of each true class.",
        TextTable(["Class", "Count", *(f"{name} (%)" for name in found)], classes),
        confusion_matrices(counts, names) if len(names) <= _MOST_DRAWN_CLASSES else None,
    )
    yield Section(
        "Reliability",
        "Accuracy in each tenth of confidence. A calibrated recogniser lies on the diagonal.",
        figure=_curves({name: x.by_confidence for name, x in found.items()}),
    )
    for field, (title, axis, text) in _CURVES.items():
        if len(getattr(first, field)) > 1:
            curves = {name: getattr(x, field) for name, x in found.items()}
            yield Section(title, text, figure=_curves(curves, axis))
    yield _open_set(found)


def _shortcuts(found: Evaluation) -> Section:
    text = (
        "How well the classes of these rows can be told with the target removed: from the cells "
        "that no target reaches, from its position in the window, or from its peak level. Each is "
        "a cross-validated forest. hrrpjax removes the position, the gain and an even floor, but "
        "where one is well over chance the classes were not recorded alike, and other differences "
        "may have been learnt."
    )
    rows = [
        [x.name, percent(x.accuracy), percent(x.chance), "yes" if x.is_telling else "no"]
        for x in found.shortcuts
    ]
    if not rows:
        return Section("Shortcut control", "It needs four independent rows of two classes.")
    return Section(
        "Shortcut control",
        text,
        TextTable(["From", "Accuracy (%)", "Chance (%)", "Tells the class"], rows),
    )


def _open_set(found: Mapping[str, Evaluation]) -> Section:
    unknown = next(iter(found.values())).unknown_classes
    which = (
        f"The unknown classes are {', '.join(unknown)}." if unknown else "All classes are known."
    )
    rows = [
        [
            name,
            str(looks),
            percent(x.false_rejection),
            percent(x.true_rejection),
            _number(x.auroc, 3),
        ]
        for name, own in found.items()
        for looks, x in own.by_looks.items()
    ]
    header = ["", "Looks", "Known rejected (%)", "Unknown rejected (%)", "AUROC"]
    width = len(header) if unknown else 3
    return Section(
        "Open set",
        f"{which} The threshold comes from training rows alone. A model that has checked itself on "
        "too few has none.",
        TextTable(header[:width], [row[:width] for row in rows]),
    )


def _curves(curves: Mapping[str, Mapping[Any, Score]], label: str | None = None) -> Figure:
    """Accuracy against a setting, or with no `label` against the confidence itself."""
    figure, ((axis,),) = grid(1, 1, (6.5 if label else 4.5, 4.0))
    for index, (name, scores) in enumerate(curves.items()):
        value, low, high = 100 * np.array([x.accuracy for x in scores.values()]).T
        confidence = [100 * x.confidence for x in scores.values()]
        places, bars = [*scores] if label else confidence, np.abs([value - low, high - value])
        axis.errorbar(
            places, value, bars, fmt="o-", capsize=2, color=colour(index), label=literal(name)
        )
        if label:
            axis.plot(places, confidence, ":", color=colour(index))
    if not label:
        axis.plot([0, 100], [0, 100], color="0.6", linewidth=1)
    axis.set(xlabel=label or "mean confidence (%)", ylabel="accuracy (%)", ylim=(0, 102))
    axis.grid(alpha=0.3)
    axis.legend(fontsize=9)
    return figure


def _number(value: float | None, digits: int) -> str:
    return "" if value is None else f"{value:.{digits}f}"
