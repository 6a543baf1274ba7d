"""How rough, peaked and sharp-edged a target is, and what a turn does to those features.

One shot cannot show which of its features belong to its aspect. Much of that is the same for all
oblong targets, so random clouds of points can show it.
"""

import functools
from typing import NamedTuple

import numpy as np

from hrrpjax.devices.arrays import Array, constant, correlate, namespace, relu
from hrrpjax.kernel.frame import Design, Frame, blur, centre_of, look, samples
from hrrpjax.signal import unit_length

_TAPS = 9
_SOFTNESS = 0.064  # of a filter's threshold, in RMS values of a cell
_EVENNESS_WEIGHT = 0.3
_FLOOR = 1e-6  # keeps the slopes of roots and logarithms finite at zero
_TARGETS, _ASPECTS, _POINTS = 48, 8, 60
_DIRECTIONS = 32


class Filters(NamedTuple):
    """Random `taps` `(textures, dilations, 9, filters)` of mean zero, and a threshold for each."""

    taps: Array
    thresholds: Array


def draw_filters(
    draw: np.random.Generator, seen: np.ndarray, design: Design, frame: Frame
) -> Filters:
    """A threshold is the filter's own response somewhere on the `views` of some rows."""
    shape = (len(design.textures), len(design.dilations), design.filters)
    taps = draw.normal(size=(*shape, _TAPS))
    taps = unit_length(taps - taps.mean(-1, keepdims=True))
    edge = frame.width * 5 // 16
    rows = draw.integers(len(seen), size=(*shape, 1))
    cells = draw.integers(edge, frame.width - edge, shape)
    textures, dilations, _ = np.indices(shape)
    patches = seen[rows, textures[..., None], _patches(design, frame)[dilations, cells]]
    responses = (patches * taps).sum(-1)
    return Filters((taps * np.sign(responses)[..., None]).swapaxes(-1, -2), np.abs(responses))


def views(smooth: Array, centre: Array, design: Design, frame: Frame) -> Array:
    """What the filters slide over, `(..., textures, samples)`, of blurred profiles."""
    xp, reach = namespace(smooth), _TAPS // 2 * max(design.dilations)
    seen = _compressed(smooth, centre, design, frame.step * samples(frame.width + 2 * reach + 1))
    is_slope = np.array([[is_slope] for _, is_slope in design.textures])
    return xp.where(is_slope, xp.diff(seen), seen[..., :-1])


def shares(filters: Filters, seen: Array, design: Design, frame: Frame) -> Array:
    """The root of the share of the frame in which each filter exceeds its threshold, flattened."""
    xp = namespace(*filters, seen)
    # The threshold is one more tap, on a sample that is always 1.
    slope = frame.width**0.5 / _SOFTNESS
    taps = xp.concatenate([slope * filters.taps, 0.5 - slope * filters.thresholds[:, :, None]], 2)
    seen = xp.concatenate([seen, xp.ones_like(seen[..., :1])], -1)
    places = np.pad(
        _patches(design, frame), ((0, 0), (0, 0), (0, 1)), constant_values=seen.shape[-1] - 1
    )
    patches, evenly = seen.take(places, -1), constant(np.full(frame.width, 1 / frame.width), seen)
    found = [
        evenly @ (patches[..., texture, dilation, :, :] @ taps[texture, dilation]).clip(0, 1)
        for texture, dilation in np.ndindex(*taps.shape[:2])
    ]
    return xp.sqrt(xp.concatenate(found, -1) + 1e-3)


def energies(profile: Array, design: Design, frame: Frame) -> Array:
    """The log energy of rises, falls, dips and peaks, for each texture's power and each scale."""
    xp, rows, centre = namespace(profile), profile.shape[:-1], centre_of(profile, frame)
    seen = _compressed(
        blur(profile, frame.blur / 2), centre, design, frame.step * samples(frame.width)
    )
    responses = seen.reshape(-1, frame.width) @ constant(
        _derivatives(design.scales, frame.width), seen
    )
    responses = responses.reshape(*rows, len(design.textures), -1, frame.width).swapaxes(-2, -3)
    parts = [xp.vecdot(x, x).reshape(*rows, -1) for x in (relu(responses), relu(-responses))]
    return xp.log(xp.concatenate(parts, -1) + _FLOOR)


