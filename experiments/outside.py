"""The folder of outside data."""

import os
from pathlib import Path

from experiments.errors import UsageError


def find(pattern: str) -> list[Path]:
    """The files under `HRRPJAX_DATA` that match the glob `pattern`, sorted. There must be one."""
    root = os.environ.get("HRRPJAX_DATA")
    if root and (paths := sorted(filter(Path.is_file, Path(root).expanduser().glob(pattern)))):
        return paths
    problem = f"{root} has no {pattern}" if root else "HRRPJAX_DATA is not set"
    raise UsageError(
        f"{problem}. Set HRRPJAX_DATA to the folder that holds {pattern} (see docs/data.md), "
        "or run --config=crofnet/demo, which needs no data"
    )
