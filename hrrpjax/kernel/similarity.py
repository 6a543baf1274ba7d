"""How alike two profiles are: as templates that may slip and stretch, and in texture."""

import itertools
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct

from hrrpjax.kernel.frame import Frame, blur, calm, centre_of, look
from hrrpjax.signal import unit_length

_TAPS = 9
_SOFTNESS = 0.064  # of a filter's threshold, in RMS values of a cell


class Design(NamedTuple):
    """The constants of the kernel, which were chosen on MSTAR's tuning sector.

    Attributes:
        shifts: the slips of a template, in samples.
        stretches: its scales in range. A small turn of the target mostly stretches its profile.
        sharpening: how much of its local mean is taken from a template.
        template_decays: a template kernel for each, which at the median distance is `exp(-decay)`.
        textures: for each, the power that compresses the magnitudes, and whether to take slopes.
        dilations: the spacings of a filter's nine taps.
        filters: how many there are for each texture and dilation.
        texture_weight: of all texture kernels together, where that of the template kernels is 1.
    """

    shifts: tuple[float, ...] = (-1.0, 0.0, 1.0)
    stretches: tuple[float, ...] = (0.9, 1.0, 1.11)
    sharpening: float = 0.7
    template_decays: tuple[float, ...] = (1.5, 4.5)
    textures: tuple[tuple[float, bool], ...] = ((0.25, False), (0.5, True), (1.0, False))
    dilations: tuple[int, ...] = (1, 2, 3)
    filters: int = 192
    texture_weight: float = 1.75


class Description(NamedTuple):
    """`templates` `(..., warps, width)` and `textures` `(..., textures, features)`."""

    templates: jax.Array
    textures: jax.Array


class Kernel(struct.PyTreeNode):
    """A positive-definite similarity, with its scales set on the training rows.

    Attributes:
        filters: `(textures, dilations, 9, filters)`, random and of mean zero.
        thresholds: `(textures, dilations, filters)`.
        mean: of the texture features, `(textures, features)`.
        unit: their divisor, which makes the median squared distance 1.
        template_unit: the median squared distance between templates.
        design: the constants.
        frame: where and how finely it looks.
    """

    filters: jax.Array
    thresholds: jax.Array
    mean: jax.Array
    unit: jax.Array
    template_unit: jax.Array
    design: Design = struct.field(pytree_node=False)
    frame: Frame = struct.field(pytree_node=False)


@jax.jit(static_argnames=("design", "frame"))
def init_kernel(key: jax.Array, profiles: jax.Array, design: Design, frame: Frame) -> Kernel:
    """Draw the filters, and take thresholds and scales from some magnitudes `(rows, cells)`."""
    filter_key, row_key, cell_key = jax.random.split(key, 3)
    shape = (len(design.textures), len(design.dilations), design.filters)
    filters = jax.random.normal(filter_key, (*shape, _TAPS))
    filters = unit_length(filters - filters.mean(-1, keepdims=True))
    # A threshold is the filter's own response somewhere on a training target.
    patches = jax.vmap(lambda profile: _patches(calm(profile, frame), design, frame))(profiles)
    edge = frame.width * 5 // 16
    rows = jax.random.randint(row_key, shape, 0, len(profiles))
    cells = jax.random.randint(cell_key, shape, edge, frame.width - edge)
    textures, dilations, _ = np.indices(shape)
    thresholds = (patches[rows, textures, dilations, cells] * filters).sum(-1)
    filters = (filters * jnp.sign(thresholds)[..., None]).swapaxes(-1, -2)

    raw = Kernel(
        filters, jnp.abs(thresholds), jnp.zeros(()), jnp.ones(()), jnp.ones(()), design, frame
    )
    templates, features = jax.lax.map(lambda profile: describe(raw, profile), profiles)
    spread = features.std(0) + 0.3 * features.std(0).mean(-1, keepdims=True) + 1e-6
    distances = jax.vmap(_median_distance, 1)(features / spread)
    return raw.replace(
        mean=features.mean(0),
        unit=spread * jnp.sqrt(distances)[:, None],
        template_unit=_median_distance(templates[:, templates.shape[1] // 2]),
    )


def describe(kernel: Kernel, profile: jax.Array) -> Description:
    """What the kernel compares of one profile of magnitudes `(cells,)`, wherever its target is."""
    design, frame = kernel.design, kernel.frame
    profile = calm(profile, frame)
    warps = itertools.product(design.shifts, design.stretches)
    offsets = np.array([shift + stretch * _cells(frame.width) for shift, stretch in warps])
    sharpened = profile - design.sharpening * blur(profile, 2 * frame.step)
    templates = look(sharpened, centre_of(profile, frame), frame.step * offsets)

    responses = jnp.matmul(_patches(profile, design, frame), kernel.filters, precision="highest")
    excess = (responses - kernel.thresholds[:, :, None]) * np.sqrt(frame.width) / _SOFTNESS
    shares = jnp.clip(0.5 + excess, 0, 1).mean(2).reshape(len(design.textures), -1)
    return Description(templates, (jnp.sqrt(shares + 1e-3) - kernel.mean) / kernel.unit)


def similarity(kernel: Kernel, a: Description, b: Description) -> jax.Array:
    """Between each of some rows and each of some others, `(rows, others)`, from 0 to 1."""
    design = kernel.design

    def overlaps(x: jax.Array, y: jax.Array, rule: str) -> jax.Array:
        """Over all pairs of warps. Their sum stays positive definite, as their best would not."""
        gaps = (2 - 2 * jnp.einsum(rule, x, y, precision="highest")) / kernel.template_unit
        return jnp.stack([jnp.exp(-decay * gaps).sum((1, 2)) for decay in design.template_decays])

    own_a, own_b = (overlaps(x, x, "avw,auw->avu") for x in (a.templates, b.templates))
    pairs = overlaps(a.templates, b.templates, "avw,buw->avub")
    templates = (pairs / jnp.sqrt(own_a[:, :, None] * own_b[:, None])).mean(0)
    textures = jnp.exp(-jax.vmap(_distances, 1)(a.textures, b.textures)).mean(0)
    return (templates + design.texture_weight * textures) / (1 + design.texture_weight)


def _cells(width: int) -> np.ndarray:
    return np.arange(width) - width // 2


def _patches(profile: jax.Array, design: Design, frame: Frame) -> jax.Array:
    """What each filter sees at each cell, `(textures, dilations, width, 9)`."""
    width, reach = frame.width, _TAPS // 2 * max(design.dilations)
    centre, cells, views = centre_of(profile, frame), frame.step * _cells(width + 2 * reach + 1), []
    for power, is_slope in design.textures:
        # The small floor keeps the slope of the root finite at zero.
        seen = look((profile + 1e-6) ** power, centre, cells)
        views.append(jnp.diff(seen) if is_slope else seen[:-1])
    taps = np.multiply.outer(design.dilations, np.arange(_TAPS) - _TAPS // 2)
    return jnp.stack(views)[:, reach + np.arange(width)[:, None] + taps[:, None]]


def _distances(a: jax.Array, b: jax.Array) -> jax.Array:
    inner = jnp.matmul(a, b.T, precision="highest")
    return jax.nn.relu(jnp.square(a).sum(1)[:, None] + jnp.square(b).sum(1) - 2 * inner)


def _median_distance(x: jax.Array) -> jax.Array:
    return jnp.maximum(jnp.median(_distances(x, x)), 1e-4)
