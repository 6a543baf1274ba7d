"""What describes each profile: its label and its facts, among values that have names.

Arrays, columns, side tables and the names of files all end here, so they all mean the same.
"""

import dataclasses
import re
import unicodedata
from typing import Any

import numpy as np

from hrrpjax.data import FACTS, SCALES, ProfileSet, number_classes
from hrrpjax.io.formats.table import as_text, check_readable, is_one_hot, is_ramp, is_whole
from hrrpjax.io.layout.names import Named, find, role, shorten, unit
from hrrpjax.io.sweeps import look_angles

TEXTS = ("domain", "source", "scale", "track")
NUMBERS = (*(name for name in FACTS if name not in TEXTS), "theta", "phi", "range_spacing_m")


def label_name(
    named: Named, sizes: set[int], asked: object = None, is_table: bool = False
) -> str | None:
    """Which of `named` holds the labels. In a table, a lone column of text needs no name."""
    if asked is not None:
        is_name = isinstance(asked, str) and asked not in ("first", "last", "none")
        return find(str(asked), named, "label_column") if is_name else None
    fitting = [name for name, x in named.items() if sizes & {*x.shape, x.size}]
    called = [name for name, x in named.items() if role(name) == "labels" and _may_label(x, named)]
    unnamed = [x for x in fitting if role(x) is None]
    texts = [x for x in unnamed if is_table and named[x].dtype.kind == "U"]
    choices = (  # from the best evidence to the least
        [x for x in called if x in fitting and re.fullmatch(r"(.*/)?labels?", x.lower())],
        [x for x in fitting if role(x) == "class_names" and (is_table or is_coded(named[x]))],
        [x for x in called if x in fitting and x.lower() != "classes"],
        [x for x in called if named[x].size > 1 or named[x].dtype.kind in "USO"],
        [x for x in called if x.lower().endswith(("label", "class"))],
        [x for x in unnamed if (x in texts or re.fullmatch(r"arr_\d+", x)) and is_coded(named[x])],
    )
    if not any(choices) and (coded := [x for x in unnamed if is_coded(named[x])]):
        listed = shorten(map(repr, coded) if is_table else coded)
        raise ValueError(
            f"nothing is called labels, and {listed} could be the labels: name one with "
            "`label_column`, or set it to none"
        )
    if len(found := next(filter(None, choices), texts)) > 1:
        raise ValueError(f"{shorten(found)} could each be the labels: set `label_column`")
    return found[0] if found else None


def _may_label(values: np.ndarray, named: Named) -> bool:
    """Not a measurement, nor the axis `Y` that goes with an axis `X`."""
    if values.dtype.kind not in "fiu" or len(np.unique(values)) < max(2, values.size):
        return True
    axes = [x.ravel() for name, x in named.items() if name.lower() == "x" and x.dtype.kind in "fiu"]
    is_axis = any(map(is_ramp, axes)) and is_ramp(values.ravel())
    return bool(is_whole(np.nan_to_num(values)).all() and not is_axis)


def is_coded(values: np.ndarray) -> bool:
    """Whether values are as labels are: one-hot, or names or whole numbers that repeat."""
    values = values.squeeze()
    if values.ndim > 1:
        return values.dtype.kind in "fiu" and (is_one_hot(values) or is_one_hot(values.T))
    is_discrete = values.dtype.kind in "US" or (
        values.dtype.kind in "fiu" and is_whole(values).all()
    )
    return bool(is_discrete and 1 < len(np.unique(values)) < values.size)


