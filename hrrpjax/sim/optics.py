"""What a tube or a wedge sends back: physical optics, and Ufimtsev's fringe waves.

Time goes as `exp(jwt)`. Vectors have their three components first, which keeps a CPU's lanes full.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from hrrpjax.sim.bends import Wedges
from hrrpjax.sim.ground import Ground
from hrrpjax.sim.rays import Tubes, View

_GRAZING = 0.01  # the least cosine of incidence, which bounds a tube's footprint
_FLASH = 0.1  # radians from the normal
_NOISE = 0.1  # of the Wiener filter in `_sharpening`
_WIDEST = 20.0  # radians, past which a tube that has spread is too thin a sample to be trusted
_MOST_OFFSET = 1e6
_MIRROR = np.array([[1], [1], [-1]])


class Echoes(NamedTuple):
    """At wavenumber k, each is `amplitude (jk)^power sinc(k a) sinc(k b) exp(-jk path)`.

    Attributes:
        amplitude: `(polarisations, echoes)`. The whole is the root of a cross-section in m².
        path_m: `(echoes,)`.
        spread_m: `(2, echoes)`, `a` and `b`: half of the change in the path along each side.
        power: 1 for a surface, and 0 for an edge.
    """

    amplitude: jax.Array
    path_m: jax.Array
    spread_m: jax.Array
    power: int


class Illumination(NamedTuple):
    """What all echoes of one aspect share.

    Attributes:
        view: the radar's.
        sent: `(polarisations, 2)`, the parts of H and V in the transmitted field.
        received: the same of the receiving antenna.
        wavenumber: at the band's centre, in radians per metre.
        spacing_m: the width of the finest tubes.
        ground: or `None`.
    """

    view: View
    sent: np.ndarray
    received: np.ndarray
    wavenumber: float
    spacing_m: float
    ground: Ground | None


class Surface(NamedTuple):
    """Of each face: its normal and coefficient, and its `find_curvatures` and `find_outlined`."""

    normals: jax.Array
    curvatures: jax.Array
    reflection: jax.Array
    is_outlined: jax.Array


class _Beam(NamedTuple):
    """A tube of unit width on its way, with the tubes as the last axis.

    Attributes:
        direction: of its ray.
        sides: `(2, 3, tubes)`, unit vectors across it, which are mirrored as it is.
        offsets: `(2, 2, tubes)`, where its two neighbouring rays are, along `sides`.
        slopes: how those change with each metre.
        field: `(polarisations, 3, tubes)`, as if it had not spread.
    """

    direction: jax.Array
    sides: jax.Array
    offsets: jax.Array
    slopes: jax.Array
    field: jax.Array


def surface_echoes(light: Illumination, surface: Surface, tubes: Tubes) -> Echoes:
    """Carry the field along each tube, and integrate the current `2 n x H` over its footprint."""
    toward, chain, legs_m = map(jnp.asarray, (light.view.toward[:, None], *tubes[:2]))
    depths, everywhere = (chain != 0).sum(0), jnp.ones(len(tubes.path_m))

    def arrive(step: jax.Array | int, beam: _Beam) -> _Beam:
        if light.ground is None:
            return beam
        field = _off_ground(light, beam.direction, beam.field)
        low = beam._replace(
            direction=beam.direction * _MIRROR, sides=beam.sides * _MIRROR, field=field
        )
        return _where(chain[step] < 0, low, beam)

    def go_on(step: jax.Array, beam: _Beam) -> _Beam:
        onward = arrive(step, _reflect(beam, surface, jnp.abs(chain[step - 1]) - 1))
        return _where(step < depths, _travel(onward, legs_m[step]), beam)

    square = jnp.eye(2)[..., None]
    start = -toward, light.view.grid[..., None], square, 0 * square, _antenna(light, light.sent)
    beam = arrive(0, _Beam(*(x * everywhere for x in start)))
    beam = jax.lax.fori_loop(1, depths.max(), go_on, beam)
    faces = jnp.abs(jnp.take_along_axis(chain, depths[None] - 1, 0)[0]) - 1

    way, antenna = toward, _antenna(light, light.received)
    if light.ground is not None:
        way = jnp.where(tubes.leaves_by_ground, way * _MIRROR, way)
        antenna = jnp.where(tubes.leaves_by_ground, _off_ground(light, -toward, antenna), antenna)
    slant = _slant(beam.direction, surface.normals[faces].T)
    current = _dot(antenna, beam.field) * _dot(slant, beam.direction)
    current -= _dot(antenna, beam.direction) * _dot(slant, beam.field)
    # The sides are slid along the ray until they lie in the face.
    slopes = _dot(beam.sides, way) + _dot(beam.sides, slant) * (1 - _dot(beam.direction, way))
    spread_m = jnp.abs(beam.offsets[:, 0] * slopes[0] + beam.offsets[:, 1] * slopes[1])
    spread_m *= light.spacing_m / 2
    # The field falls as the root of the tube's area, and is summed over that area.
    widening = jnp.abs(_cross(beam.offsets, beam.offsets))
    widening = jnp.minimum(widening, jnp.maximum(_WIDEST / (light.wavenumber * light.spacing_m), 1))
    area_m2 = jnp.square(tubes.width * light.spacing_m) * jnp.sqrt(widening)
    amplitude = surface.reflection[faces] * current * area_m2 * _sharpening(light, spread_m)[0]
    is_direct = (depths == 1) & (chain[0] > 0) & ~tubes.leaves_by_ground
    cosine = _dot(beam.direction, surface.normals[faces].T)
    amplitude *= _left_to_tubes(cosine, is_direct & surface.is_outlined[faces])
    return Echoes(amplitude / np.sqrt(np.pi), jnp.asarray(tubes.path_m), spread_m * tubes.width, 1)


def _reflect(beam: _Beam, surface: Surface, faces: jax.Array) -> _Beam:
    """Off faces, whose curvature bends the wavefront as a mirror's does."""
    normal, curvature = surface.normals[faces].T, jnp.moveaxis(surface.curvatures[faces], 0, -1)
    slid = beam.sides - beam.direction * _dot(beam.sides, _slant(beam.direction, normal))[:, None]
    bending = _dot(_dot(slid[:, None], curvature)[:, None], slid)
    bending *= -2 * _dot(beam.direction, normal)
    slopes = beam.slopes + beam.offsets[:, :1] * bending[0] + beam.offsets[:, 1:] * bending[1]
    direction, sides, field = (_mirrored(x, normal) for x in (*beam[:2], beam.field))
    return _Beam(direction, sides, beam.offsets, slopes, field * surface.reflection[faces])


