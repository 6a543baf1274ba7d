"""From an array of labels, of any kind, to a set's `labels` and `class_names`."""

import dataclasses

import numpy as np

from hrrpjax.data import ProfileSet, number_classes
from hrrpjax.io.names import shorten
from hrrpjax.io.table import as_text, is_one_hot


def check_readable(name: str, values: np.ndarray) -> None:
    """Refuse an array that its file's reader left unopened."""
    if values.dtype == object:
        raise ValueError(
            f"{name} holds pickled or other objects, which are never opened: save it as one array "
            "of numbers or text, with astype in NumPy, or with cell2mat or cellstr in MATLAB"
        )


def by_row(name: str, labels: np.ndarray, rows: int, pulses: int = 1) -> np.ndarray:
    """A label for each of `rows`, from one for each row or burst, one for all, or one-hot rows."""
    check_readable(name, labels)
    labels, counts = np.atleast_1d(labels.squeeze()), (1, rows, rows // pulses)
    if labels.ndim == 2:
        labels = labels if len(labels) in counts and is_one_hot(labels) else labels.T
        if not is_one_hot(labels):
            raise ValueError(f"{name} is a matrix, but does not hold a single 1 for each profile")
    if labels.ndim > 2 or len(labels) not in counts:
        raise ValueError(f"{name} has {len(labels)} labels for {rows // pulses} profiles")
    return np.repeat(labels, rows // len(labels), axis=0)


def with_labels(
    data: ProfileSet, labels: np.ndarray, names: np.ndarray | None = None, first_label: int = 0
) -> ProfileSet:
    """Label `data` by text, numbers or one-hot rows.

    Numbers index `names` if those are text, from 0 or from 1, and from `first_label` if in doubt.
    """
    if labels.ndim == 2:
        names = as_text(np.arange(labels.shape[1]) if names is None else names)
        labels, first_label = labels.argmax(1), 0
    written, listed = as_text(labels), [] if names is None else as_text(names).tolist()
    if (missing := np.isin(written, ("", "nan"))).any():
        raise ValueError(f"{data.place(int(missing.argmax()))} has no label")
    if names is not None and names.dtype.kind in "US" and labels.dtype.kind not in "US":
        first = 0 if 0 in labels else 1 if len(names) in labels else first_label
        if not np.isin(labels, first + np.arange(len(names))).all():
            raise ValueError(
                f"the labels {shorten(np.unique(written))} do not index {shorten(listed)}"
            )
        return dataclasses.replace(
            data, labels=labels.astype(int) - first, class_names=tuple(listed)
        )
    numbers, found = number_classes(written)
    data = dataclasses.replace(data, labels=numbers, class_names=found)
    return data.with_classes(listed) if set(found) <= set(listed) else data
