"""One mesh over the devices of all processes, whose one axis shares out rows.

A row is a profile of a batch, a template of a library, or a problem of a solver.
"""

import functools
from collections.abc import Callable, Hashable
from typing import Any

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

ROWS = "rows"

PyTree = Any

_OWN, _WHOLE = PartitionSpec(ROWS), PartitionSpec()


def mesh() -> Mesh:
    """All visible devices, along the axis `ROWS`."""
    return Mesh(np.array(jax.devices()), (ROWS,))


def replicate(tree: PyTree) -> PyTree:
    """Give every device a copy of `tree`, which every process must hold alike."""
    everywhere = NamedSharding(mesh(), _WHOLE)
    if jax.process_count() == 1:
        return jax.device_put(tree, everywhere)

    def place(x: Any) -> jax.Array:
        if _is_key(x):
            return jax.random.wrap_key_data(place(jax.random.key_data(x)), dtype=x.dtype)
        return jax.make_array_from_callback(np.shape(x), everywhere, np.asarray(x).__getitem__)

    return jax.tree.map(place, tree)


def split(tree: PyTree) -> PyTree:
    """Give each device its share of every leaf's rows. The first rows recur to fill the last."""
    by_row = NamedSharding(mesh(), _OWN)

    def place(x: Any) -> jax.Array:
        if _is_key(x):
            return jax.random.wrap_key_data(place(jax.random.key_data(x)), dtype=x.dtype)
        x = np.asarray(x)
        rows = np.arange(len(x) + -len(x) % jax.device_count()) % len(x)

        def share(index: Any) -> np.ndarray:
            return x[rows[index[0]]]

        return jax.make_array_from_callback((len(rows), *x.shape[1:]), by_row, share)

    return jax.tree.map(place, tree)


def by_rows(function: Callable[[PyTree, PyTree], PyTree], shared: PyTree, rows: PyTree) -> PyTree:
    """`function(shared, rows)` inside a training step, each device on its own rows.

    Every leaf of `rows` and of the result has the rows first. Outside a mesh, or where the devices
    do not divide the rows, it is a plain call.
    """
    count = jax.sharding.get_abstract_mesh().shape.get(ROWS, 1)
    if count == 1 or len(jax.tree.leaves(rows)[0]) % count:
        return function(shared, rows)
    sharded = jax.shard_map(function, in_specs=(_WHOLE, _OWN), out_specs=_OWN, check_vma=False)
    return sharded(shared, rows)


def on_shards(
    function: Callable[..., PyTree], shards: PyTree, *shared: PyTree, **static: Hashable
) -> PyTree:
    """`function(shard, *shared, **static)` on each device's share of what `split` gave.

    The results are joined along their first axis, on the host. It compiles once for each
    `function`, shape and `static`, so keep the function rather than remake it.
    """
    return _gather(_compile(function, mesh(), tuple(static.items()))(shards, replicate(shared)))


def map_rows(function: Callable[..., PyTree], *rows: PyTree, **static: Hashable) -> PyTree:
    """`vmap(function)(*rows)` as host arrays, with the rows shared out as by `on_shards`.

    >>> map_rows(jax.numpy.dot, np.eye(2), np.full((2, 2), 3.0)).tolist()
    [3.0, 3.0]
    """
    count = len(jax.tree.leaves(rows)[0])
    found = on_shards(_each_row, split(rows), mapped=function, options=tuple(static.items()))
    return jax.tree.map(lambda x: x[:count], found)


def _each_row(rows: PyTree, mapped: Callable[..., PyTree], options: Any) -> PyTree:
    return jax.vmap(functools.partial(mapped, **dict(options)))(*rows)


@functools.lru_cache(64)
def _compile(function: Callable[..., PyTree], over: Mesh, static: Any) -> Callable[..., PyTree]:
    def on_device(shard: PyTree, shared: PyTree) -> PyTree:
        return function(shard, *shared, **dict(static))

    specs = _OWN, _WHOLE
    return jax.jit(
        jax.shard_map(on_device, mesh=over, in_specs=specs, out_specs=_OWN, check_vma=False)
    )


def _gather(tree: PyTree) -> PyTree:
    return jax.device_get(tree if jax.process_count() == 1 else _gatherer(mesh())(tree))


@functools.cache
def _gatherer(over: Mesh) -> Callable[[PyTree], PyTree]:
    return jax.jit(lambda tree: tree, out_shardings=NamedSharding(over, _WHOLE))


def _is_key(x: Any) -> bool:
    return isinstance(x, jax.Array) and jax.dtypes.issubdtype(x.dtype, jax.dtypes.prng_key)
