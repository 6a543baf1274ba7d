"""A library of templates: building it, extending it, and showing it to another radar."""

import dataclasses
import math
from collections.abc import Sequence
from typing import NamedTuple

import jax
import numpy as np
from numpy.typing import ArrayLike

from hrrpjax import devices
from hrrpjax.matching.score import Errors, Scoring, estimate_errors
from hrrpjax.matching.signature import Extraction, Signature, completed, resample, signatures

METHODS = ("speckle", "ssm-anm")


class Library(NamedTuple):
    """Templates, and all that is needed to score a burst against them.

    Attributes:
        templates: their signatures, stacked.
        labels: `(templates,)`, indices into `class_names`.
        class_names: the types, in the order in which they were first given.
        aspect_deg: `(templates,)`, NaN where it is not known.
        extraction: how the templates were made, and so how queries are.
        scoring: which form of SSM-ANM's score is used.
        errors: SSM-ANM's, estimated from the templates.
        threshold: the least score of a known target, once `calibrate` has set it.
        range_spacing_m: the size of the templates' cells, if it was given.
        shards: with several devices, `templates` shared out over them, by `on_devices`.
        method: one of `METHODS`. With `None` it is `speckle`, unless `extraction` or `scoring`
            holds a setting that only SSM-ANM has.
    """

    templates: Signature
    labels: np.ndarray
    class_names: tuple[str, ...]
    aspect_deg: np.ndarray
    extraction: Extraction
    scoring: Scoring
    errors: Errors
    threshold: float | None = None
    range_spacing_m: float | None = None
    shards: Signature | None = None
    method: str | None = None

    @property
    def cells(self) -> int:
        """How many the templates' range window has."""
        return int(self.templates.envelope.shape[1])

    @property
    def matcher(self) -> str:
        """The one of `METHODS` that scores against this library."""
        if self.method is None:
            is_plain = dataclasses.replace(self.extraction, align=True) == Extraction()
            return "speckle" if is_plain and self.scoring == Scoring() else "ssm-anm"
        _check_method(self.method)
        return self.method


def _check_method(method: str | None) -> None:
    if method not in (None, *METHODS):
        raise ValueError(f"method cannot be {method!r}: choose from {', '.join(METHODS)}")


def build_library(
    bursts: ArrayLike,
    types: str | Sequence[str],
    aspect_deg: ArrayLike,
    extraction: Extraction = Extraction(),
    scoring: Scoring = Scoring(),
    *,
    method: str | None = None,
    range_spacing_m: float | None = None,
) -> Library:
    """Make a template of each burst. It holds what either method needs.

    Args:
        bursts: complex profiles `(templates, pulses, cells)`.
        types: the target of each burst, or one name for all.
        aspect_deg: the aspect of each, `(templates,)`.
        extraction: how templates, and later queries, are described.
        scoring: which form of SSM-ANM's score to use.
        method: `speckle` or `ssm-anm`, as in `Library`.
        range_spacing_m: the size of the cells, by which bursts of another radar can be matched.

    Returns:
        A library for `match`, with no threshold until `calibrate` sets one.
    """
    _check_method(method)
    range_spacing_m = _checked(range_spacing_m)
    names, aspects = _describe(bursts, types, aspect_deg)
    made = from_signatures(signatures(bursts, extraction), names, aspects, extraction, scoring)
    return made._replace(method=method, range_spacing_m=range_spacing_m)


def extend_library(
    library: Library,
    bursts: ArrayLike,
    types: str | Sequence[str],
    aspect_deg: ArrayLike,
    range_spacing_m: float | None = None,
) -> Library:
    """Add templates, of new types or of old ones. The result is as if all were built at once.

    So the errors are estimated anew, and the library has no threshold until it is calibrated again.
    Bursts of a finer `range_spacing_m` are brought to the library's, and coarser ones are refused.
    """
    names, aspects = _describe(bursts, types, aspect_deg)
    added = signatures(bursts, library.extraction)
    return add_signatures(library, added, names, aspects, range_spacing_m)


