"""Aircraft as meshes, built in code. Each is a kind of aircraft, and no real type."""

from itertools import compress
from typing import NamedTuple

import jax
import numpy as np
from numpy.typing import ArrayLike

from hrrpjax.sim.mesh import Mesh, join_meshes

Point = tuple[float, float, float]

# Along a body from its front: the share of its length, and of its radius.
_FUSELAGE = ((0, 0.02), (0.02, 0.25), (0.06, 0.55), (0.12, 0.8), (0.22, 1), (0.65, 1), (1, 0.3))
_STORE = ((0, 0.02), (0.05, 0.5), (0.2, 1), (0.85, 1), (1, 0.5))
_NACELLE = ((0, 0.9), (0.2, 1), (0.6, 1), (1, 0.7))
_DUCTED = ((0.3, 0), (0.3, 0.82), (0, 0.82), *_NACELLE, (1, 0.62), (0.8, 0.62), (0.8, 0))
# Around an aerofoil: the share of its chord, and of its thickness.
_AEROFOIL = ((0, 0), (0.03, 0.25), (0.12, 0.42), (0.35, 0.5), (0.7, 0.3), (1, 0))
_THICKNESS = 0.08  # of the chord


class _Lifting(NamedTuple):
    """A wing, a tailplane or a fin: the leading edge's ends, and the chords there."""

    root_m: Point
    tip_m: Point
    chords_m: tuple[float, float]


class _Pod(NamedTuple):
    front_m: Point
    length_m: float
    radius_m: float


class _Airframe(NamedTuple):
    """With the nose at the origin. Whatever lies off the centre line has a twin."""

    fuselage: _Pod
    surfaces: tuple[_Lifting, ...]
    engines: tuple[_Pod, ...]
    stores: tuple[_Pod, ...]


_AIRFRAMES = {
    "fighter": _Airframe(
        _Pod((0, 0, 0), 15.0, 0.8),
        (
            _Lifting((-6.0, 0.5, 0), (-10.0, 4.8, 0), (5.2, 1.2)),
            _Lifting((-12.0, 0.3, 0), (-14.0, 2.8, 0), (2.6, 0.9)),
            _Lifting((-10.8, 0.4, 0.3), (-13.2, 1.2, 3.1), (3.0, 1.1)),
        ),
        (_Pod((-5.0, 1.1, -0.4), 9.3, 0.5),),
        (_Pod((-7.4, 2.6, -0.6), 3.6, 0.25), _Pod((-8.6, 4.0, -0.4), 2.9, 0.09)),
    ),
    "trainer": _Airframe(
        _Pod((0, 0, 0), 12.4, 0.7),
        (
            _Lifting((-5.2, 0.3, -0.4), (-7.2, 4.7, -0.2), (2.7, 1.0)),
            _Lifting((-10.4, 0.1, 0.1), (-11.6, 2.2, 0), (1.5, 0.6)),
            _Lifting((-9.2, 0, 0.3), (-11.2, 0, 2.6), (2.4, 0.8)),
        ),
        (_Pod((-4.3, 0.9, 0.1), 3.6, 0.34),),
        (_Pod((-5.0, 2.4, -0.9), 3.0, 0.24),),
    ),
    "bizjet": _Airframe(
        _Pod((0, 0, 0), 14.6, 0.9),
        (
            _Lifting((-6.0, 0.3, -0.6), (-8.2, 7.2, -0.1), (2.9, 0.9)),
            _Lifting((-13.6, 0, 3.0), (-14.8, 2.7, 3.0), (1.4, 0.6)),
            _Lifting((-11.3, 0, 0.3), (-13.5, 0, 3.0), (2.6, 1.6)),
            _Lifting((-8.2, 7.2, -0.1), (-9.0, 7.5, 0.9), (0.9, 0.3)),
        ),
        (_Pod((-9.3, 1.35, 0.5), 2.6, 0.5),),
        (),
    ),
    "transport": _Airframe(
        _Pod((0, 0, 0), 15.8, 1.0),
        (
            _Lifting((-5.6, 0, 0.9), (-6.1, 9.0, 1.2), (2.4, 1.3)),
            _Lifting((-13.8, 0.1, 0.3), (-14.3, 3.1, 0.3), (1.7, 1.0)),
            _Lifting((-12.4, 0, 0.3), (-14.2, 0, 3.5), (3.0, 1.3)),
        ),
        (_Pod((-3.9, 2.8, 0.55), 3.3, 0.45),),
        (_Pod((-5.4, 6.0, 0.5), 2.2, 0.25),),
    ),
    "drone": _Airframe(
        _Pod((0, 0, 0), 12.0, 0.55),
        (
            _Lifting((-5.4, 0.2, 0), (-5.9, 9.5, 0.2), (1.5, 0.6)),
            _Lifting((-10.0, 0.1, 0.1), (-10.9, 2.6, 1.9), (1.3, 0.6)),
            _Lifting((-10.2, 0, -0.1), (-10.8, 0, -1.3), (1.1, 0.6)),
        ),
        (_Pod((-7.6, 0, 0.8), 3.4, 0.42),),
        (_Pod((-4.9, 1.7, -0.5), 2.2, 0.16), _Pod((-5.2, 3.0, -0.4), 1.6, 0.1)),
    ),
}
AIRCRAFT = tuple(_AIRFRAMES)


