"""Sharing work out over devices and processes, and keeping compiled programs between runs."""

from hrrpjax.devices.cache import cache_compilations
from hrrpjax.devices.cores import by_blocks, on_cores, one_lapack_thread
from hrrpjax.devices.processes import agree, holding, on_first
from hrrpjax.devices.sharding import ROWS, by_rows, map_rows, mesh, on_shards, replicate, split

__all__ = [
    "ROWS",
    "agree",
    "by_blocks",
    "by_rows",
    "cache_compilations",
    "holding",
    "map_rows",
    "mesh",
    "on_cores",
    "on_first",
    "on_shards",
    "one_lapack_thread",
    "replicate",
    "split",
]
