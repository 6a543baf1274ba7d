"""Whole sets of profiles: numbering their classes, joining them, and cutting them into bursts."""

import dataclasses
import itertools
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hrrpjax.data.profile_set import FACTS, ProfileSet


class Bursts(NamedTuple):
    """Runs of pulses `(bursts, pulses, cells)`, and the middle row of each with its facts."""

    profiles: np.ndarray
    middles: ProfileSet


def number_classes(names: ArrayLike) -> tuple[np.ndarray, tuple[str, ...]]:
    """The `labels` and `class_names` of a name for each row. Whole numbers sort by value.

    >>> number_classes(["10", "9", "10"])
    (array([1, 0, 1]), ('9', '10'))
    """
    distinct, labels = np.unique(np.asarray(names, str), return_inverse=True)
    is_numbered = all(re.fullmatch(r"-?[0-9]{1,18}", name) for name in distinct)
    order = np.argsort(distinct.astype(int) if is_numbered else distinct, kind="stable")
    return np.argsort(order)[labels], tuple(distinct[order].tolist())


def concatenate(sets: Sequence[ProfileSet]) -> ProfileSet:
    """The rows of all `sets`, in order, with whatever every one of them knows."""
    spacings = [data.range_spacing_m for data in sets if data.range_spacing_m is not None]
    if spacings and max(spacings) > 1.001 * min(spacings):
        raise ValueError(f"the range spacings differ: {min(spacings):g} and {max(spacings):g} m")
    scales = {data.scale for data in sets}
    if len(stated := sorted(filter(None, scales))) > 1:
        raise ValueError(f"the scales differ: {' and '.join(stated)}")
    fields = ("profiles", *FACTS, "file_row")
    columns = {name: [getattr(data, name) for data in sets] for name in fields}
    known = {
        name: np.concatenate(x) for name, x in columns.items() if all(c is not None for c in x)
    }
    if "burst" in known:
        known["burst"] = np.cumsum(np.concatenate([_changes(x) for x in columns["burst"]])) - 1
    spacing = spacings[0] if len(spacings) == len(sets) else None
    scale = scales.pop() if len(scales) == 1 else None
    joined = ProfileSet(range_spacing_m=spacing, scale=scale, **known)  # type: ignore[arg-type]
    if any(data.labels is None for data in sets):
        return joined
    labels, names = number_classes(np.concatenate([data.row_names() for data in sets]))
    joined = dataclasses.replace(joined, labels=labels, class_names=names)
    is_shared = len({data.class_names for data in sets}) == 1
    return joined.with_classes(sets[0].labelled()[1]) if is_shared else joined


def as_bursts(data: ProfileSet, pulses: int | None = None) -> Bursts:
    """Cut the rows into runs of `pulses`, none of which crosses a burst, a file or a class.

    Rows that are left over are dropped. By default a run is as long as the set's shortest burst.

    >>> as_bursts(ProfileSet(np.ones((25, 8), complex)), pulses=10).profiles.shape
    (2, 10, 8)
    """
    if pulses is None and data.burst is None:
        raise ValueError("it does not mark its bursts: give `pulses`, the rows in each")
    edges = [*np.flatnonzero(_starts(data, data.burst)), len(data)]
    shortest = int(np.diff(edges).min())
    pulses = shortest if pulses is None else pulses
    if not 2 <= pulses <= shortest:
        raise ValueError(
            f"a burst needs {max(2, pulses)} successive pulses of one target, and at "
            f"{data.place(edges[np.diff(edges).argmin()])} there are {shortest}"
        )
    runs = [
        np.arange(first, stop - pulses + 1, pulses) for first, stop in itertools.pairwise(edges)
    ]
    firsts = np.concatenate(runs)
    return Bursts(
        data.profiles[firsts[:, None] + np.arange(pulses)], data.take(firsts + pulses // 2)
    )


def with_tracks(data: ProfileSet, by: str | int = "track") -> ProfileSet:
    """The set with a `track` for each row.

    Args:
        data: the profiles.
        by: `track` keeps the set's own. With `burst` or `file`, each of those is a track, and a
            set that is from one file is one track. A number cuts the rows into runs of so many,
            which stop where the file or the class changes. Runs are numbered from 1.

    >>> with_tracks(ProfileSet(np.ones((5, 8))), 2).track.tolist()
    [1, 1, 2, 2, 3]
    """
    if isinstance(by, str):
        whole = np.ones(len(data), int) if data.source is None else data.source
        if by not in (marks := {"track": data.track, "burst": data.burst, "file": whole}):
            raise ValueError(f"`tracks` is track, burst, file or a number of rows, not {by!r}")
        if (track := marks[by]) is None:
            raise ValueError(
                f"it has no array or column named {by}: set `tracks` to burst, to file, or to "
                "the number of rows in each"
            )
        if by == "burst" and len(set(track)) < (starts := _starts(data, track)).sum():
            track = np.cumsum(starts)  # A burst's number may recur.
        return dataclasses.replace(data, track=track)
    if by < 1:
        raise ValueError(f"a track has one row or more, not {by}")
    rows = np.arange(len(data))
    places = rows - np.maximum.accumulate(rows * _starts(data))
    return dataclasses.replace(data, track=np.cumsum(places % by == 0))


def _starts(data: ProfileSet, marks: np.ndarray | None = None) -> np.ndarray:
    """Where `marks`, the file or the class changes."""
    columns = (np.zeros(len(data)), marks, data.source, data.labels)
    return np.any([_changes(x) for x in columns if x is not None], axis=0)


def check_magnitudes(data: ProfileSet, may_be_zero: bool = False) -> None:
    """Refuse rows that have no shape to recognise: not finite, negative, or all zero."""
    if not len(data):
        raise ValueError("there are no profiles")
    faults = {"holds NaN or infinity": ~np.isfinite(data.profiles).all(1)}
    if np.isrealobj(data.profiles):
        advice = "has negative values: set `scale` to db, or to amplitude for signed samples"
        faults[advice] = (data.profiles < 0).any(1)
    faults["is all zero"] = ~data.profiles.any(1) & (not may_be_zero)
    for fault, rows in faults.items():
        if rows.any():
            raise ValueError(f"{data.place(int(rows.argmax()))} {fault}")


def _changes(values: np.ndarray) -> np.ndarray:
    return np.append(True, values[1:] != values[:-1])
