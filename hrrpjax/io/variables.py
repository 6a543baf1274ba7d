"""From a file's named arrays to profiles: which is the matrix, and which describe its rows."""

import dataclasses
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from hrrpjax.data import FACTS, ProfileSet
from hrrpjax.io.columns import from_table
from hrrpjax.io.labels import by_row, check_readable, with_labels
from hrrpjax.io.names import in_degrees, role, shorten, words
from hrrpjax.io.options import Options
from hrrpjax.io.table import as_table, as_text, is_one_hot, is_ramp, is_whole

FORMAT_VERSION = 1  # of the files that `save` writes

Variables = Mapping[str, np.ndarray]  # one of dtype `object` is there, but cannot be read


def from_variables(variables: Variables, options: Options, first_label: int = 0) -> ProfileSet:
    """The profiles among `variables`. In doubt, indices of names count from `first_label`."""
    if "format_version" in variables and "profiles" in variables:
        return _own(variables)
    name = _matrix_name(variables, options.variable)
    others = _beside(name, variables)
    matrix, pulses = _matrix(name, variables[name])
    label_name = _label_name(others, matrix.shape, pulses, options.label_column)
    axis = "rows" if pulses > 1 else options.axis or _axis(name, matrix.shape, others, label_name)
    is_plain = label_name or pulses > 1 or (len(matrix) == 1 and options.label_column is None)
    within = "none" if is_plain else options.label_column
    data = from_table(
        as_table(matrix), dataclasses.replace(options, axis=axis, label_column=within)
    )

    if label_name is not None:
        labels = by_row(label_name, others[label_name], len(data), pulses)
        data = with_labels(
            _without_copy(data, labels), labels, _class_names(others, label_name), first_label
        )
    elif data.labels is not None and (names := _class_names(others, None)) is not None:
        data = with_labels(data, data.row_names().astype(float), names, first_label)
    spacing_m = _spacing(others, data.profiles.shape[1])
    return dataclasses.replace(data, range_spacing_m=spacing_m, **_facts(others, len(data), pulses))


