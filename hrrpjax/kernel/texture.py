"""How rough, peaked and sharp-edged a target is, wherever along it that shows."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from scipy import ndimage

from hrrpjax.kernel.design import Design
from hrrpjax.kernel.frame import Frame, blur, centre_of, look, samples
from hrrpjax.signal import unit_length

_TAPS = 9
_SOFTNESS = 0.064  # of a filter's threshold, in RMS values of a cell
_EVENNESS_WEIGHT = 0.3
_FLOOR = 1e-6  # keeps the slopes of roots and logarithms finite at zero


class Filters(NamedTuple):
    """Random `taps` `(textures, dilations, 9, filters)` of mean zero, and a threshold for each."""

    taps: jax.Array
    thresholds: jax.Array


def draw_filters(key: jax.Array, profiles: jax.Array, design: Design, frame: Frame) -> Filters:
    """A threshold is the filter's own response somewhere on calm `profiles` `(rows, cells)`."""
    tap_key, row_key, cell_key = jax.random.split(key, 3)
    shape = (len(design.textures), len(design.dilations), design.filters)
    taps = jax.random.normal(tap_key, (*shape, _TAPS))
    taps = unit_length(taps - taps.mean(-1, keepdims=True))
    patches = jax.vmap(lambda profile: _patches(profile, design, frame))(profiles)
    edge = frame.width * 5 // 16
    rows = jax.random.randint(row_key, shape, 0, len(profiles))
    cells = jax.random.randint(cell_key, shape, edge, frame.width - edge)
    textures, dilations, _ = np.indices(shape)
    responses = (patches[rows, textures, dilations, cells] * taps).sum(-1)
    return Filters((taps * jnp.sign(responses)[..., None]).swapaxes(-1, -2), jnp.abs(responses))


def shares(filters: Filters, profile: jax.Array, design: Design, frame: Frame) -> jax.Array:
    """The root of the share of the frame in which each filter exceeds its threshold, flattened."""
    responses = jnp.matmul(_patches(profile, design, frame), filters.taps, precision="highest")
    excess = (responses - filters.thresholds[:, :, None]) * np.sqrt(frame.width) / _SOFTNESS
    return jnp.sqrt(jnp.clip(0.5 + excess, 0, 1).mean(2).ravel() + 1e-3)


def energies(profile: jax.Array, design: Design, frame: Frame) -> jax.Array:
    """The log energy of rises, falls, dips and peaks, for each texture's power and each scale."""
    derivatives = np.stack(
        [
            scale**order * ndimage.gaussian_filter1d(np.eye(frame.width), scale, order=order)
            for scale in design.scales
            for order in (1, 2)
        ]
    )
    centre, fine = centre_of(profile, frame), blur(profile, frame.blur / 2) + _FLOOR
    offsets = frame.step * samples(frame.width)
    views = jnp.stack([look(fine**power, centre, offsets) for power, _ in design.textures])
    responses = jnp.matmul(views, derivatives, precision="highest")
    parts = jax.nn.relu(jnp.stack([responses, -responses]))
    return jnp.log(jnp.square(parts).sum(-1) + _FLOOR).ravel()


def outline(profile: jax.Array, frame: Frame) -> jax.Array:
    """The target's near edge, and how evenly its cells shine.

    Nothing shades the near edge, so it changes least as the target turns. It is taken to lie
    where a twentieth of the power has arrived.
    """
    profile, offsets = blur(profile, frame.blur) + _FLOOR, frame.step * samples(frame.width)
    centre = centre_of(profile, frame)
    seen = jnp.maximum(look(profile, centre, offsets), _FLOOR)
    edge = centre + jnp.interp(0.05, jnp.cumsum(jnp.square(seen)), offsets + frame.step / 2)
    front = look(jnp.sqrt(profile), edge, frame.step * np.arange(-4, 12))
    moments = jnp.log((seen[:, None] ** (2.0 ** np.arange(-2, 4))).sum(0))
    return jnp.append(front, _EVENNESS_WEIGHT * jnp.diff(moments, 2))


def _patches(profile: jax.Array, design: Design, frame: Frame) -> jax.Array:
    """What each filter sees at each sample, `(textures, dilations, width, 9)`."""
    profile, width = blur(profile, frame.blur), frame.width
    reach = _TAPS // 2 * max(design.dilations)
    centre, offsets = centre_of(profile, frame), frame.step * samples(width + 2 * reach + 1)
    views = []
    for power, is_slope in design.textures:
        seen = look((profile + _FLOOR) ** power, centre, offsets)
        views.append(jnp.diff(seen) if is_slope else seen[:-1])
    taps = np.multiply.outer(design.dilations, np.arange(_TAPS) - _TAPS // 2)
    return jnp.stack(views)[:, reach + np.arange(width)[:, None] + taps[:, None]]
