"""How far to trust a generator: every score on held-out rows, and the controls beside it."""

from collections.abc import Sequence
from typing import NamedTuple

import jax
import numpy as np

from hrrpjax import metrics
from hrrpjax.data import ProfileSet
from hrrpjax.data.groups import draw_rows
from hrrpjax.generative.conditions import conditions_of
from hrrpjax.generative.controls import (
    mean_profiles,
    nearest_profiles,
    resampled_profiles,
    tune_widenings,
)
from hrrpjax.generative.generator import Generator, sample
from hrrpjax.generative.samplers import Sampler

CONTROLS = ("mean", "nearest-training", "resampled", "same-target")


class Reference(NamedTuple):
    """The real data of an evaluation. The conditions of `held_out`'s `rows` are the queries."""

    training: ProfileSet
    held_out: ProfileSet
    rows: np.ndarray
    neighbours: metrics.Neighbours

    @property
    def queries(self) -> ProfileSet:
        """The real profile at each condition."""
        return self.held_out.take(self.rows)


class Scores(NamedTuple):
    """Means over the queries and the draws. `hrrpjax.metrics` defines each.

    Attributes:
        psnr: of the best match within ±2°.
        mse_f: likewise.
        cos_f: likewise.
        distance: the Fréchet distance to the queries' real profiles.
        energy_score: against the real profile of each condition.
        diversity: between the draws of one condition.
        novelty: the distance to the nearest training row, relative to that of held-out rows.
        copies: the share that copy a training row.
        lrp_correlation: with TLOP, or `None` if sizes are unknown or either length is constant.
    """

    psnr: float
    mse_f: float
    cos_f: float
    distance: float
    energy_score: float
    diversity: float
    novelty: float
    copies: float
    lrp_correlation: float | None


class DistributionScores(NamedTuple):
    """Those of `Scores` that need no aspects and no labels."""

    distance: float
    energy_score: float
    diversity: float
    novelty: float
    copies: float


def reference(
    key: jax.Array, training: ProfileSet, held_out: ProfileSet, queries: int = 2000
) -> Reference:
    """Draw at most `queries` rows of `held_out`, which needs aspects, and a label for each target.

    Complex profiles count by their magnitude.

    Raises:
        ValueError: those are missing, or the profiles are no magnitudes and so have no span.
    """
    training, held_out = training.magnitudes(), held_out.magnitudes()
    if not -float(held_out.profiles.min()) < float(held_out.profiles.max()):
        raise ValueError("scores need finite profiles that rise from near 0: lift those in dB")
    rows = np.sort(np.asarray(jax.random.permutation(key, len(held_out)))[:queries])
    return Reference(
        training, held_out, rows, metrics.find_neighbours(held_out.take(rows), held_out)
    )


def evaluate(
    key: jax.Array, generator: Generator, real: Reference, sampler: Sampler = Sampler()
) -> Scores:
    """Score two draws of `generator` at each query's conditions."""
    return score(draw_like(key, generator, real.queries, sampler), real)


def draw_like(
    key: jax.Array,
    generator: Generator,
    queries: ProfileSet,
    sampler: Sampler = Sampler(),
    draws: int = 2,
) -> np.ndarray:
    """Profiles `(draws, queries, cells)` at the conditions of each row of `queries`."""
    given, count = conditions_of(queries, generator.encoding.used), len(queries)
    keys = jax.random.split(key, draws)
    return np.stack([sample(k, generator, count, sampler, **given).profiles for k in keys])


def audit(
    key: jax.Array, generator: Generator, training: ProfileSet, held_out: ProfileSet
) -> dict[str, DistributionScores]:
    """Score a generator, and then each control that sees no held-out row, on any kind of rows.

    The generator's copies are counted at the conditions of training rows, where they are likeliest.
    """
    keys, used = jax.random.split(key, 4), generator.encoding.used
    queries = some_rows(keys[0], held_out)
    draws = {generator.model: draw_like(keys[1], generator, queries)}
    draws |= control_draws(keys[2], training, queries, used)
    found = {name: score_distribution(x, training, queries) for name, x in draws.items()}
    at_home = draw_like(keys[3], generator, some_rows(keys[0], training), draws=1)[0]
    copies = float(metrics.novelty(at_home, training.profiles, queries.profiles).copies)
    return found | {generator.model: found[generator.model]._replace(copies=copies)}