def _travel(beam: _Beam, distance_m: jax.Array) -> _Beam:
    """At each caustic on the way, where the tube's area passes through zero, it gains 90°."""
    start, step = beam.offsets, beam.slopes * distance_m
    first, last = _cross(start, start), _cross(start + step, start + step)
    bow = _cross(step, step)
    is_twice = (first * bow > 0) & (jnp.abs(last - first) < jnp.abs(bow))
    turn = jnp.where(first * last < 0, 1j, jnp.where(is_twice, -1, 1))
    offsets = jnp.clip(start + step, -_MOST_OFFSET, _MOST_OFFSET)
    return beam._replace(offsets=offsets, field=beam.field * turn)


def edge_echoes(light: Illumination, wedges: Wedges, legs: jax.Array) -> Echoes:
    """Equivalent edge currents, with the fringe coefficients of the physical theory of diffraction.

    Those are Keller's less the part that the tubes have given already. A concave edge has no fringe
    wave here, and gives only what the tubes lack of physical optics.

    Args:
        light: the radar.
        wedges: those in sight.
        legs: `(segments,)`, how many of each one's two legs go by the ground. With one, it scatters
            as if seen along the bisector of the two.
    """
    toward = jnp.asarray(light.view.toward[:, None])
    sent, received = _antenna(light, light.sent), _antenna(light, light.received)
    look = toward * jnp.stack([jnp.ones_like(legs)] * 2 + [1 - legs])
    direction = look / jnp.sqrt(_dot(look, look) + 1e-12)
    length_m = jnp.sqrt(_dot(wedges.along_m.T, wedges.along_m.T))
    tangent, face = wedges.along_m.T / length_m, wedges.face.T
    normal, n = jnp.cross(tangent, face, axis=0), wedges.exterior
    angle = jnp.arctan2(_dot(direction, normal), _dot(direction, face)) % (2 * np.pi)
    other = normal * jnp.cos(n * np.pi) - face * jnp.sin(n * np.pi)

    def residue(angle: jax.Array, normal: jax.Array, is_outlined: np.ndarray) -> jax.Array:
        """A face's fringe wave, and what the tubes lack of its physical optics along this edge."""
        off, is_lit = np.pi / 2 - angle, angle < np.pi
        safe = jnp.where(is_flash := jnp.abs(off) < 2e-3, 1, off)
        fringe = 1 / (2 * n * jnp.tan(safe / n)) - is_lit / (2 * jnp.tan(safe))
        cosine = jnp.abs(_dot(direction, normal))
        sideways = _dot(light.view.grid[..., None], normal)
        spread_m = light.spacing_m * jnp.abs(sideways) / jnp.maximum(cosine, _GRAZING)
        held = _sharpening(light, spread_m)[1] * _left_to_tubes(cosine, (legs == 0) * is_outlined)
        # Stokes's theorem takes the integral over a face to its outline.
        along = jnp.square(_dot(direction, tangent))
        optical = (1 - along) * jnp.sin(2 * angle) / (4 * (1 - jnp.square(cosine)) + 1e-4)
        return jnp.where(is_flash | (n < 1), 0, fringe) + is_lit * (1 - held) * optical

    steady = jnp.where(n > 1, -1 / (n * jnp.tan(np.pi / (2 * n))), 0) / (1 + wedges.is_half)
    first, second = wedges.is_outlined.T
    poles = residue(angle, normal, first)
    poles += (1 - wedges.is_half) * residue(n * np.pi - angle, other, second)
    soft, hard = steady + poles, steady - poles

    def scattered(first: tuple[Any, jax.Array], second: tuple[Any, jax.Array]) -> jax.Array:
        """Each leg is a direction away from the edge, and its antenna's field."""
        (out, sent), (back, received) = first, second
        across = [jnp.cross(x, tangent, axis=0) for x in (out, back)]
        sines = jnp.sqrt(_dot(across[0], across[0]) * _dot(across[1], across[1])) + 1e-6
        electric = _dot(sent, tangent) * _dot(received, tangent)
        magnetic = _dot(sent, across[0]) * _dot(received, across[1])
        return (soft * electric - hard * magnetic) / sines

    total = scattered((toward, sent), (toward, received))
    if light.ground is not None:
        out, back = ((toward * _MIRROR, _off_ground(light, -toward, x)) for x in (sent, received))
        once = scattered((toward, sent), back) + scattered(out, (toward, received))
        total = jnp.select([legs == 0, legs == 1], [total, once], scattered(out, back))
    amplitude = -wedges.reflection * total * (angle <= n * np.pi) * length_m / np.sqrt(np.pi)
    spread_m = jnp.abs(_dot(look, wedges.along_m.T)) * np.array([[1], [0]])
    return Echoes(amplitude, -2 * _dot(look, wedges.middle_m.T), spread_m, 0)


