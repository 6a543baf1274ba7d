"""Going through any number of rows in bounded memory. They may be mapped from a file."""

from collections.abc import Callable, Iterator
from typing import Any

import jax
import numpy as np

_ROWS_AT_ONCE = 64
_BYTES_AT_ONCE = 2**24


def in_chunks(function: Callable[[np.ndarray], Any], rows: np.ndarray) -> Any:
    """Map one or more rows in chunks of one shape, which bound the memory and share a compilation.

    `function` may return any pytree whose leaves have the rows as their first axis.
    """
    index = np.resize(np.arange(len(rows)), (-(-len(rows) // _ROWS_AT_ONCE), _ROWS_AT_ONCE))
    parts = [jax.device_get(function(rows[chunk])) for chunk in index]
    return jax.tree.map(lambda *leaves: np.concatenate(leaves)[: len(rows)], *parts)


def row_blocks(rows: np.ndarray) -> Iterator[np.ndarray]:
    """Views of successive rows, of about 16 MB each."""
    count = max(1, _BYTES_AT_ONCE // max(1, rows[:1].nbytes))
    return (rows[first : first + count] for first in range(0, len(rows), count))
