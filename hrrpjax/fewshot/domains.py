"""Bringing simulated profiles to the measured ones: moment matching (Eq. 1 and 2) and pairing."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from hrrpjax.data import ProfileSet
from hrrpjax.signal import aspect_distance_deg, unit_length

REFERENCE_ROWS = 4096  # the most that statistics, partners and prototypes are taken from

_EPSILON = 1e-8
_ROWS_AT_ONCE = 256


class Domain(NamedTuple):
    """A labelled set as arrays: unit-length magnitudes `(rows, cells)`, the others `(rows,)`."""

    profiles: jax.Array
    labels: jax.Array
    aspect_deg: jax.Array | None = None


class Matching(NamedTuple):
    """The constants of moment matching.

    Attributes:
        expansion: Eq. 1's lambda, which scales the matched spread.
        prior_shots: how many shots the prior statistics count for. Zero is Eq. 1 as printed.
        aspect_width_deg: the deviation of the Gaussian that weighs rows by nearness in aspect.
    """

    expansion: float = 1.0
    prior_shots: float = 1.0
    aspect_width_deg: float = 5.0


class _Moments(NamedTuple):
    """Weighted moments by cell, and how many rows each rests on: one fewer for the variance."""

    mean: jax.Array
    variance: jax.Array
    rows: jax.Array
    freedom: jax.Array


def check_profiles(profiles: np.ndarray) -> None:
    """Refuse rows `(rows, cells)` that are neither magnitudes nor complex samples."""
    # By extremes and sums, which keep a NaN or an infinity, and make no copy of the rows.
    is_real = np.isrealobj(profiles)
    least, most = (profiles.min(1), profiles.max(1)) if is_real else (profiles.sum(1),) * 2
    if (bad := ~(np.isfinite(least) & np.isfinite(most))).any():
        raise ValueError(f"row {bad.argmax()} of profiles is not finite")
    if is_real and (bad := least < 0).any():
        raise ValueError(
            f"row {bad.argmax()} of profiles is negative: give magnitudes, not decibels"
        )


def as_domain(data: ProfileSet) -> Domain:
    """Take the magnitudes of labelled profiles and scale each to unit length."""
    labels, _ = data.labelled()
    if not len(data):
        raise ValueError("there are no profiles")
    check_profiles(data.profiles)
    if data.aspect_deg is not None and not np.isfinite(data.aspect_deg).all():
        raise ValueError("some aspects are not finite: give all of them, or none")
    aspect_deg = None if data.aspect_deg is None else jnp.asarray(data.aspect_deg, float)
    return Domain(unit_length(np.abs(data.profiles)), jnp.asarray(labels), aspect_deg)


@jax.jit
def match_moments(simulated: Domain, shots: Domain, matching: Matching = Matching()) -> Domain:
    """Give each simulated profile the mean and deviation, cell by cell, of the measured shots.

    `(x - mean_s) / std_s * expansion * std_r + mean_r`, cut at zero and scaled to unit length.
    The statistics are those of the row's class. Where both domains know their aspects, rows
    count by their nearness to its aspect.

    A few shots give poor statistics, and one gives no deviation, so both are shrunk to a prior:
    the simulated statistics of the class, corrected by the gap between the domains over all
    classes. Pass training shots only. Of a domain of over 4096 rows, that many give the statistics.
    """
    source = simulated._replace(aspect_deg=None) if shots.aspect_deg is None else simulated
    known, shots = (reference_rows(evenly_mixed(domain)) for domain in (source, shots))

    def shrink(seen: jax.Array, weight: jax.Array, prior: jax.Array) -> jax.Array:
        trust = weight / jnp.maximum(weight + matching.prior_shots, _EPSILON)
        return prior + trust * (seen - prior)

    def match(row: Domain) -> jax.Array:
        own, all_own = _moments_near(row, known, matching.aspect_width_deg)
        seen, all_seen = _moments_near(row, shots, matching.aspect_width_deg)
        offset = shrink(all_seen.mean, all_seen.rows, all_own.mean) - all_own.mean
        spread = shrink(all_seen.variance, all_seen.freedom, all_own.variance)
        share = own.variance / (all_own.variance + _EPSILON**2)
        mean = shrink(seen.mean, seen.rows, own.mean + offset)
        deviation = jnp.sqrt(jax.nn.relu(shrink(seen.variance, seen.freedom, share * spread)))
        standard = (row.profiles - own.mean) / (jnp.sqrt(own.variance) + _EPSILON)
        return unit_length(jax.nn.relu(standard * matching.expansion * deviation + mean))

    return simulated._replace(profiles=jax.lax.map(match, source, batch_size=_ROWS_AT_ONCE))


@jax.jit
def evenly_mixed(domain: Domain) -> Domain:
    """Reorder a large domain, so that its `reference_rows` are a like sample of every class."""
    count = len(domain.labels)
    if count <= REFERENCE_ROWS:
        return domain
    shuffled = np.random.default_rng(0).permutation(count)
    by_class = jnp.asarray(shuffled)[jnp.argsort(domain.labels[shuffled])]
    labels = domain.labels[by_class]
    place_in_class = jnp.arange(count) - jnp.searchsorted(labels, labels)
    return jax.tree.map(lambda x: x[by_class[jnp.argsort(place_in_class)]], domain)


def reference_rows(domain: Domain, count: int | None = REFERENCE_ROWS) -> Domain:
    """The first rows. Working from these keeps a training's time linear in its rows."""
    return jax.tree.map(lambda x: x[:count], domain)


def _moments_near(row: Domain, domain: Domain, width_deg: float) -> tuple[_Moments, _Moments]:
    """The moments of `domain` near `row` in aspect: of its class, and of all classes."""
    weights = jnp.exp(-0.5 * jnp.square(_aspect_gaps(row, domain) / width_deg))

    def moments(weights: jax.Array) -> _Moments:
        total = weights.sum()
        shares = weights / jnp.where(total > 0, total, 1)
        mean = jnp.matmul(shares, domain.profiles, precision="highest")
        power = jnp.matmul(shares, jnp.square(domain.profiles), precision="highest")
        # The floor is the rounding error of the difference, which must not become a divisor.
        scatter = jnp.maximum(power - jnp.square(mean), 1e-6 * power)
        bessel = jax.nn.relu(1 - jnp.square(shares).sum())
        return _Moments(mean, scatter / jnp.maximum(bessel, 1e-3), total, total * bessel)

    return moments(weights * (domain.labels == row.labels)), moments(weights)


def draw_partners(key: jax.Array, measured: Domain, simulated: Domain) -> jax.Array:
    """For each measured row, the index `(rows,)` of a simulated row of its class.

    It is the nearest in aspect where both domains know theirs. Ties fall at random.
    """

    def partner(key: jax.Array, row: Domain) -> jax.Array:
        gaps = jnp.where(simulated.labels == row.labels, _aspect_gaps(row, simulated), jnp.inf)
        ties = jnp.cumsum(gaps <= gaps.min() + 1e-3)
        return jnp.argmax(ties > jax.random.randint(key, (), 0, ties[-1]))

    return jax.vmap(partner)(jax.random.split(key, len(measured.labels)), measured)


def _aspect_gaps(row: Domain, domain: Domain) -> jax.Array:
    if row.aspect_deg is None or domain.aspect_deg is None:
        return jnp.zeros(len(domain.labels))
    return aspect_distance_deg(row.aspect_deg, domain.aspect_deg)
