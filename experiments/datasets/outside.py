"""The folder of outside data, and MSTAR's profiles in it, as a prepared file or as chips."""

import functools
import os
from pathlib import Path

from experiments.configuration import UsageError
from hrrpjax import ProfileSet, load
from hrrpjax.cli.terminal import progress_bar
from hrrpjax.fewshot import as_domain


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
        f"{problem}. Set HRRPJAX_DATA to the folder that holds {what} (see docs/experiments.md), "
        "or run --config=crofnet/demo, which needs no data"
    )


def is_prepared(view: str, depression_deg: int) -> bool:
    """Whether there is a file of that view, which then is read in place of the chips."""
    return look_for(f"mstar/{view}_{depression_deg}deg.npz") is not None


def read_view(view: str, depression_deg: int, needs_aspects: bool = False) -> ProfileSet:
    """The labelled profiles of one view at 17° or 15°."""
    prepared, chips = f"mstar/{view}_{depression_deg}deg.npz", f"mstar/chips/{depression_deg}deg"
    table = f"mstar/azimuths_{depression_deg}deg.csv"
    path = look_for(prepared) or look_for(chips)
    if path is None:
        raise missing(f"{prepared} or {chips}")
    try:
        data = load(
            path,
            view=view,
            aspect_table=look_for(table)
            if path.is_dir() or (needs_aspects and depression_deg == 15)
            else None,
            progress=functools.partial(progress_bar, unit="chip"),
        )
    except ValueError as error:
        raise UsageError(f"{error}. docs/experiments.md describes the files") from error
    try:
        as_domain(data)
    except ValueError as error:
        raise UsageError(f"{path}: {error}. docs/experiments.md describes the files") from error
    if needs_aspects and data.aspect_deg is None:
        remedy = f"{'raw chips' if path.is_dir() else 'an array aspect_deg'}, or a table {table}"
        raise UsageError(
            f"{path} gives no azimuths, which this experiment needs: supply {remedy} "
            "(see docs/experiments.md). crofnet/mstar_full runs without them"
        )
    return data


def _root() -> Path | None:
    return Path(root).expanduser() if (root := os.environ.get("HRRPJAX_DATA")) else None
