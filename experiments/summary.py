"""Means and standard errors from raw records."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

Record = Mapping[str, Any]


class Estimate(NamedTuple):
    """A mean over repeats, and its standard error. One repeat has none."""

    mean: float
    error: float | None
    repeats: int

    def text(self, scale: float = 1.0, digits: int = 2, signed: bool = False) -> str:
        """As `mean ± error`."""
        mean = f"{scale * self.mean:{'+' if signed else ''}.{digits}f}"
        return mean if self.error is None else f"{mean} ± {scale * self.error:.{digits}f}"


def estimate(values: Iterable[float]) -> Estimate:
    """The mean of `values` and its standard error.

    >>> estimate([1.0, 3.0]).text(digits=1)
    '2.0 ± 1.0'
    """
    sample = np.fromiter(values, float)
    error = float(sample.std(ddof=1) / np.sqrt(len(sample))) if len(sample) > 1 else None
    return Estimate(float(sample.mean()), error, len(sample))


def group(records: Iterable[Record], *keys: str) -> dict[tuple[Any, ...], list[Record]]:
    """Records by their values at `keys`, in order of first appearance."""
    groups: dict[tuple[Any, ...], list[Record]] = {}
    for record in records:
        groups.setdefault(tuple(record[key] for key in keys), []).append(record)
    return groups


def paired_difference(
    first: Sequence[Record], second: Sequence[Record], value: str, pair_by: str
) -> Estimate:
    """`value` in `first` minus `value` in `second`, over the records that share `pair_by`."""
    others = {record[pair_by]: record[value] for record in second}
    return estimate(r[value] - others[r[pair_by]] for r in first if r[pair_by] in others)
