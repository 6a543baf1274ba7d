"""MSTAR's profiles, from a prepared file or from a folder of chips."""

import functools

from experiments import outside
from experiments.errors import UsageError
from hrrpjax import ProfileSet, load
from hrrpjax.cli.terminal import progress_bar
from hrrpjax.fewshot import as_domain


def is_prepared(view: str, depression_deg: int) -> bool:
    """Whether there is a file of that view, which then is read in place of the chips."""
    return outside.look_for(f"mstar/{view}_{depression_deg}deg.npz") is not None


def read_view(view: str, depression_deg: int, needs_aspects: bool = False) -> ProfileSet:
    """The labelled profiles of one view at 17° or 15°."""
    prepared, chips = f"mstar/{view}_{depression_deg}deg.npz", f"mstar/chips/{depression_deg}deg"
    table = f"mstar/azimuths_{depression_deg}deg.csv"
    path = outside.look_for(prepared) or outside.look_for(chips)
    if path is None:
        raise outside.missing(f"{prepared} or {chips}")
    try:
        data = load(
            path,
            view=view,
            aspect_table=outside.look_for(table) if path.is_dir() else None,
            progress=functools.partial(progress_bar, unit="chip"),
        )
    except ValueError as error:
        raise UsageError(f"{error}. docs/data.md describes the files") from error
    try:
        as_domain(data)
    except ValueError as error:
        raise UsageError(f"{path}: {error}. docs/data.md describes the files") from error
    if needs_aspects and data.aspect_deg is None:
        remedy = f"raw chips, or a table {table}" if path.is_dir() else "an array aspect_deg"
        raise UsageError(
            f"{path} gives no azimuths, which this experiment needs: supply {remedy} "
            "(see docs/data.md). crofnet/mstar_full runs without them"
        )
    return data