def some_rows(key: jax.Array, data: ProfileSet, count: int = 1000) -> ProfileSet:
    """`count` rows at random. None recurs until all have been taken."""
    return data.take(draw_rows(key, len(data), count))


def evaluate_controls(key: jax.Array, real: Reference, used: Sequence[str]) -> dict[str, Scores]:
    """The scores of `CONTROLS` under the conditions `used`.

    `same-target` is the two other held-out rows of the query's target that are nearest in aspect.
    Neither may be its own best match. It is what a perfect generator of that very target would get.
    """
    blind = {
        name: score(x, real)
        for name, x in control_draws(key, real.training, real.queries, used).items()
    }
    own = metrics.find_neighbours(real.queries, real.held_out, window_deg=180)
    if own.near.sum(1).min() < 3:
        raise ValueError("the controls need at least three held-out rows of each target")
    others = np.stack([x[x != row][:2] for x, row in zip(own.rows, real.rows, strict=True)], 1)
    return blind | {"same-target": score(real.held_out.profiles[others], real, others)}


def control_draws(
    key: jax.Array, training: ProfileSet, queries: ProfileSet, used: Sequence[str]
) -> dict[str, np.ndarray]:
    """Two independent answers `(2, queries, cells)` of each control that sees no held-out row."""
    tuning_key, draw_key, *keys = jax.random.split(key, 4)
    for_mean, for_draws = tune_widenings(tuning_key, training, used)
    return {
        "mean": np.stack([mean_profiles(training, queries, used, for_mean)] * 2),
        "nearest-training": np.stack(
            [nearest_profiles(k, training, queries, used)[0] for k in keys]
        ),
        "resampled": resampled_profiles(draw_key, training, queries, used, for_draws),
    }


def score(draws: np.ndarray, real: Reference, sources: np.ndarray | None = None) -> Scores:
    """Score profiles `(draws, queries, cells)` from anywhere, with two draws or more.

    If they are held-out rows themselves, `sources` `(draws, queries)` says which.
    """
    queries, profiles, (rows, near) = real.queries, real.held_out.profiles, real.neighbours
    peak = max(real.training.profiles.max(), profiles.max())
    allowed = [near] * len(draws) if sources is None else near & (rows != sources[..., None])
    matches = [
        metrics.best_match(draw, profiles, metrics.Neighbours(rows, mask), peak)
        for draw, mask in zip(draws, allowed, strict=True)
    ]
    fidelity, rest = (
        np.mean(matches, (0, 2)).tolist(),
        score_distribution(draws, real.training, queries),
    )
    return Scores._make((*fidelity, *rest, lrp_correlation(draws, queries)))


def score_distribution(
    draws: np.ndarray, training: ProfileSet, queries: ProfileSet
) -> DistributionScores:
    """Score independent profiles `(draws, queries, cells)` against the real `queries`."""
    return DistributionScores(
        float(np.mean([metrics.frechet_distance(draw, queries.profiles) for draw in draws])),
        float(np.mean(np.asarray(metrics.energy_score(draws, queries.profiles)))),
        float(np.mean(np.asarray(metrics.diversity(draws)))),
        *map(float, metrics.novelty(draws[0], training.profiles, queries.profiles)),
    )


def lrp_correlation(profiles: np.ndarray, queries: ProfileSet) -> float | None:
    """Pearson's, between the LRP of `(..., queries, cells)` and the queries' TLOP, if defined."""
    if queries.length_m is None or queries.width_m is None or queries.aspect_deg is None:
        return None
    projected_m = metrics.tlop(queries.length_m, queries.width_m, queries.aspect_deg)
    lengths = np.reshape(np.broadcast_arrays(metrics.lrp(profiles), projected_m), (2, -1))
    return float(np.corrcoef(lengths)[0, 1]) if np.ptp(lengths, 1).all() else None