def add_signatures(
    library: Library,
    added: Signature,
    types: Sequence[str],
    aspect_deg: np.ndarray,
    range_spacing_m: float | None = None,
) -> Library:
    """`extend_library` with stacked signatures that the library's extraction made."""
    if (given := added.left.shape[2]) != (pulses := library.templates.left.shape[2]):
        raise ValueError(f"the library's bursts have {pulses} pulses, and these have {given}")
    stretch = cell_ratio(library, added.envelope.shape[1], range_spacing_m)
    if stretch < 1:
        raise ValueError(
            f"its cells are {range_spacing_m:.4g} m, and the library's "
            f"{library.range_spacing_m:.4g} m. Coarser templates cannot join finer ones: build "
            "from these, and add the others"
        )
    added = resample(completed(added), stretch, library.cells)
    return from_signatures(
        jax.tree.map(lambda *parts: np.concatenate(parts), completed(library.templates), added),
        [*(library.class_names[label] for label in library.labels), *types],
        np.concatenate([library.aspect_deg, aspect_deg]),
        library.extraction,
        library.scoring,
    )._replace(range_spacing_m=library.range_spacing_m, method=library.method)


def from_signatures(
    templates: Signature,
    types: Sequence[str],
    aspect_deg: np.ndarray,
    extraction: Extraction = Extraction(),
    scoring: Scoring = Scoring(),
) -> Library:
    """A library of stacked signatures that `extraction` made, each with a type and an aspect."""
    numbers = {name: number for number, name in enumerate(dict.fromkeys(types))}
    labels = np.array([numbers[name] for name in types])
    errors = estimate_errors(templates, labels, aspect_deg)
    library = Library(templates, labels, tuple(numbers), aspect_deg, extraction, scoring, errors)
    return on_devices(library)


def on_devices(library: Library) -> Library:
    """Put the templates on the device. With several, each gets its share of them for SSM-ANM."""
    templates = completed(library.templates)
    if jax.device_count() == 1:
        return library._replace(templates=jax.device_put(templates), shards=None)
    templates = jax.device_get(templates)
    return library._replace(templates=templates, shards=devices.split(templates))


def cell_ratio(library: Library, cells: int, range_spacing_m: float | None) -> float:
    """The size of the library's cells over that of some bursts'. If either is unknown, it is 1."""
    if library.range_spacing_m and _checked(range_spacing_m) and range_spacing_m:
        ratio = library.range_spacing_m / range_spacing_m
        if not 1 / 16 <= ratio <= 16:
            raise ValueError(
                f"its cells are {range_spacing_m:.4g} m, and the library's "
                f"{library.range_spacing_m:.4g} m: over 16 times apart. Check the units"
            )
        return 1.0 if math.isclose(ratio, 1, rel_tol=1e-3) else ratio
    if cells != library.cells:
        lacking = "these bursts" if library.range_spacing_m else "the library, and for these bursts"
        raise ValueError(
            f"the burst has {cells} range cells and the templates {library.cells}. To match "
            f"another radar, give `range_spacing_m` for {lacking}"
        )
    return 1.0


def coarsen_library(library: Library, range_spacing_m: float, cells: int) -> Library:
    """The library as a radar of a narrower band sees it. `match` does this in every call."""
    stretch = 1 / cell_ratio(library, cells, range_spacing_m)
    if stretch < 1 or library.range_spacing_m is None:
        raise ValueError(f"the library's cells must be known, and at most {range_spacing_m:.4g} m")
    templates = resample(completed(library.templates), stretch, cells)
    return on_devices(library._replace(templates=templates, range_spacing_m=range_spacing_m))


def _checked(range_spacing_m: float | None) -> float | None:
    if range_spacing_m is not None and not 0 < range_spacing_m < math.inf:
        raise ValueError(f"range_spacing_m must be positive, not {range_spacing_m}")
    return range_spacing_m and float(range_spacing_m)


def _describe(
    bursts: ArrayLike, types: str | Sequence[str], aspect_deg: ArrayLike
) -> tuple[list[str], np.ndarray]:
    count, aspects = len(np.asarray(bursts)), np.atleast_1d(np.asarray(aspect_deg, float))
    names = [types] * count if isinstance(types, str) else [str(name) for name in types]
    if np.ndim(bursts) != 3:
        raise ValueError(f"give bursts as (templates, pulses, cells), not {np.shape(bursts)}")
    if len(names) != count or aspects.shape != (count,) or not np.isfinite(aspects).all():
        raise ValueError(f"give a type and a finite aspect for each of the {count} bursts")
    return names, aspects