def outline(smooth: Array, centre: Array, frame: Frame) -> Array:
    """A blurred target's near edge, and how evenly its cells shine.

    Nothing shades the near edge, so it changes least as the target turns. It is taken to lie
    where a twentieth of the power has arrived.
    """
    xp, offsets = namespace(smooth), frame.step * samples(frame.width)
    seen = xp.maximum(look(smooth + _FLOOR, centre, offsets), _FLOOR)
    power = xp.square(seen)
    before = ((0.05 - power.cumsum(-1)[..., :-1]) / power[..., 1:]).clip(0, 1).sum(-1)
    edge = centre + frame.step * (before + 0.5 - frame.width // 2)
    front = look(xp.sqrt(smooth + _FLOOR), edge, frame.step * np.arange(-4, 12))
    moments = xp.log(xp.stack([(seen**2.0**order).sum(-1) for order in range(-2, 4)], -1))
    return xp.concatenate([front, _EVENNESS_WEIGHT * xp.diff(moments, 2)], -1)


def _compressed(profile: Array, centre: Array, design: Design, offsets: np.ndarray) -> Array:
    """A look `(..., textures, offsets)` at each texture's power of the magnitudes."""
    xp = namespace(profile)
    powers = xp.stack([(profile + _FLOOR) ** power for power, _ in design.textures], -2)
    return look(powers, xp.broadcast_to(centre[..., None], powers.shape[:-1]), offsets)


def _patches(design: Design, frame: Frame) -> np.ndarray:
    """Where in its view a filter looks at each sample, `(dilations, width, 9)`."""
    taps = np.multiply.outer(design.dilations, np.arange(_TAPS) - _TAPS // 2)
    return taps.max() + np.arange(frame.width)[:, None] + taps[:, None]


@functools.cache
def _derivatives(scales: tuple[float, ...], width: int) -> np.ndarray:
    """A Gaussian's first and second derivative at each scale, `(width, 2 * scales * width)`.

    The samples are mirrored at both ends.
    """
    matrices = []
    for scale in scales:
        reach = int(4 * scale + 0.5)
        x = np.arange(-reach, reach + 1) / scale
        bell = np.exp(-np.square(x) / 2)
        mirrored = np.pad(np.eye(width), ((0, 0), (reach, reach)), "symmetric")
        matrices += [correlate(mirrored, shape * bell / bell.sum()) for shape in (x, x**2 - 1)]
    return np.hstack(matrices).astype(np.float32)


def random_turns(draw: np.random.Generator, cells: int, frame: Frame) -> np.ndarray:
    """Magnitudes `(targets, aspects, cells)` of oblongs that fit `frame`, from bow to beam.

    Each point has a strength and lobes of its own, and near ones shade far ones. Powers add.
    """
    length, resolution = 0.6 * frame.width * frame.step, max(0.9, 1.35 * frame.blur)

    def turn() -> np.ndarray:
        size = np.array([1, 0.4]) * draw.uniform(0.85, 1.15, 2)
        places = size * draw.uniform(-0.5, 0.5, (_POINTS, 2))
        slots = np.arange(_ASPECTS)[:, None] + draw.random((_ASPECTS, 1))
        aspects = np.radians(5 + 80 * slots / _ASPECTS)
        ranges = places[:, 0] * np.cos(aspects) + places[:, 1] * np.sin(aspects)
        lobes = np.cos(4 * aspects + 2 * np.pi * draw.random(_POINTS))
        levels = draw.normal(size=_POINTS) + 0.7 * lobes - 3 * ranges
        gaps = (np.arange(cells) - cells / 2 - length * ranges[..., None]) / resolution
        exponents = np.maximum(levels[..., None] - np.square(gaps) / 2, -80)  # Underflow is slow.
        return np.sqrt(np.exp(exponents, dtype=np.float32).sum(1))

    return np.stack([turn() for _ in range(_TARGETS)])


def fit_damper(features: np.ndarray, damping: float) -> np.ndarray:
    """Directions `(32, features)` for `damp`, from features `(targets, aspects, features)`.

    They are the principal axes of the changes within a target. Along one with a share `s` of the
    first one's variance, `damp` divides by `sqrt(1 + damping * s)`.
    """
    changes = (features - features.mean(1, keepdims=True)).reshape(-1, features.shape[-1])
    variances, mixes = np.linalg.eigh(changes @ changes.T)
    variances, mixes = np.maximum(variances[-_DIRECTIONS:], 1e-12), mixes[:, -_DIRECTIONS:]
    removed = 1 - 1 / np.sqrt(1 + damping * variances / variances[-1])
    return (mixes * np.sqrt(removed / variances)).T @ changes


def damp(damper: Array, features: Array) -> Array:
    """Shrink features `(..., features)` along the directions in which a turn moves them."""
    return features - features @ damper.T @ damper
