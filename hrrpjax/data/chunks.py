"""Going through any number of rows in bounded memory. They may be mapped from a file."""

from collections.abc import Callable, Iterator
from typing import Any

import jax
import numpy as np

_BYTES_AT_ONCE = 2**24
_ACCELERATOR_FACTOR = 16


def is_on_cpu() -> bool:
    """Whether JAX has no accelerator to compute on."""
    return jax.default_backend() == "cpu"


def batch_size(on_cpu: int = 64) -> int:
    """How many to take at once on this device, where `on_cpu` of them suit a CPU."""
    return on_cpu if is_on_cpu() else _ACCELERATOR_FACTOR * on_cpu


def map_batched(function: Callable[[Any], Any], rows: Any, on_accelerator: int = 256) -> Any:
    """`jax.lax.map`: row by row on a CPU, where that stays in the cache, and else many at once."""
    return jax.lax.map(function, rows, batch_size=None if is_on_cpu() else on_accelerator)


def in_chunks(
    function: Callable[[np.ndarray], Any],
    rows: np.ndarray,
    size: int | None = None,
    progress: Callable[[int], object] | None = None,
) -> Any:
    """Map one or more rows in chunks of one `size`, which bound the memory and share a compilation.

    `function` may return any pytree whose leaves have the rows as their first axis. The first rows
    recur to fill the last chunk. Under a transformation such as `jit`, all rows are one chunk.
    The size is by default `batch_size()`.
    `progress` is called with the number of rows done since its last call.
    """
    if _is_traced(rows):
        return function(rows)
    rows, size, parts = np.asarray(rows), size or batch_size(), list[Any]()
    for chunk in np.resize(np.arange(len(rows)), (-(-len(rows) // size), size)):
        if _is_traced(part := function(rows[chunk])):
            return function(rows)
        if progress is not None:
            progress(min(size, len(rows) - size * len(parts)))
        # The device works on this chunk while the host waits for the one before.
        parts[-1:] = *jax.device_get(parts[-1:]), part
    return jax.tree.map(lambda *x: np.concatenate(x)[: len(rows)], *jax.device_get(parts))


def _is_traced(tree: Any) -> bool:
    return any(isinstance(leaf, jax.core.Tracer) for leaf in jax.tree.leaves(tree))


def row_blocks(rows: np.ndarray) -> Iterator[np.ndarray]:
    """Views of successive rows, of about 16 MB each."""
    count = max(1, _BYTES_AT_ONCE // max(1, rows[:1].nbytes))
    return (rows[first : first + count] for first in range(0, len(rows), count))
