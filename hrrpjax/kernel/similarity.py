"""How alike two profiles are: as templates that may slip and stretch, and in texture."""

import itertools
from typing import NamedTuple

import jax
import numpy as np
from flax import struct

from hrrpjax.data.groups import host_generator, squared_distances
from hrrpjax.devices import in_batches
from hrrpjax.devices.arrays import Array, by_parts, namespace, portable
from hrrpjax.kernel import texture
from hrrpjax.kernel.frame import Design, Frame, blur, centre_of, despike, look, samples
from hrrpjax.signal import unit_length

_PAIRS_AT_ONCE = 2**18  # of warps


class Description(NamedTuple):
    """`templates` `(..., warps, width)` and `texture` `(..., features)`, each of unit length."""

    templates: Array
    texture: Array


class Kernel(struct.PyTreeNode):
    """A positive-definite similarity, with its scales set on the training rows.

    Attributes:
        taps: of the random filters, `(textures, dilations, 9, filters)`.
        thresholds: theirs, `(textures, dilations, filters)`.
        mean: of the texture's features, `(features,)`.
        unit: their divisor.
        damper: the directions `(32, features)` in which a turn of a target moves them.
        template_unit: the median squared distance between templates.
        design: the constants.
        frame: where and how finely it looks.
    """

    taps: Array
    thresholds: Array
    mean: Array
    unit: Array
    damper: Array
    template_unit: Array
    design: Design = struct.field(pytree_node=False)
    frame: Frame = struct.field(pytree_node=False)


def init_kernel(key: jax.Array, profiles: np.ndarray, design: Design, frame: Frame) -> Kernel:
    """Draw the filters, and take thresholds and scales from some magnitudes `(rows, cells)`."""
    draw, profiles = host_generator(key), np.asarray(profiles, np.float32)
    rows, cells = profiles.shape
    turns = texture.random_turns(draw, cells, frame)
    smooth = blur(despike(profiles, frame), frame.blur)
    seen = np.asarray(texture.views(smooth, centre_of(smooth, frame), design, frame))
    filters = texture.draw_filters(draw, seen, design, frame)
    blank = Kernel(*filters, None, None, None, None, design, frame)
    both = np.vstack([profiles, turns.reshape(-1, cells)])
    templates, *parts = in_batches(lambda x: _measure(blank, x), both)

    features = np.hstack(parts)
    mean = features[:rows].mean(0)
    weights = (1, design.energy_weight, design.outline_weight)
    unit = np.hstack([_unit(x[:rows]) / weight for x, weight in zip(parts, weights, strict=True)])
    turned = ((features[rows:] - mean) / unit).reshape(*turns.shape[:2], -1)
    damper = texture.fit_damper(turned, design.damping)
    template_unit = _median_distance(templates[:rows, templates.shape[1] // 2])
    return blank.replace(mean=mean, unit=unit, damper=damper, template_unit=template_unit)


@portable
def describe(kernel: Kernel, profile: Array) -> Description:
    """What the kernel compares of magnitudes `(..., cells)`, wherever their targets are."""
    templates, *features = _measure(kernel, profile)
    standard = (namespace(profile).concatenate(features, -1) - kernel.mean) / kernel.unit
    return Description(templates, unit_length(texture.damp(kernel.damper, standard)))


@portable
def similarity(kernel: Kernel, a: Description, b: Description, scales: Array = None) -> Array:
    """The kernel: a weighted mean of a Gaussian on textures and Gaussians on warped templates.

    Args:
        kernel: its constants and scales.
        a: what `describe` gives of some rows, stacked.
        b: the same of some others.
        scales: the `template_scales` of `b`, if they are at hand.

    Returns:
        The similarities `(rows, others)`, from 0 to 1.
    """
    xp, design = namespace(*a, *b), kernel.design
    (rows, warps, width), weight = a.templates.shape, design.template_weight
    scales = template_scales(kernel, b.templates) if scales is None else scales
    own = template_scales(kernel, a.templates) * (weight / len(design.template_decays))
    queries = _sharpness(kernel) * a.templates.swapaxes(0, 1).reshape(-1, width)

    def overlaps(some: slice) -> Array:
        """Over all pairs of warps. Their sum stays positive definite, as their best would not."""
        gaps = b.templates[some].reshape(-1, width) @ queries.T - _sharpness(kernel)
        pairs = (x.reshape(-1, warps**2, rows) for x in _gaussians(design, gaps))
        return xp.stack([x.sum(1).T for x in pairs])

    pairs = by_parts(overlaps, b.templates, _PAIRS_AT_ONCE // (rows * warps**2))
    templates = (pairs * own.T[..., None] * scales.T[:, None]).sum(0)
    textures = xp.exp(xp.minimum(a.texture @ b.texture.T - 1, 0))
    return (textures + templates) / (1 + weight)


@portable
def template_scales(kernel: Kernel, templates: Array) -> Array:
    """What makes each row's overlap with itself 1, `(rows, decays)`, of `(rows, warps, width)`."""
    gaps = _sharpness(kernel) * (templates @ templates.swapaxes(1, 2) - 1)
    sums = [x.sum((1, 2)) for x in _gaussians(kernel.design, gaps)]
    return namespace(gaps).stack(sums, 1) ** -0.5


def _sharpness(kernel: Kernel) -> Array:
    """The first Gaussian of two templates is `exp(sharpness * (cosine - 1))`."""
    return 2 * kernel.design.template_decays[0] / kernel.template_unit


def _gaussians(design: Design, exponents: Array) -> list[Array]:
    """That of each decay, from the first one's `exponents`. A cube is far cheaper than a power."""
    first = namespace(exponents).exp(exponents)
    powers = (decay / design.template_decays[0] for decay in design.template_decays[1:])
    return [first, *(first * first * first if x == 3 else first**x for x in powers)]


@portable
def _measure(kernel: Kernel, profile: Array) -> tuple[Array, ...]:
    """The templates, and the three parts of the texture."""
    design, frame = kernel.design, kernel.frame
    filters = texture.Filters(kernel.taps, kernel.thresholds)
    warps = itertools.product(design.shifts, design.stretches)
    offsets = np.array([shift + stretch * samples(frame.width) for shift, stretch in warps])
    smooth = blur(profile := despike(profile, frame), frame.blur)
    sharpened = smooth - design.sharpening * blur(smooth, 2 * frame.step)
    centre = centre_of(smooth, frame)
    return (
        look(sharpened, centre, frame.step * offsets),
        texture.shares(filters, texture.views(smooth, centre, design, frame), design, frame),
        texture.energies(profile, design, frame),
        texture.outline(smooth, centre, frame),
    )


def _unit(features: np.ndarray) -> np.ndarray:
    """Evens out the features' spreads, and makes the median squared distance between rows 1."""
    spread = features.std(0) + 0.3 * features.std(0).mean() + 1e-6
    return spread * np.sqrt(_median_distance((features - features.mean(0)) / spread))


def _median_distance(x: np.ndarray) -> np.ndarray:
    return np.asarray(max(np.median(squared_distances(x, x)), 1e-4), np.float32)