def described(
    data: ProfileSet,
    named: Named,
    labels: np.ndarray | None,
    first_label: int | None,
    groups: np.ndarray | None = None,
) -> ProfileSet:
    """`data` with `labels`, and the facts in `named`: for all rows, each row or each group."""
    spread = {} if groups is None else {groups[-1] + 1: groups}
    spread |= {1: np.zeros(len(data), int), len(data): np.arange(len(data))}
    data = dataclasses.replace(data, **_facts(named, spread))
    if labels is None:
        return data
    if (labels := np.atleast_1d(labels.squeeze())).ndim > 1:
        hot = [x for x in (labels, labels.T) if len(x) in spread and is_one_hot(x)]
        labels = hot[0] if hot else labels.ravel()
    if len(labels) not in spread:
        raise ValueError(f"it has {len(labels)} labels for {len(data)} profiles, and none one-hot")
    lists = [x for x in named if role(x) == "class_names" or x.lower() == "classes"]
    lists = [x for x in lists if len(np.unique(check_readable(x, named[x]))) == named[x].size]
    names = named[lists[0]].ravel() if lists else np.array([])
    if (labels := labels[spread[len(labels)]]).ndim == 2:
        names = as_text(names if lists else np.arange(labels.shape[1]))
        labels, first_label = labels.argmax(1), 0
    return _labelled(data, labels, names, first_label)


def _facts(named: Named, spread: dict[int, np.ndarray]) -> dict[str, Any]:
    facts: dict[str, Any] = {}
    is_spherical = {"theta", "phi"} <= set(map(role, named))
    for name, values in named.items():
        meaning = role(name)
        is_count = name.lower() in ("length", "width") and values.size == 1  # such as of the cells
        if (
            values.size not in spread
            or is_count
            or (meaning == "phi" and not (is_spherical or unit(name)))
        ):
            continue
        if meaning in TEXTS and values.dtype.kind in "US":
            facts.setdefault(meaning, as_text(values.ravel())[spread[values.size]])
        elif meaning == "track" and values.dtype.kind in "fiu":
            numbers = (
                values.astype(int)
                if values.dtype.kind == "f" and is_whole(values).all()
                else values
            )
            facts.setdefault(meaning, numbers.ravel()[spread[values.size]])
        elif meaning in NUMBERS and values.dtype.kind in "fiu":
            facts.setdefault(meaning, (values.ravel() * (unit(name) or 1))[spread[values.size]])
    theta, phi = facts.pop("theta", None), facts.pop("phi", None)
    if phi is not None:
        facts = ({"aspect_deg": phi} if theta is None else look_angles(theta, phi)) | facts
    if not np.isin(facts.get("scale", ""), SCALES).all():
        facts.pop("scale", None)
    for name in {"scale", "range_spacing_m"} & set(facts):
        if len(distinct := np.unique(facts[name])) > 1:
            raise ValueError(f"its rows differ in {name}: {shorten(distinct)}")
        facts[name] = distinct.item()
    return facts


def _labelled(
    data: ProfileSet, labels: np.ndarray, names: np.ndarray, first: int | None
) -> ProfileSet:
    """Numbers index `names` if those are text: from `first`, or from 0 or 1 if only one fits."""
    distinct, rows = np.unique(labels, return_inverse=True)
    written, listed = (
        [unicodedata.normalize("NFC", x) for x in as_text(own).tolist()]
        for own in (distinct, names)
    )
    if (missing := np.isin(written, ("", "nan"))[rows]).any():
        raise ValueError(f"{data.place(int(missing.argmax()))} has no label")
    numbers, found = number_classes(written)
    data, is_listed = (
        dataclasses.replace(data, labels=numbers[rows], class_names=found),
        {*found} <= {*listed},
    )
    is_numeric = labels.dtype.kind not in "US" or ("".join(found).isdecimal() and not is_listed)
    if names.dtype.kind not in "US" or not is_numeric:
        return data.with_classes(listed) if is_listed else data
    indices = {x: [*map(str, range(x, x + len(listed)))] for x in (0, 1) if first in (None, x)}
    if len(fitting := [x for x in indices.values() if {*found} <= {*x}]) != 1:
        how = "from 0 or from 1: set `first_label`" if fitting else "in no way"
        raise ValueError(f"the labels {shorten(found)} index {shorten(listed)} {how}")
    return dataclasses.replace(data.with_classes(fitting[0]), class_names=tuple(listed))
