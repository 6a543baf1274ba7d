"""The far-field echo of a target: aspect-dependent centres, self-occlusion and ground bounce."""

import functools

import jax
import jax.numpy as jnp
from jax.typing import ArrayLike

from hrrpjax.signal import SPEED_OF_LIGHT_M_S, sine, unit_length
from hrrpjax.sim.scatterers import REFERENCE_HZ, Target

ROUGH_GROUND = -0.3
SHADOW_DEPTH_M = 0.3


def line_of_sight(aspect_deg: ArrayLike, depression_deg: ArrayLike) -> jax.Array:
    """The unit vector `(3,)` from the target to the radar.

    At aspect 0 the radar sees the nose, at 90 the left side.
    """
    aspect, depression = jnp.radians(aspect_deg), jnp.radians(depression_deg)
    level = jnp.cos(depression)
    return jnp.stack([level * jnp.cos(aspect), level * jnp.sin(aspect), jnp.sin(depression)])


def visibility(target: Target, direction: jax.Array) -> jax.Array:
    """The share `(centres,)` of a wave's amplitude that passes from each centre along `direction`.

    It falls by 1/e for every `SHADOW_DEPTH_M` of solid on the way, so shadows have soft edges.
    """
    step = jnp.where(jnp.abs(direction) < 1e-6, 1e-6, direction)
    crossings = (jnp.asarray(target.boxes_m) - target.position_m[:, None, None]) / step
    enter = jnp.maximum(crossings.min(-2).max(-1), 0)
    leave = crossings.max(-2).min(-1)
    return jnp.exp(-jax.nn.relu(leave - enter).sum(-1) / SHADOW_DEPTH_M)


def echo(
    target: Target,
    frequencies_hz: ArrayLike,
    aspect_deg: ArrayLike,
    depression_deg: ArrayLike,
    ground_reflection: ArrayLike = ROUGH_GROUND,
) -> jax.Array:
    """The complex samples `(frequencies,)` of one pulse. Their squared modulus is in m².

    A centre at range `r` behind the origin contributes `exp(-4j * pi * f * r / c)`. The wave goes
    out and back directly, by the ground one way, or by the ground both ways.

    Args:
        target: what scatters.
        frequencies_hz: any frequencies `(frequencies,)`.
        aspect_deg: one aspect. Use `jax.vmap` for many.
        depression_deg: the radar's angle above the horizon.
        ground_reflection: the ground's reflection coefficient, 0 for free space.

    >>> from hrrpjax.sim import point
    >>> round(float(abs(echo(point([1, 0, 0], 4.0), jnp.array([9e9]), 0, 0, 0)[0])), 3)
    2.0
    """
    target = jax.tree.map(jnp.asarray, target)
    up = line_of_sight(aspect_deg, depression_deg)
    down = up * jnp.array([1, 1, -1])
    direct, bounced = visibility(target, up), ground_reflection * visibility(target, down)
    # A path that leaves one way and returns another scatters as if seen along their bisector.
    looks = jnp.stack([up, (up + down) / 2, down])
    gains = jnp.stack([direct * direct, 2 * direct * bounced, bounced * bounced])
    path = jax.vmap(_path, (None, None, 0, 0))
    return path(target, jnp.asarray(frequencies_hz, float), looks, gains).sum(0)


def _path(target: Target, frequencies_hz: jax.Array, look: jax.Array, gain: jax.Array) -> jax.Array:
    # A phase needs full precision. As a sum of products, jaxlib 0.10.2 miscompiles it on a CPU, and
    # gives all three paths the first one's ranges.
    inner = functools.partial(jnp.matmul, precision="highest")
    lobe = jnp.maximum(inner(target.normal, unit_length(look)), 1e-12) ** target.directivity
    nearness_m = inner(target.position_m, look) + target.radius_m * jnp.linalg.norm(look)
    extent_m = inner(target.edges_m, look)

    frequencies_hz = frequencies_hz[:, None]
    cycles_per_m = 2 * frequencies_hz / SPEED_OF_LIGHT_M_S
    shape = jnp.exp(target.exponent * jnp.log(frequencies_hz / REFERENCE_HZ))
    shape *= _sinc(cycles_per_m * extent_m[:, 0]) * _sinc(cycles_per_m * extent_m[:, 1])
    cycles = cycles_per_m * nearness_m + target.exponent / 4
    real, imaginary = (
        inner(shape * sine(cycles + lead), gain * lobe * target.amplitude) for lead in (0.25, 0.0)
    )
    return jax.lax.complex(real, imaginary)


def _sinc(x: jax.Array) -> jax.Array:
    x = jnp.maximum(jnp.abs(x), 1e-6)
    return sine(x / 2) / (jnp.pi * x)
