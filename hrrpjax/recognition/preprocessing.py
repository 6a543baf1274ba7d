"""Bringing profiles of any gain, place, spacing and spelling to what a method takes."""

import dataclasses
import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hrrpjax.data import ProfileSet, check_magnitudes, concatenate
from hrrpjax.devices import in_batches
from hrrpjax.devices.arrays import Array
from hrrpjax.signal import align, align_circular, resample, unit_length

MAX_CELLS = 4096
LIGHT_ROWS = 512  # at once on a CPU, for work that takes microseconds a row

_SAME_SPACING = 0.002  # under which no cell of a usual target moves by a tenth of itself
MAX_CLASSES = 1000


class Window(NamedTuple):
    """How many cells there are, and their size if it is known."""

    cells: int
    range_spacing_m: float | None = None


def to_window(data: ProfileSet, window: Window) -> np.ndarray:
    """Magnitudes `(rows, window.cells)` of peak 1 or near it, each target in the middle.

    Profiles are resampled, and cut or padded about the target, if both spacings are known.

    Raises:
        ValueError: a row has no shape, or the lengths differ and a spacing is not known.
    """
    check_magnitudes(data := data.amplitudes())
    cells, step = data.profiles.shape[1], 1.0
    if not 4 <= cells <= MAX_CELLS:
        raise ValueError(f"its profiles have {cells} cells, and must have 4 to {MAX_CELLS}")
    if data.range_spacing_m is not None and window.range_spacing_m is not None:
        step = window.range_spacing_m / data.range_spacing_m
    elif cells != window.cells:
        advice = "give their `range_spacing_m`, and they will be resampled"
        if window.range_spacing_m is None:
            advice = "to resample them, the model must be fitted with a `range_spacing_m` too"
        if len(data) == window.cells:
            advice = "if they lie in columns, set `axis`"
        raise ValueError(
            f"its profiles have {cells} cells, and the model's {window.cells}: {advice}"
        )
    if not 1 / 16 <= step <= 16:
        raise ValueError(
            f"its cells of {data.range_spacing_m:g} m are too unlike the model's of "
            f"{window.range_spacing_m:g} m: check the unit of `range_spacing_m`"
        )
    is_same = cells == window.cells and abs(step - 1) < _SAME_SPACING

    def bring(rows: np.ndarray) -> Array:
        magnitudes = np.abs(rows).astype(float)
        return align_circular(magnitudes / magnitudes.max(1, keepdims=True))  # within 32 bits

    centred = in_batches(bring, data.profiles, LIGHT_ROWS)
    if is_same:
        return centred
    return in_batches(
        lambda x: align_circular(resample(x, step, window.cells)), centred, LIGHT_ROWS
    )


def normalise(profiles: Array, subcell: bool = True) -> Array:
    """Magnitudes `(rows, cells)` as every classifier takes them: centred, and of unit length."""
    return unit_length(align(profiles) if subcell else align_circular(profiles))


def standardise(data: ProfileSet) -> ProfileSet:
    """Aligned magnitudes, labelled by those classes that have rows. There must be two or more."""
    return _in_window(data.with_classes(_classes(data)), data)


def conform(data: ProfileSet, like: ProfileSet) -> ProfileSet:
    """The rows of the classes of `like`, aligned and resampled to its cells.

    Every such class must be there, but may be spelt as `zsu_23` for `ZSU-23`.
    """
    names = like.labelled()[1]
    renamed = respell(data, names)
    if missing := set(names) - set(renamed.row_names()):
        own = ", ".join(data.labelled()[1][:20])
        raise ValueError(f"there is no class {min(missing)!r}, only {own}")
    return _in_window(renamed.take(np.isin(renamed.row_names(), names)).with_classes(names), like)


def respell(data: ProfileSet, names: Sequence[str]) -> ProfileSet:
    """With each class spelt as in `names`, if only its letter case or its punctuation differs."""

    def letters(name: str) -> str:
        return re.sub(r"(?!^-\d)[\W_]", "", unicodedata.normalize("NFC", name).casefold()) or name

    own = data.labelled()[1]
    free = {letters(name): name for name in names if name not in own}
    return dataclasses.replace(
        data, class_names=tuple(x if x in names else free.get(letters(x), x) for x in own)
    )


def join(sets: Sequence[ProfileSet]) -> ProfileSet:
    """Labelled sets as one, in the cells and the spelling of the first. Their tracks stay apart."""
    first, names, parts = sets[0], dict[str, None](), []
    has_domains = any(data.domain is not None for data in sets)
    for number, data in enumerate(sets):
        data = respell(_in_window(data, first), [*names])
        names |= dict.fromkeys(data.labelled()[1])
        marks = next((x for x in (data.track, data.source, data.burst) if x is not None), None)
        track = np.char.add(
            f"{number + 1}/", np.asarray(range(len(data)) if marks is None else marks, str)
        )
        domain = (
            np.full(len(data), "measured") if has_domains and data.domain is None else data.domain
        )
        parts.append(dataclasses.replace(data, track=track, domain=domain))
    return concatenate(parts).with_classes([*names])


def prepare(data: ProfileSet, subcell: bool = True) -> ProfileSet:
    """Magnitudes, centred and of unit length, as a method takes them.

    Targets are centred by `signal.align`, or without `subcell` by whole cells.
    """
    data = _in_window(data, data)
    return dataclasses.replace(
        data, profiles=in_batches(lambda rows: normalise(rows, subcell), data.profiles, LIGHT_ROWS)
    )


def _classes(data: ProfileSet) -> list[str]:
    """The classes that have rows."""
    if data.labels is None:
        raise ValueError(
            "it has no labels: say where they are with `label_column`, `label_file` or "
            "`name_pattern`"
        )
    labels, listed = data.labelled()
    names = [listed[label] for label in np.unique(labels)]
    if len(names) == 1:
        raise ValueError(f"it holds only the class {names[0]!r}, and recognition needs two or more")
    if len(names) > MAX_CLASSES:
        raise ValueError(f"it has {len(names)} classes, over the limit of {MAX_CLASSES}")
    spellings: dict[str, str] = {}
    for name in names:
        if (other := spellings.setdefault(name.strip().casefold(), name)) != name:
            raise ValueError(
                f"the classes {other!r} and {name!r} look like one: spell them alike, or apart"
            )
    return names


def _in_window(data: ProfileSet, like: ProfileSet) -> ProfileSet:
    window = Window(like.profiles.shape[1], like.range_spacing_m)
    profiles = to_window(data, window)
    scale = data.scale and "amplitude"
    return dataclasses.replace(
        data, profiles=profiles, range_spacing_m=like.range_spacing_m, scale=scale
    )
