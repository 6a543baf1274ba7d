"""The default score: the likelihood of a burst's mean power, as speckle about a template's.

The query's log power is compared with the template's, four cells at a time, along a hidden Markov
chain. Its state says how each piece fits, and how far the piece has slid in range. So a part that
is hidden, or a false echo, costs little, and a template of a nearby aspect can stretch to fit.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from scipy.fft import dct

from hrrpjax import devices
from hrrpjax.matching.power import noise_level, smooth
from hrrpjax.signal import unit_length

SHORTLIST = 5  # templates of each type, by each part of their `sketch`

_BLOCK = 1024  # templates
_PIECE = 8  # points, of half a cell each
_SLIDES = np.arange(-2, 3)  # points
_MOST_LAG = 192  # points
_KINDS = np.array([0, 1, 2, 3, 3, 3])  # of a piece's features: level, step, slope, details

Row = tuple[float, ...]


class SpeckleModel(NamedTuple):
    """The constants of the likelihood. A piece is exact, loose, empty or foreign, in that order.

    Attributes:
        follows: for each such state, the share of the template's log power that the query has.
        deviations: for each state, of the query's level, step, slope and details about that.
        noise_deviations: the same in any state, where the query holds only noise.
        transitions: the chances of the next piece's state, a row for each state.
        slide: the relative chance that the next piece has slid by one more point.
        gains: the template is tried at each, since hiding a part makes the rest seem brighter.
        gain_costs: the negative log-likelihood that each adds.
        floor: added to all powers, whose mean is 1 without the noise.
        blur_cells: the query, so smoothed, stands for a template that has only its size right.
        correlation_weight: of the extra cost for amplitudes that do not correlate closely.
        correlation_scale: how far under 1 a correlation may be before it pays most of that cost.
    """

    follows: Row = (0.95, 0.95, 0.12, 0.38)
    deviations: tuple[Row, ...] = (
        (0.44, 0.35, 0.19, 0.2),
        (0.33, 2.9, 0.24, 0.2),
        (0.83, 0.31, 0.14, 0.04),
        (1.0, 4.3, 0.7, 0.26),
    )
    noise_deviations: Row = (0.21, 0.26, 0.16, 0.16)
    transitions: tuple[Row, ...] = (
        (0.86, 0.1, 0.03, 0.01),
        (0.3, 0.64, 0.01, 0.05),
        (0.001, 0.01, 0.916, 0.073),
        (0.003, 0.17, 0.487, 0.34),
    )
    slide: float = 0.045
    gains: Row = (1.0, 2.9)
    gain_costs: Row = (5.8, 0.0)
    floor: float = 0.015
    blur_cells: float = 8.0
    correlation_weight: float = 1.0
    correlation_scale: float = 0.01


@jax.jit
def sketch(power: jax.Array) -> tuple[jax.Array, jax.Array]:
    """The outline and the texture of `power` `(..., points)`, by which templates are shortlisted.

    The outline survives noise and a change of aspect. The texture is the fine structure at an even
    contrast, which survives the loss of a part. Both are unit vectors of mean 0, like `power`.
    """
    noise = noise_level(power)
    lifted = (jnp.maximum(smooth(power, 0.2) - noise, 0) + noise / 2) / (1 - noise) + 0.005
    amplitude, root = jnp.sqrt(lifted), jnp.sqrt(jnp.sqrt(lifted))
    outline = smooth(amplitude, 0.2) - 0.2 * smooth(amplitude, 3.0)
    texture = root - 0.95 * smooth(root, 1.2)
    outline, texture = (x - x.mean(-1, keepdims=True) for x in (outline, texture))
    energy = jnp.square(texture)
    contrast = smooth(energy, 5.0) + 0.2 * energy.mean(-1, keepdims=True) + 1e-12
    return unit_length(outline), unit_length(texture * contrast**-0.3)


def best_templates(
    power: jax.Array, powers: jax.Array, sketches: tuple[jax.Array, jax.Array], rows: jax.Array
) -> tuple[jax.Array, jax.Array]:
    """Each type's best score and the template that has it, `(types,)`. See `shortlist`."""
    chosen, lags = shortlist(power, sketches, rows)
    found = speckle_scores(power, powers[chosen.ravel()], lags.ravel()).reshape(chosen.shape)
    return found.max(1), chosen[np.arange(len(rows)), found.argmax(1)]


