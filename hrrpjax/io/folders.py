"""A folder of files as one set, with classes from the names of its folders or files."""

import dataclasses
import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from hrrpjax.data import ProfileSet, check_size, concatenate, number_classes, reading
from hrrpjax.io import edges, gotcha
from hrrpjax.io.formats import format_of, read_file
from hrrpjax.io.names import role, shorten, words
from hrrpjax.io.options import Options
from hrrpjax.io.sample import name_facts

Progress = Callable[[list[Path]], Iterable[Path]]

_NOT_DATA = r"\.|__macosx|~\$|readme|licen[cs]e"


def read_folder(root: Path, options: Options, progress: Progress = iter) -> ProfileSet:
    """The files under `root` in the order of their names, with 2 before 10."""
    with reading(root):
        names = _data_files(root, options)
    sets, held = {}, 0
    for name in progress(names):
        with reading(root / name):
            sets[name] = read_file(root / name, options)
        with reading(root):
            check_size(held := held + sets[name].profiles.nbytes, options.max_bytes)
    with reading(root):
        _check_alike(sets)
        data = concatenate(list(sets.values()))
        if data.labels is None and options.label_column is None and options.cell_columns is None:
            # A label at the end of a single vector shows only among the others.
            edges.check_cells(data.profiles, list(range(data.profiles.shape[1])))
        counts = [len(part) for part in sets.values()]
        data = dataclasses.replace(
            data, source=np.repeat([name.as_posix() for name in names], counts)
        )
        if options.label_file is None and (classes := _classes(sets)) is not None:
            labels, class_names = number_classes(np.repeat(classes, counts))
            data = dataclasses.replace(data, labels=labels, class_names=class_names)
        return data


def _data_files(root: Path, options: Options) -> list[Path]:
    tables = {
        Path(x).resolve() for x in (options.label_file, options.aspect_table) if x is not None
    }
    names, visited = [], set()
    for folder, folders, files in os.walk(root, onerror=_raise, followlinks=True):
        visited.add(Path(folder).resolve())
        folders[:] = [
            x for x in folders if _is_data(x) and Path(folder, x).resolve() not in visited
        ]
        paths = [Path(folder, x) for x in files if _is_data(x) and format_of(Path(x))]
        paths = [path for path in paths if not tables or path.resolve() not in tables]
        # Pictures beside other data are previews and plots, as are those beside the class folders.
        if any(format_of(path) != "image" for path in paths):
            paths = [path for path in paths if format_of(path) != "image"]
        names += [path.relative_to(root) for path in paths]
    if any(len(name.parts) > 1 for name in names):
        names = [name for name in names if len(name.parts) > 1 or format_of(name) != "image"]
    if not names:
        raise ValueError("it holds no files of a kind that can be read")
    for name in names:
        meaning = role(name.stem)
        if meaning == "aspect_deg" and not re.search(r"\d", name.stem):
            raise ValueError(f"{name} seems to hold aspects: give it as `aspect_table`")
        if re.fullmatch(r"(train_?|test_?)?(y|labels?)(_?train|_?test)?", name.stem.lower()):
            raise ValueError(f"{name} seems to hold labels: give it as `label_file`")
    tops = {word for name in names for word in words(name.parts[0])}
    if {"train", "test"} <= tops:
        raise ValueError("it holds a training set and a test set: give one of them")
    _check_one_rendering(names)
    return sorted(names, key=lambda name: [_natural(part) for part in name.parts])


def _raise(error: OSError) -> None:
    raise error


def _is_data(name: str) -> bool:
    return not re.match(_NOT_DATA, name.lower())


def _natural(name: str) -> list[str | int]:
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", name))]


def _check_one_rendering(names: list[Path]) -> None:
    """SAMPLE has each chip three times, and a copy among the test rows would be a leak."""
    seen: dict[str, Path] = {}
    for name in filter(name_facts, names):
        if (other := seen.setdefault(name.stem, name)) != name:
            raise ValueError(
                f"{other} and {name} are one chip: give mat_files, png_images/qpm or "
                "png_images/decibel, or a folder within"
            )


def _check_alike(sets: dict[Path, ProfileSet]) -> None:
    first, model = next(iter(sets.items()))
    for name, data in sets.items():
        if (data.labels is None) != (model.labels is None):
            has, lacks = (first, name) if data.labels is None else (name, first)
            raise ValueError(
                f"{has} seems to hold labels, and {lacks} does not: set `label_column` to where "
                "they are, or to none"
            )
        if data.profiles.shape[1] != model.profiles.shape[1]:
            advice = ": if its profiles lie in columns, set `axis`" * (len(data) == len(model) > 1)
            raise ValueError(
                f"{name} has {data.profiles.shape[1]} cells, where {first} has "
                f"{model.profiles.shape[1]}{advice}"
            )


def _classes(sets: dict[Path, ProfileSet]) -> list[str] | None:
    """A class for each file, or `None` to keep whatever the files say themselves."""
    names, folders = list(sets), [name.parts[0] for name in sets]
    depths = {len(name.parts) - 1 for name in names}
    own = [data.class_names for data in sets.values()]
    if own[0] is not None:
        # The user's folder `T72` wins over the header's `t72_tank`, if they sort the chips alike.
        is_alike = (
            len(set(zip(folders, own, strict=True))) == len(set(folders)) == len(set(own)) > 1
        )
        return folders if is_alike and 0 not in depths and format_of(names[0]) == "mstar" else None
    if depths == {0}:
        return _classes_by_file(sets)
    if depths != {1}:
        raise ValueError(
            f"its files do not all lie one folder deep, in a folder for each class: it holds "
            f"{shorten(dict.fromkeys(folders))}. Give the folder that holds the classes"
        )
    return folders


def _classes_by_file(sets: dict[Path, ProfileSet]) -> list[str] | None:
    """A file of many profiles is a class. Files of one are so by their names before a number."""
    stems = [name.stem for name in sets]
    if len(stems) < 2 or stems[0].startswith(gotcha.NAME_START):
        return None
    if format_of(next(iter(sets))) == "image" and not any("_" in x for x in stems):
        return None
    if any(len(data) > 1 for data in sets.values()):
        return stems
    prefixes = [re.sub(r"[-_ ]+\(?\d+\)?$", "", stem) for stem in stems]
    groups = len(set(prefixes))
    if len({re.sub(r"\d+", "", stem) for stem in stems}) == 1 and groups in (1, len(stems)):
        return None
    return prefixes if groups < len(stems) else stems
