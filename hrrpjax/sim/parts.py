"""The parts of a vehicle, as scattering centres.

Large faces flash only near their normals. At all other aspects a real vehicle's echo comes from
its fittings: hatches, hinges, brackets and stowage. Each part scatters those over its surface as
small corners, drawn from the generator that it is given.
"""

from typing import NamedTuple

import numpy as np

from hrrpjax.sim.scatterers import (
    Target,
    corner,
    cylinder,
    dihedral,
    dome,
    join,
    plate,
    point,
    solid,
)

Interval = tuple[float, float]

_X, _Y, _Z = np.eye(3)
_SIDES = (1, -1)
_DECK_LOSS_DB = 6.0  # fittings on a level surface are seen at a grazing angle, behind one another
_FLAT_SHARE = 0.15  # of a panel's height that is flat enough to add up in phase


class Fittings(NamedTuple):
    """The density and strength of a surface's small corners. The defaults are a vehicle's."""

    per_m2: float = 5.0
    mean_dbsm: float = -3.0
    deviation_db: float = 3.5


def block(
    rng: np.random.Generator,
    x_m: Interval,
    width_m: float,
    z_m: Interval,
    fittings: Fittings = Fittings(),
) -> Target:
    """A box on the centre line, with a flat panel on each wall and fittings all over."""
    low, high = np.array([x_m[0], -width_m / 2, z_m[0]]), np.array([x_m[1], width_m / 2, z_m[1]])
    middle, size = (low + high) / 2, high - low
    parts = [solid(low, high)]
    for normal in (_X, -_X, _Y, -_Y):
        along = np.cross(_Z, normal) * size
        centre = middle + normal * size / 2
        parts.append(plate(centre, along, _Z * size * _FLAT_SHARE))
        parts.append(_fittings(rng, centre, along, _Z * size, fittings))
    return join(*parts, _fittings(rng, middle + _Z * size / 2, _X * size, _Y * size, fittings))


def hull(
    rng: np.random.Generator, length_m: float, width_m: float, z_m: Interval, nose_m: float
) -> Target:
    """A block centred on the origin, whose first `nose_m` slope down as a glacis."""
    front, (bottom, top) = length_m / 2, z_m
    waist = (bottom + top) / 2
    slope = np.array([-nose_m, 0, top - waist])
    centre = np.array([front, 0, waist]) + slope / 2
    lamps = [corner([front - 0.2, side * 0.4 * width_m, waist + 0.2], _X, 2.0) for side in _SIDES]
    return join(
        block(rng, (-front, front - nose_m), width_m, z_m),
        solid([front - nose_m, -width_m / 2, bottom], [front, width_m / 2, waist]),
        plate(centre, _Y * width_m, slope),
        _fittings(rng, centre, _Y * width_m, slope),
        cylinder([front, 0, waist], _Y * width_m, 0.03),
        *lamps,
    )


def turret(rng: np.random.Generator, x_m: float, radius_m: float, z_m: Interval) -> Target:
    """A rounded turret: its shell, the crease where it meets the deck, and a cupola."""
    bottom, top = z_m
    core = 0.7 * radius_m
    parts = [
        solid([x_m - core, -core, bottom], [x_m + core, core, top]),
        dome([x_m, 0, top + 0.1], 0.3),
        _fittings(rng, np.array([x_m, 0, top]), 2 * core * _X, 2 * core * _Y),
    ]
    for angle in np.linspace(0, 2 * np.pi, 12, endpoint=False):
        outward = np.array([np.cos(angle), np.sin(angle), 0])
        foot = np.array([x_m, 0, bottom]) + radius_m * outward
        rcs_m2 = 2 * radius_m * (top - bottom) * 10 ** rng.normal(0, 0.3)
        parts.append(corner(foot, outward + 0.3 * _Z, rcs_m2, lobe_deg=40))
        parts.append(_fitting(rng, foot + _Z * rng.uniform(0, top - bottom), outward))
    return join(*parts)


def barrel(x_m: Interval, z_m: float, radius_m: float, y_m: float = 0.0) -> Target:
    """A gun that points forward: the tube, its mantlet, a collar and the muzzle."""
    root, tip = x_m
    return join(
        cylinder([(root + tip) / 2, y_m, z_m], (tip - root) * _X, radius_m),
        corner([root, y_m, z_m], _X, 30 * radius_m, lobe_deg=90),
        point([0.4 * root + 0.6 * tip, y_m, z_m], 0.5 * radius_m),
        corner([tip, y_m, z_m], _X, 4 * radius_m, lobe_deg=90),
    )