def shortlist(
    power: jax.Array, sketches: tuple[jax.Array, jax.Array], rows: jax.Array
) -> tuple[jax.Array, jax.Array]:
    """The templates of each type that are worth a likelihood, and how far to move each.

    Args:
        power: the query's `mean_power`, `(points,)`.
        sketches: the templates' `sketch`. Either part may keep only every second point.
        rows: `(types, most)`, each type's templates, filled up with repeats of its last.

    Returns:
        Rows of the library and their lags in points, each `(types, shortlisted)`.
    """
    reach = min(3 * power.size // 16, _MOST_LAG)

    def choose(own: jax.Array, theirs: jax.Array) -> tuple[jax.Array, jax.Array]:
        points = np.arange(0, power.size, power.size // theirs.shape[1])
        lagged = own[(np.arange(-reach, reach)[:, None] + points) % power.size]
        fits = devices.by_blocks(lambda some: (lagged @ some.T).max(0), theirs, _BLOCK)
        _, best = jax.lax.top_k(fits[rows], min(SHORTLIST, rows.shape[1]))
        chosen = jnp.take_along_axis(rows, best, 1)
        return chosen, (theirs[chosen] @ lagged.T).argmax(-1) - reach

    with jax.default_matmul_precision("highest"):
        chosen, lags = zip(*map(choose, sketch(power), sketches), strict=True)
    return jnp.hstack(chosen), jnp.hstack(lags)


def speckle_scores(
    power: jax.Array, templates: jax.Array, lags: jax.Array, model: SpeckleModel = SpeckleModel()
) -> jax.Array:
    """Score a query's mean power against those of some templates.

        log score = (L - L_self) / (L_self - L_blurred) - a cost for poor correlation

    `L` is the log-likelihood given the template, `L_self` that given the query itself, and
    `L_blurred` that given its smoothed copy. So a score means much the same at any SNR.

    Args:
        power: the query's `mean_power`, `(points,)`.
        templates: theirs, `(templates, points)`.
        lags: the whole points `(templates,)` by which to move each away from the radar.
        model: the constants.

    Returns:
        The scores `(templates,)`, from 0 to 1.

    >>> power = 0.1 + jnp.sin(jnp.arange(64.0)) ** 2 * (abs(jnp.arange(64) - 32) < 12)
    >>> power /= power.mean()
    >>> speckle_scores(power, power[None], jnp.zeros(1, int)).round(2).tolist()
    [1.0]
    """
    moved = jax.vmap(jnp.roll)(templates, lags)
    signals = jnp.vstack([moved, power, smooth(power, model.blur_cells)])
    noises = noise_level(signals)
    signals = jnp.maximum(signals - noises, 1e-6)
    signals /= signals.mean(1, keepdims=True)
    noise = noises[-2] / (1 - noises[-2]) + model.floor
    seen = power / (1 - noises[-2]) + model.floor
    slid = seen[(np.arange(power.size) + _SLIDES[:, None]) % power.size]

    with jax.default_matmul_precision("highest"):
        expected = jnp.log1p(jnp.asarray(model.gains)[:, None, None] * (signals / noise))
        quiet = jnp.minimum(noise / _pieces(seen).mean(1), 1)
        fits = _log_likelihood(_features(jnp.log(slid / noise)), _features(expected), quiet, model)
        amplitudes = unit_length(jnp.sqrt(signals[:-2] + noise)), unit_length(jnp.sqrt(slid))
        correlation = (amplitudes[0] @ amplitudes[1].T).max(1)
    fits = (fits - jnp.asarray(model.gain_costs)[:, None]).max(0)
    shortfall = (fits[-2] - fits[:-2]) / jnp.maximum(fits[-2] - fits[-1], 1)
    cost = -model.correlation_weight * jnp.expm1((correlation - 1) / model.correlation_scale)
    return jnp.exp(-jnp.maximum(shortfall + cost, 0))


def _pieces(x: jax.Array) -> jax.Array:
    padded = jnp.pad(x, [(0, 0)] * (x.ndim - 1) + [(0, -x.shape[-1] % _PIECE)], "wrap")
    return padded.reshape(*x.shape[:-1], -1, _PIECE)


def _features(logs: jax.Array) -> jax.Array:
    """`(..., pieces, 6)`: the first cosine terms, and the step in level, which no gain moves."""
    terms = _pieces(logs) @ (dct(np.eye(_PIECE), norm="ortho", axis=0)[:5].T / _PIECE**0.5)
    level = terms[..., :1]
    return jnp.concatenate([level, level - jnp.roll(level, 1, -2), terms[..., 1:]], -1)


def _log_likelihood(
    seen: jax.Array, expected: jax.Array, quiet: jax.Array, model: SpeckleModel
) -> jax.Array:
    """The forward algorithm, `(gains, templates)`.

    Args:
        seen: the query's features, `(slides, pieces, 6)`.
        expected: the templates', `(gains, templates, pieces, 6)`.
        quiet: the share `(pieces,)` of the query's power that is noise.
        model: the constants.
    """
    own, of_noise = (
        jnp.square(jnp.asarray(x))[..., _KINDS] for x in (model.deviations, model.noise_deviations)
    )
    variances = (own + quiet[:, None, None] * (of_noise - own))[:, None]
    x, follows = seen.transpose(1, 0, 2)[:, :, None], jnp.asarray(model.follows)[:, None]
    y = expected.reshape(-1, *expected.shape[2:]).transpose(1, 2, 0)
    # The sum of `(x - follows y)² / variances + log(variances)`, multiplied out.
    factors = jnp.broadcast_arrays(-2 * follows * x / variances, follows**2 / variances)
    costs = jax.lax.collapse(jnp.concatenate(factors, -1), 1, 3) @ jnp.hstack([y, y**2])
    fixed = (x**2 / variances + jnp.log(variances)).sum(-1)
    costs = (costs + fixed.reshape(len(y), -1, 1)) / 2  # pieces, states, templates
    least = costs.min(1, keepdims=True)

    slides = model.slide ** np.abs(_SLIDES[:, None] - _SLIDES)
    chances = jnp.kron(slides / slides.sum(1, keepdims=True), jnp.asarray(model.transitions))

    # A last row of ones gives each belief's sum in the same product.
    advance = jnp.vstack([chances.T, jnp.ones(len(chances))])

    def forward(belief: jax.Array, emission: jax.Array) -> tuple[jax.Array, jax.Array]:
        ahead = advance @ belief
        return ahead[:-1] * (1 / ahead[-1]) * emission, ahead[-1]

    start = jnp.repeat(_SLIDES == 0, len(model.follows))[:, None] * jnp.ones(costs.shape[-1])
    last, sums = jax.lax.scan(forward, start, jnp.exp(least - costs))
    total = (jnp.log(sums) - least[:, 0]).sum(0) + jnp.log(last.sum(0))
    return total.reshape(expected.shape[:2])
