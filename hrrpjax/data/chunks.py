"""Running a compiled function over any number of rows."""

from collections.abc import Callable
from typing import Any

import jax
import numpy as np

_ROWS_AT_ONCE = 64


def in_chunks(function: Callable[[np.ndarray], Any], rows: np.ndarray) -> Any:
    """Map one or more rows in chunks of one shape, which bound the memory and share a compilation.

    `function` may return any pytree whose leaves have the rows as their first axis.
    """
    index = np.resize(np.arange(len(rows)), (-(-len(rows) // _ROWS_AT_ONCE), _ROWS_AT_ONCE))
    parts = [jax.device_get(function(rows[chunk])) for chunk in index]
    return jax.tree.map(lambda *leaves: np.concatenate(leaves)[: len(rows)], *parts)
