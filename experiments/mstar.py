"""MSTAR's prepared profiles, read and checked."""

from experiments import outside
from experiments.errors import UsageError
from hrrpjax import ProfileSet, load
from hrrpjax.fewshot import as_domain


def read_view(view: str, depression_deg: int, needs_aspects: bool = False) -> ProfileSet:
    """The labelled profiles of one view at 17° or 15°."""
    (path,) = outside.find(f"mstar/{view}_{depression_deg}deg.npz")
    try:
        data = load(path)
    except ValueError as error:
        raise UsageError(f"{error}. docs/data.md describes the file") from error
    try:
        as_domain(data)
    except ValueError as error:
        raise UsageError(f"{path}: {error}. docs/data.md describes the file") from error
    if needs_aspects and data.aspect_deg is None:
        raise UsageError(f"{path} needs an array aspect_deg for this experiment")
    return data