def _left_to_tubes(cosine: jax.Array, is_outlined: jax.Array) -> jax.Array:
    """Away from its flash a flat face echoes only from its outline, which wedges give exactly.

    Tubes would add the noise of their staircase, so on such a face they fade out.
    """
    return jnp.where(is_outlined, jnp.exp((jnp.square(cosine) - 1) / _FLASH**2), 1)


def _sharpening(light: Illumination, spread_m: jax.Array) -> tuple[jax.Array, jax.Array]:
    """A gain for a plane's tubes, and the share of its outline's echo that they then give.

    The finest tubes blur the outline by their own width. This undoes that as a Wiener filter would,
    and silences planes so oblique that their tubes would give only the grid's lobes.
    """
    first, second = jnp.sinc(jnp.minimum(light.wavenumber * spread_m / np.pi, 1))
    blur = first * second
    gain = (1 + _NOISE) * blur / (jnp.square(blur) + _NOISE)
    return gain, gain * blur


def _slant(direction: jax.Array, normal: jax.Array) -> jax.Array:
    """The normal over the cosine of incidence."""
    cosine = _dot(direction, normal)
    return normal / jnp.copysign(jnp.maximum(jnp.abs(cosine), _GRAZING), cosine)


def _cross(a: jax.Array, b: jax.Array) -> jax.Array:
    return a[0, 0] * b[1, 1] - a[0, 1] * b[1, 0]


def _where(condition: jax.Array, a: _Beam, b: _Beam) -> _Beam:
    return _Beam(*(jnp.where(condition, x, y) for x, y in zip(a, b, strict=True)))


def _off_ground(light: Illumination, direction: jax.Array, field: jax.Array) -> jax.Array:
    """The field `(polarisations, 3, ...)` of a wave along `direction`, once the ground has it."""
    assert light.ground is not None
    level = jnp.stack([-direction[1], direction[0] + 1e-12, 0 * direction[2]])
    horizontal = level * (_dot(field, level) / _dot(level, level))[:, None]
    for_h, for_v = light.ground.coefficients(jnp.abs(direction[2]), light.wavenumber)
    return for_h * horizontal - for_v * (field - horizontal) * _MIRROR


def _antenna(light: Illumination, parts: np.ndarray) -> jax.Array:
    axes = jnp.stack([light.view.horizontal, light.view.vertical])
    return (parts[..., None] * axes).sum(1)[..., None] + 0j


def _mirrored(x: jax.Array, normal: jax.Array) -> jax.Array:
    return x - 2 * _dot(x, normal)[..., None, :] * normal


def _dot(a: jax.Array | np.ndarray, b: jax.Array | np.ndarray) -> jax.Array:
    return jnp.asarray(sum(a[..., axis, :] * b[..., axis, :] for axis in range(3)))
