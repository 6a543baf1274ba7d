"""A CPU's cores. XLA runs a loop over small problems on one, and OpenBLAS spins on them all."""

import contextlib
import functools
import importlib
import math
import os
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import threadpoolctl

from hrrpjax.data import batch_size, in_chunks, is_on_cpu

_MOST_THREADS = 8  # Beyond this they only wait for the interpreter.


def count_cores() -> int:
    """Those that this process may use, which under a scheduler are fewer than the machine's."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def on_cores(
    function: Callable[[Any], Any],
    items: Sequence[Any],
    progress: Callable[[int], object] | None = None,
) -> list[Any]:
    """`function` of each item as host arrays, on a thread for each core. It must not be traced.

    It must not factorise a batch of matrices: jaxlib then waits for XLA's threads on one of them,
    and as many such calls as there are cores wait for ever. So too for large FFTs, unless they are
    those of `signal.fourier`.

    >>> [int(x) for x in on_cores(jnp.square, [1, 2, 3])]
    [1, 4, 9]
    """
    if len(items) == 1 and progress is None:
        return [jax.device_get(function(items[0]))]
    is_wide = jax.config.read("jax_enable_x64")  # A thread does not inherit it.

    def run(item: Any) -> Any:
        with jax.enable_x64(is_wide):
            return jax.device_get(function(item))

    found, pool = [], ThreadPoolExecutor(min(count_cores(), _MOST_THREADS))
    try:
        for result in pool.map(run, items):
            found.append(result)
            if progress is not None:
                progress(1)
    finally:  # An interrupt should not wait for the items that have not begun.
        pool.shutdown(cancel_futures=True)
    return found


def in_batches(
    function: Callable[[np.ndarray], Any],
    rows: np.ndarray,
    on_cpu: int = 128,
    progress: Callable[[int], object] | None = None,
) -> Any:
    """`in_chunks` for `portable` functions. On a CPU they need no padding, and share the cores.

    >>> in_batches(np.square, np.arange(5), 2).tolist()
    [0, 1, 4, 9, 16]
    """
    if not is_on_cpu():
        return in_chunks(function, rows, batch_size(on_cpu), progress)
    batches = [rows[first : first + on_cpu] for first in range(0, len(rows), on_cpu)]
    sizes = map(len, batches)
    with blas_threads(1) if len(batches) > 1 else contextlib.nullcontext():  # one for each batch
        found = on_cores(function, batches, progress and (lambda _: progress(next(sizes))))
    return found[0] if len(found) == 1 else jax.tree.map(lambda *x: np.concatenate(x), *found)


def blas_threads(count: int) -> contextlib.AbstractContextManager[object]:
    """Within it, NumPy and SciPy multiply and factorise on `count` threads.

    The setting is the whole process's, so only the main thread changes it.
    """
    if threading.current_thread() is not threading.main_thread():
        return contextlib.nullcontext()
    return _blas("scipy.linalg" in sys.modules).limit(limits=min(count, _MOST_THREADS))


@functools.cache
def _blas(has_scipy: bool) -> threadpoolctl.ThreadpoolController:
    """The search takes milliseconds. SciPy brings a copy of its own."""
    return threadpoolctl.ThreadpoolController().select(user_api="blas")


def by_blocks(function: Callable[[Any], jax.Array], rows: Any, most: int) -> jax.Array:
    """`function`, a number for each of `rows`, on `most` at a time, which stay in the cache."""
    count = len(jax.tree.leaves(rows)[0])
    blocks = math.ceil(count / most)
    size = math.ceil(count / blocks)

    def fill(block: jax.Array, table: jax.Array) -> jax.Array:
        # The last block overlaps the one before, so that the rows are never padded or copied.
        first = jnp.minimum(block * size, count - size)
        some = jax.tree.map(lambda x: jax.lax.dynamic_slice_in_dim(x, first, size), rows)
        return jax.lax.dynamic_update_slice_in_dim(table, function(some), first, 0)

    table: jax.Array = jax.lax.fori_loop(0, blocks, fill, jnp.zeros(count))
    return table


@functools.cache
def one_lapack_thread() -> None:
    """From now on run the OpenBLAS under JAX and SciPy on one thread, unless the user chose.

    Its threads gain nothing on small matrices. They wait for each other by spinning, so on a busy
    machine each of a solver's thousands of calls can lose a time slice. NumPy's own copy is spared.
    """
    if "OPENBLAS_NUM_THREADS" not in os.environ:
        importlib.import_module("scipy.linalg")  # It loads the OpenBLAS that JAX calls.
        for library in threadpoolctl.ThreadpoolController().lib_controllers:
            if (
                library.internal_api == "openblas"
                and "numpy" not in Path(library.filepath).parent.name
            ):
                library.set_num_threads(1)
