"""Sharing work out over devices and processes, and keeping compiled programs between runs."""

from hrrpjax.devices.arrays import portable
from hrrpjax.devices.cache import cache_compilations
from hrrpjax.devices.cores import (
    blas_threads,
    by_blocks,
    count_cores,
    in_batches,
    on_cores,
    one_lapack_thread,
)
from hrrpjax.devices.processes import agree, holding, on_first
from hrrpjax.devices.sharding import ROWS, by_rows, map_rows, mesh, on_shards, replicate, split

__all__ = [
    "ROWS",
    "agree",
    "blas_threads",
    "by_blocks",
    "by_rows",
    "cache_compilations",
    "count_cores",
    "holding",
    "in_batches",
    "map_rows",
    "mesh",
    "on_cores",
    "on_first",
    "on_shards",
    "one_lapack_thread",
    "portable",
    "replicate",
    "split",
]
