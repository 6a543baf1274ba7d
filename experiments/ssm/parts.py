"""A study is made of parts, each of which is stored as soon as it is measured."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hrrpjax.data import replacing


class Part(NamedTuple):
    """Flat records, and the arrays behind the report's figures."""

    records: list[dict[str, Any]]
    arrays: dict[str, np.ndarray]


Plan = dict[str, Callable[[], Part]]  # by a name for the part's file


def save_part(path: Path, part: Part) -> None:
    """Write a part, whole or not at all."""
    with replacing(path) as file:
        np.savez(file, allow_pickle=False, records=json.dumps(part.records), **part.arrays)


def load_part(path: Path) -> Part:
    """Read what `save_part` wrote."""
    with np.load(path) as archive:
        arrays = dict(archive)
    return Part(json.loads(arrays.pop("records").item()), arrays)
