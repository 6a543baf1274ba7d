"""A generator run backward: the length and aspect at which it would draw the profiles seen."""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from scipy.special import logsumexp, softmax

from hrrpjax.data import ProfileSet, check_magnitudes, in_chunks
from hrrpjax.data.groups import host_generator
from hrrpjax.generative.conditions import (
    Conditions,
    Encoding,
    check_conditions,
    conditions_of,
    encode,
)
from hrrpjax.generative.diffusion import TIMESTEPS
from hrrpjax.generative.generator import Generator, generate, rows_at_once
from hrrpjax.generative.samplers import Sampler
from hrrpjax.signal import aspect_distance_deg

KNOWABLE = ("aspect_deg", "length_m")

_LENGTHS, _ASPECTS = 96, 120
_RESIDUALS = 4096
_RIDGE = 1e-3  # on the networks' scale


class Geometry(NamedTuple):
    """The posterior medians for each look, `(rows,)`.

    Attributes:
        length_m: the target's, which all looks of a track share.
        keel_angle_deg: between the line of sight and the keel, from 0 to 90. Profiles hardly tell
            bow from stern, or port from starboard.
    """

    length_m: np.ndarray
    keel_angle_deg: np.ndarray


def keel_angle_deg(aspect_deg: np.ndarray) -> np.ndarray:
    """An aspect, folded onto 0 to 90.

    >>> keel_angle_deg(np.array([10, 170, 190, 270])).tolist()
    [10, 10, 10, 90]
    """
    return np.abs((aspect_deg + 90) % 180 - 90)


def geometry_grid(encoding: Encoding) -> Conditions:
    """The candidates `(lengths, aspects)`: the sizes of training in even ratios, every 3°."""
    aspect_deg = np.arange(_ASPECTS) * 360 / _ASPECTS
    sizes = (np.geomspace(*x, _LENGTHS)[:, None] for x in (encoding.length_m, encoding.width_m))
    return Conditions(*np.broadcast_arrays(aspect_deg, *sizes, 0))


def estimate(
    key: jax.Array, generator: Generator, looks: ProfileSet, known: str | None = None
) -> Geometry:
    """Estimate the length and the aspect of ships from their profiles.

    At each point of `geometry_grid` the DDPM gives the mean profile, and its draws give one
    covariance about those means. That Gaussian is the likelihood for `infer_geometry`.

    Args:
        key: the source of the draws.
        generator: a `ddpm` whose conditions are aspect and length, with width or without.
        looks: profiles in the generator's cells and on its scale. Unless it `is_centred`, they
            must be aligned as its training rows were. Rows of one `track` are of one ship.
        known: `aspect_deg` or `length_m`, to take that column of `looks` as true.

    Raises:
        ValueError: the generator is of another kind, or the profiles do not fit it.
    """
    used, cells = set(generator.encoding.used), generator.scale.centre.size
    if generator.model != "ddpm" or used - {"width_m"} != set(KNOWABLE):
        raise ValueError("estimating needs a ddpm of aspect and size, without classes")
    check_magnitudes(looks := generator.conform(looks))
    grid = Conditions(*map(np.ravel, geometry_grid(generator.encoding)))

    def draw(rows: np.ndarray) -> jax.Array:
        own = jax.random.fold_in(key, rows[0])
        return generator.scale.shrink(generate(own, generator, grid.take(rows), Sampler(steps=12)))

    points, size = np.arange(len(grid.labels)), rows_at_once(generator)
    means = in_chunks(lambda rows: _means(generator, grid.take(rows)), points, size)
    some = host_generator(key).permutation(points)[:_RESIDUALS]
    covariance = np.cov((in_chunks(draw, some, size) - means[some]).T) + _RIDGE * np.eye(cells)
    weights = np.linalg.solve(covariance, means.T)
    offsets = (means.T * weights).sum(0) / 2
    shrunk = np.asarray(generator.scale.shrink(looks.profiles))
    return infer_geometry(
        lambda rows: shrunk[rows] @ weights - offsets, generator.encoding, looks, known
    )


def infer_geometry(
    log_likelihood: Callable[[np.ndarray], np.ndarray],
    encoding: Encoding,
    looks: ProfileSet,
    known: str | None = None,
) -> Geometry:
    """Bayes' rule on `geometry_grid`, with one length for a track and an aspect for each look.

    Args:
        log_likelihood: of some rows of `looks`, by their numbers, at every point of the grid.
        encoding: gives the grid, all of whose points are alike beforehand.
        looks: gives the tracks, and what is known.
        known: `aspect_deg` or `length_m`, to take that column as true.
    """
    if known is not None:
        if known not in KNOWABLE:
            raise ValueError(f"`known` is aspect_deg or length_m, not {known!r}")
        check_conditions(encoding._replace(used=(known,)), **conditions_of(looks, (known,)))
    grid, rows = geometry_grid(encoding), np.arange(len(looks))
    lengths_m, aspects_deg = np.asarray(grid.length_m[:, 0]), np.asarray(grid.aspect_deg[0])
    tracks = rows if looks.track is None else np.unique(looks.track, return_inverse=True)[1]

    def table(some: np.ndarray) -> np.ndarray:
        found = log_likelihood(some).reshape(len(some), _LENGTHS, _ASPECTS)
        if known == "aspect_deg":
            gaps = aspect_distance_deg(np.asarray(looks.aspect_deg)[some, None], aspects_deg)
            return np.where(_least(np.asarray(gaps))[:, None], found, -np.inf)
        return found

    evidence = np.zeros((tracks.max() + 1, _LENGTHS))
    np.add.at(evidence, tracks, in_chunks(lambda some: logsumexp(table(some), 2), rows))
    of_length = softmax(evidence, 1)[tracks]
    if known == "length_m":
        of_length = _least(np.abs(np.log(np.asarray(looks.length_m)[:, None] / lengths_m)))
    of_aspect = in_chunks(
        lambda some: np.einsum("rl,rla->ra", of_length[some], softmax(table(some), 2)), rows
    )
    found = Geometry(_median(lengths_m, of_length), _median(keel_angle_deg(aspects_deg), of_aspect))
    if known == "aspect_deg":
        return found._replace(keel_angle_deg=keel_angle_deg(np.asarray(looks.aspect_deg)))
    return found._replace(length_m=np.asarray(looks.length_m)) if known else found


@jax.jit
def _means(generator: Generator, conditions: Conditions) -> jax.Array:
    """At the last timestep nothing of a profile is left, so the best estimate is the mean."""
    features = encode(generator.encoding, conditions)
    blank = jnp.zeros((len(features), generator.scale.centre.size))
    return generator.denoise(blank, jnp.array(TIMESTEPS), features)


def _least(gaps: np.ndarray) -> np.ndarray:
    return gaps.argmin(1)[:, None] == np.arange(gaps.shape[1])


def _median(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    order = values.argsort()
    return values[order][(weights[:, order].cumsum(1) >= 0.5).argmax(1)]