def aircraft(name: str, *, is_detailed: bool = True, error: float = 0.0, seed: int = 0) -> Mesh:
    """One of `AIRCRAFT`, 12 to 16 m long, with the middle of its fuselage at the origin.

    Args:
        name: in any letter case.
        is_detailed: whether it has smooth bodies, open ducts, a canopy and stores. If not, its
            bodies have eight sides and its engines are closed, as in a quick model.
        error: the relative standard deviation of each size and place, for a model that is off.
        seed: of those errors.

    >>> aircraft("drone").size_m.round().tolist()
    [12.0, 19.0, 3.0]
    """
    if name.lower() not in _AIRFRAMES:
        raise ValueError(f"no aircraft is called {name!r}: choose from {', '.join(AIRCRAFT)}")
    rng = np.random.default_rng([seed, AIRCRAFT.index(name.lower())])
    plan: _Airframe = jax.tree.map(
        lambda x: x * (1 + error * rng.normal()), _AIRFRAMES[name.lower()]
    )
    sides, (_, length_m, radius_m) = 32 if is_detailed else 8, plan.fuselage
    parts = [_body(plan.fuselage, _FUSELAGE, sides), *map(_aerofoil, plan.surfaces)]
    parts += [_body(x, _DUCTED if is_detailed else _NACELLE, sides) for x in plan.engines]
    if is_detailed:
        canopy = _Pod((-0.13 * length_m, 0, 0.65 * radius_m), 0.2 * length_m, 0.55 * radius_m)
        parts += [_body(x, _STORE, sides // 2) for x in (canopy, *plan.stores)]
        for (x, y, z), size_m, _ in plan.stores:
            front = x - 0.35 * size_m
            parts.append(
                _aerofoil(_Lifting((front, y, z), (front, y, z + 0.55), (size_m / 3,) * 2))
            )
    is_aside = [abs(x.bounds_m[:, 1].mean()) > 0.05 for x in parts]
    twins = [x._replace(vertices_m=x.vertices_m * [1, -1, 1]) for x in compress(parts, is_aside)]
    return join_meshes(*parts, *twins).moved([length_m / 2, 0, 0])


def _body(pod: _Pod, outline: ArrayLike, sides: int) -> Mesh:
    along, radii = (np.asarray(outline) * [pod.length_m, pod.radius_m]).T[..., None]
    turns = 2 * np.pi * (np.arange(sides) + 0.5) / sides
    rings = np.broadcast_arrays(-along, radii * np.cos(turns), radii * np.sin(turns))
    return _loft(np.stack(rings, -1) + pod.front_m)


def _aerofoil(surface: _Lifting) -> Mesh:
    ends, upper = np.array(surface[:2]), np.array(_AEROFOIL)
    section = np.vstack([upper, upper[-2:0:-1] * [1, -1]])
    normal = np.cross([1, 0, 0], ends[1] - ends[0])
    offsets = section @ [[-1, 0, 0], _THICKNESS * normal / np.linalg.norm(normal)]
    return _loft(ends[:, None] + np.array(surface.chords_m)[:, None, None] * offsets)


def _loft(rings: np.ndarray) -> Mesh:
    """A skin over rings `(rings, points, 3)`, closed at both ends."""
    caps = np.broadcast_to(rings.mean(1, keepdims=True), rings.shape)
    rings = np.vstack([caps[:1], rings, caps[-1:]])
    own = np.arange(rings[..., 0].size).reshape(rings.shape[:2])
    beside = np.roll(own, -1, 1)
    faces = [(own[:-1], own[1:], beside[1:]), (own[:-1], beside[1:], beside[:-1])]
    return Mesh(rings.reshape(-1, 3), np.moveaxis(np.array(faces), 1, -1).reshape(-1, 3))
