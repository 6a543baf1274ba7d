"""The folder of outside data."""

import os
from pathlib import Path

from experiments.errors import UsageError


def find(pattern: str) -> list[Path]:
    """The files under `HRRPJAX_DATA` that match the glob `pattern`, sorted. There must be one."""
    if (root := _root()) and (paths := sorted(filter(Path.is_file, root.glob(pattern)))):
        return paths
    raise missing(pattern)


def look_for(name: str) -> Path | None:
    """The file or folder of that name under `HRRPJAX_DATA`, if there is one."""
    return root / name if (root := _root()) and (root / name).exists() else None


def missing(what: str) -> UsageError:
    """The error for data that is not there."""
    problem = f"{root} has no {what}" if (root := _root()) else "HRRPJAX_DATA is not set"
    return UsageError(
        f"{problem}. Set HRRPJAX_DATA to the folder that holds {what} (see docs/data.md), "
        "or run --config=crofnet/demo, which needs no data"
    )


def _root() -> Path | None:
    return Path(root).expanduser() if (root := os.environ.get("HRRPJAX_DATA")) else None