def wheels(axles_m: tuple[float, ...], width_m: float, radius_m: float) -> Target:
    """A wheel at both ends of each axle: a dished hub, and the arch above it."""
    parts = []
    for x in axles_m:
        for side in _SIDES:
            y, outward = side * width_m / 2, side * _Y
            parts.append(corner([x, y, radius_m], outward, 3 * radius_m, lobe_deg=80))
            for way in _SIDES:
                arch = [x - way * radius_m, y, 1.5 * radius_m]
                parts.append(corner(arch, outward + way * _X, 2 * radius_m))
    return join(*parts)


def tracks(length_m: float, width_m: float, road_wheels: int) -> Target:
    """Two tracks: road wheels, the ledge of each run, and the links around both ends."""
    end = 0.45 * length_m
    parts = []
    for side in _SIDES:
        y, outward = side * width_m / 2, side * _Y
        parts.append(dihedral([0, y, 0.1], 1.6 * end * _X, outward + _Z, 0.03))
        for x in np.linspace(-0.75 * end, 0.75 * end, road_wheels):
            parts.append(corner([x, y, 0.35], outward, 1.0, lobe_deg=90))
        for way in _SIDES:
            links = [way * length_m / 2, y - side * 0.25, 0.55]
            parts.append(dihedral(links, 0.45 * _Y, way * _X + 0.5 * _Z, 0.03))
            parts.append(corner(links, way * _X + 0.5 * outward, 2.0, lobe_deg=90))
    return join(*parts)


def cab(rng: np.random.Generator, x_m: Interval, width_m: float, z_m: Interval) -> Target:
    """A block with windows, through which its four inner corners shine."""
    parts = [block(rng, x_m, width_m, z_m)]
    for x, way in zip(x_m, (-1, 1), strict=True):
        for side in _SIDES:
            window = [x, side * width_m / 2, z_m[1] - 0.4]
            parts.append(corner(window, way * _X + side * _Y + 0.3 * _Z, 3.0))
    return join(*parts)


def cargo_bed(rng: np.random.Generator, x_m: Interval, width_m: float, floor_m: float) -> Target:
    """An open bed. The radar looks over the near wall into the far seams and corners."""
    parts = [block(rng, x_m, width_m, (floor_m - 0.3, floor_m))]
    for side in _SIDES:
        y = side * width_m / 2
        seam = (x_m[1] - x_m[0]) * _X
        parts.append(dihedral([sum(x_m) / 2, y, floor_m], seam, _Z - side * _Y, 0.05))
        for x, way in zip(x_m, (1, -1), strict=True):
            parts.append(corner([x, y, floor_m], way * _X - side * _Y + _Z, 6.0))
    return join(*parts)


def _fittings(
    rng: np.random.Generator,
    centre: np.ndarray,
    edge_a: np.ndarray,
    edge_b: np.ndarray,
    fittings: Fittings = Fittings(),
) -> Target:
    normal = np.cross(edge_a, edge_b)
    area_m2 = np.linalg.norm(normal)
    offsets = rng.uniform(-0.5, 0.5, (max(1, round(fittings.per_m2 * area_m2)), 2))
    positions = centre + offsets @ np.stack([edge_a, edge_b])
    return join(*(_fitting(rng, position, normal / area_m2, fittings) for position in positions))


def _fitting(
    rng: np.random.Generator,
    position: np.ndarray,
    normal: np.ndarray,
    fittings: Fittings = Fittings(),
) -> Target:
    """A small corner that stands proud of a surface, open to a random side away from it."""
    angle = rng.uniform(0, 2 * np.pi)
    opening = np.array([np.cos(angle), np.sin(angle), 0.2]) + normal * [1, 1, 0.2]
    level_dbsm = rng.normal(fittings.mean_dbsm, fittings.deviation_db)
    rcs_m2 = 10 ** ((level_dbsm - _DECK_LOSS_DB * abs(normal[2])) / 10)
    return corner(position + 0.05 * normal, opening, rcs_m2, rng.uniform(70, 150))