def _facts(others: Variables, rows: int, pulses: int) -> dict[str, Any]:
    facts = {"burst": np.arange(rows) // pulses} if pulses > 1 else {}
    for name, values in others.items():
        meaning = role(name)
        is_text = meaning in ("domain", "source")
        is_count = name.lower() in ("length", "width") and values.size == 1  # such as of the cells
        fits = values.size in (1, rows, rows // pulses) and values.dtype.kind in (
            "US" if is_text else "fiu"
        )
        if meaning in FACTS and fits and not is_count:
            values = as_text(values) if is_text else in_degrees(name, values)
            facts.setdefault(meaning, np.repeat(values.ravel(), rows // values.size))
    return facts


def _own(variables: Variables) -> ProfileSet:
    """A file of `save`, in which nothing is left to work out."""
    fields = dict(variables)
    if (version := fields.pop("format_version")) > FORMAT_VERSION:
        raise ValueError(f"its format {version} is newer than this hrrpjax: upgrade")
    plain = {
        name: fields.pop(name).tolist()
        for name in ("class_names", "range_spacing_m")
        if name in fields
    }
    return ProfileSet(**fields, **plain)  # type: ignore[arg-type]


def _describe(variables: Variables) -> str:
    return shorten(
        f"{name} {x.shape if x.dtype != object else '(objects)'}" for name, x in variables.items()
    )


def _matrix_name(variables: Variables, asked: str | None) -> str:
    if asked is not None:
        found = [
            name
            for name in variables
            if asked.strip("/").replace(".", "/") in (name, name.rpartition("/")[2])
        ]
        found = [asked] if asked in variables else found
        if len(found) != 1:
            raise ValueError(f"`variable` is {asked!r}, and it holds {_describe(variables)}")
        return found[0]
    if len(variables) == 1:
        return next(iter(variables))
    arrays = {name: x for name, x in variables.items() if x.dtype.kind in "fciu" and x.size > 1}
    matrices = [
        name
        for name, x in arrays.items()
        if x.squeeze().ndim > 1 and (role(name) == "profiles" or not _could_label(x))
    ]
    found = matrices or [
        name
        for name, x in arrays.items()
        if role(name) not in (*FACTS, "range") and not is_ramp(x.ravel())
    ]
    if len(usual := [name for name in found if role(name) == "profiles"]) == 1:
        found = usual
    if len(found) != 1:
        held = _describe({name: variables[name] for name in found} or variables) or "nothing"
        raise ValueError(f"it holds {held}: name the array of profiles with `variable`")
    return found[0]


def _beside(name: str, variables: Variables) -> Variables:
    """The other variables, but for those of another split, such as `y_test` beside `x_train`."""

    def splits(name: str) -> set[str]:
        return set(re.findall("train|test|val", name.lower().replace("value", "")))

    return {
        other: values
        for other, values in variables.items()
        if other != name and not (splits(name) and splits(other) - splits(name))
    }


def _matrix(name: str, array: np.ndarray) -> tuple[np.ndarray, int]:
    """The rows, and how many of them make a burst."""
    if array.dtype.kind not in "fciu":
        check_readable(name, array)
        raise ValueError(f"{name} holds {array.dtype}, and profiles are numbers")
    if not array.size:
        raise ValueError(f"{name} is empty")
    array = np.atleast_2d(array.squeeze()).astype(array.dtype.newbyteorder("="), copy=False)
    if array.ndim == 3 and np.iscomplexobj(array):
        return array.reshape(-1, array.shape[2]), array.shape[1]
    if array.ndim > 2:
        raise ValueError(
            f"{name} has the shape {array.shape}: profiles are a matrix, or complex bursts by "
            "pulses by cells"
        )
    return array, 1


def _label_name(
    others: Variables, shape: tuple[int, ...], pulses: int, asked: str | int | range | None
) -> str | None:
    if asked is not None:
        if isinstance(asked, str) and asked not in ("first", "last", "none", *others):
            raise ValueError(f"`label_column` is {asked!r}, and it holds {_describe(others)}")
        return asked if isinstance(asked, str) and asked in others else None
    sizes = {shape[0], shape[0] // pulses} | ({shape[1]} if shape[0] > 1 and pulses == 1 else set())
    fitting = [name for name, x in others.items() if sizes & set(x.shape or (1,))]
    named = [name for name in others if role(name) == "labels"]
    found = [name for name in named if name in fitting] or [
        name
        for name in named
        if others[name].size > 1
        or others[name].dtype.kind in "USO"
        or words(name)[-1] in ("label", "class")
    ]
    if not found:
        found = [
            name
            for name in fitting
            if role(name) in (None, "class_names") and _could_label(others[name])
        ]
        if found and not (len(found) == 1 and re.fullmatch(r"arr_\d+", found[0])):
            raise ValueError(
                f"no array is called labels, and {shorten(found)} could be: name one with "
                "`label_column`, or set it to none"
            )
    if len(found) > 1:
        found = [name for name in found if name.lower() in ("labels", "label")] or found
    if len(found) > 1:
        raise ValueError(f"{shorten(found)} could each be the labels: set `label_column`")
    return found[0] if found else None


def _could_label(values: np.ndarray) -> bool:
    values = values.squeeze()
    if values.dtype.kind not in "USfiu" or not values.ndim:
        return False
    if values.ndim > 1:
        return values.dtype.kind in "fiu" and (is_one_hot(values) or is_one_hot(values.T))
    is_discrete = values.dtype.kind in "US" or is_whole(values).all()
    return bool(is_discrete and 1 < len(np.unique(values)) < len(values))


def _axis(
    name: str, shape: tuple[int, ...], others: Variables, label_name: str | None
) -> str | None:
    """Which way the profiles lie, by the lengths of the arrays that go with them."""
    if shape[0] == 1 or (name == "profiles" and shape[0] == shape[1]):
        return "rows"
    if label_name is not None and shape[0] == shape[1] and shape[0] in others[label_name].shape:
        raise ValueError(f"{name} is square, so its profiles could lie either way: set `axis`")
    guides = [other for other in others if role(other) in ("aspect_deg", "range")]
    for other in [label_name, *guides] if label_name else guides:
        fits_rows, fits_columns = (size in others[other].shape for size in shape)
        if fits_rows != fits_columns:
            is_range = other != label_name and role(other) == "range"
            return "rows" if fits_rows != is_range else "columns"
    return None if label_name is None else "rows"


def _class_names(others: Variables, label_name: str | None) -> np.ndarray | None:
    for name, values in others.items():
        if name != label_name and (role(name) == "class_names" or name.lower() == "classes"):
            check_readable(name, values)
            if len(np.unique(values)) == values.size:
                return values.ravel()
    return None


def _without_copy(data: ProfileSet, labels: np.ndarray) -> ProfileSet:
    """Drop a first or last column that repeats the labels."""
    if labels.ndim == 1 and labels.dtype.kind in "fiu" and len(np.unique(labels)) > 1:
        for edge, rest in ((0, slice(1, None)), (-1, slice(-1))):
            if (data.profiles[:, edge] == labels).all():
                return dataclasses.replace(data, profiles=data.profiles[:, rest])
    return data


def _spacing(others: Variables, cells: int) -> float | None:
    for name, values in others.items():
        if values.dtype.kind in "fiu":
            if role(name) == "range_spacing_m" and values.size == 1:
                return float(values.item())
            is_metres = role(name) == "range" and words(name)[-1] == "m" and values.size == cells
            if is_metres and is_ramp(values.ravel()):
                return float(np.diff(values.ravel()).mean())
    return None
