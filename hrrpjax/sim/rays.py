"""Shooting and bouncing rays: which paths lead from the radar back to it.

Each ray stands for a square tube. Where neighbouring rays meet the same planes in the same order,
the tube's integral is exact however wide it is. So tubes start wide, and are quartered only where
neighbours part ways or an edge is in sight. The work follows the outlines, and not the area.
"""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hrrpjax.sim.scene import Scene

WIDEST = 16  # tubes, in units of the finest

_TILE = 1024  # finest tubes along a side of the part of the aperture that is held at once
_RAYS_AT_ONCE = 2**15
# The grid is turned by the golden slope. Then its steps along an upright or level edge average
# out, where on a grid in line with the edge they would add up.
_TURN = np.arctan((np.sqrt(5) - 1) / 2)


class View(NamedTuple):
    """Unit vectors `(3,)` toward the radar and along its polarisations, and the grid's `(2, 3)`."""

    toward: np.ndarray
    horizontal: np.ndarray
    vertical: np.ndarray
    grid: np.ndarray


def view_from(aspect_deg: float, depression_deg: float) -> View:
    """As `line_of_sight`, in double precision, which the phase of a far-off origin needs."""
    aspect, depression = np.radians([aspect_deg, depression_deg])
    horizontal = np.array([-np.sin(aspect), np.cos(aspect), 0])
    toward = np.append(np.cos(depression) * np.cross(horizontal, [0, 0, 1])[:2], np.sin(depression))
    vertical = np.cross(toward, horizontal)
    turn = np.array([[np.cos(_TURN), np.sin(_TURN)], [-np.sin(_TURN), np.cos(_TURN)]])
    return View(toward, horizontal, vertical, turn @ [horizontal, vertical])


class Tubes(NamedTuple):
    """Tubes that end on a face which the radar can see.

    Attributes:
        chain: `(bounces, tubes)`, each face that it met, from 1, negative if it came there by way
            of the ground, and 0 after the last.
        legs_m: `(bounces, tubes)`, how far it went to each.
        point_m: `(tubes, 3)`, where it met the last.
        path_m: `(tubes,)`, out and back, less that of an echo from the scene's centre.
        width: `(tubes,)`, in units of the finest.
        leaves_by_ground: `(tubes,)`, whether its echo goes back by way of the ground.
    """

    chain: np.ndarray
    legs_m: np.ndarray
    point_m: np.ndarray
    path_m: np.ndarray
    width: np.ndarray
    leaves_by_ground: np.ndarray


class _Hits(NamedTuple):
    """The rays that radiate from one bounce, and the first four fields of their `Tubes`."""

    rays: np.ndarray
    chain: np.ndarray
    legs_m: np.ndarray
    point_m: np.ndarray
    path_m: np.ndarray
    leaves_by_ground: bool

    def tubes(self, is_final: np.ndarray, width: int) -> Tubes:
        own = np.flatnonzero(is_final[self.rays])
        marks = np.full(len(own), width, np.float32), np.full(len(own), self.leaves_by_ground)
        history = self.chain.take(own, 1), self.legs_m.take(own, 1)
        return Tubes(*history, self.point_m.take(own, 0), self.path_m[own], *marks)


def shoot(
    scene: Scene, view: View, spacing_m: float, bounces: int, outlines_m: np.ndarray
) -> Iterator[Tubes]:
    """All tubes of one aspect, a bounded number at a time.

    Args:
        scene: the target.
        view: the radar's.
        spacing_m: the width of the finest tubes.
        bounces: the most faces that a ray meets.
        outlines_m: the ends `(segments, 2, 3)` of edges that are in sight, up to `WIDEST` tubes
            long. Tubes along them are finest, so that no thin part slips between wide ones.
    """
    corners_m = np.array([*itertools.product(*scene.bounds_m.T)])
    if scene.ground is not None:
        corners_m = np.vstack([corners_m, corners_m * [1, 1, -1]])
    corners = corners_m @ view.grid.T / spacing_m
    low, high = corners.min(0) - WIDEST, corners.max(0) + WIDEST
    ends = outlines_m @ (view.grid.T / spacing_m)
    steps = (np.arange(WIDEST // 2)[:, None, None] + 0.5) / (WIDEST // 2)
    seeds = (ends[:, 0] - low + steps * (ends[:, 1] - ends[:, 0])).reshape(-1, 2).astype(np.int32)
    tiles, seeds = np.divmod(seeds.T.copy(), _TILE)
    for row, column in np.ndindex(*np.ceil((high - low) / _TILE).astype(int)):
        start, own = low + _TILE * np.array([row, column]), (tiles[0] == row) & (tiles[1] == column)
        shape = np.ceil(np.minimum(high - start, _TILE) / WIDEST).astype(int)
        yield from _refine(scene, view, spacing_m, bounces, start, shape, seeds[:, own])


def _refine(
    scene: Scene,
    view: View,
    spacing_m: float,
    bounces: int,
    start: np.ndarray,
    shape: np.ndarray,
    seeds: np.ndarray,
) -> Iterator[Tubes]:
    """One tile of `shape` widest tubes. `start` and `seeds` are in units of the finest."""
    cells, routes, width = (
        np.indices(tuple(shape)).reshape(2, -1),
        np.zeros(shape, np.uint32),
        WIDEST,
    )
    while count := cells.shape[1]:
        found = []
        for first in range(0, count, _RAYS_AT_ONCE):
            own = cells[:, first : first + _RAYS_AT_ONCE]
            origins_m = (start + width * (own.T + 0.5)) @ (spacing_m * view.grid)
            route, hits = _bounce(scene, view, origins_m, bounces)
            if width == 1:
                yield from (x.tubes(np.ones(len(route), bool), 1) for x in hits)
            else:
                routes[*own] = route
                found += [x._replace(rays=x.rays + first) for x in hits]
        if width == 1:
            return
        is_mixed = np.zeros(routes.shape, bool)
        for marks, values in ((is_mixed, routes), (is_mixed.T, routes.T)):
            differs = values[1:] != values[:-1]
            marks[1:] |= differs
            marks[:-1] |= differs
        is_mixed[*(seeds // width)] = True
        is_split = is_mixed[*cells]
        yield from (x.tubes(~is_split, width) for x in found)
        quarters = np.indices((2, 2)).reshape(2, 1, 4)
        cells, width = (2 * cells[:, is_split, None] + quarters).reshape(2, -1), width // 2
        routes = routes.repeat(2, 0).repeat(2, 1) if width > 1 else routes


def _bounce(
    scene: Scene, view: View, origins_m: np.ndarray, bounces: int
) -> tuple[np.ndarray, list[_Hits]]:
    """Follow rays through points `(rays, 3)`. Rays that go the same way share a hash."""
    toward, mirror = view.toward.astype(np.float32), np.array([1, 1, -1], np.float32)
    lead_m, rays = 1.01 * scene.radius_m, np.arange(len(origins_m))
    points = (origins_m + lead_m * view.toward).astype(np.float32)
    directions, path = np.tile(-toward, (len(rays), 1)), np.full(len(rays), -lead_m, np.float32)
    routes, chain, hits = np.zeros(len(rays), np.uint32), np.zeros((0, len(rays)), np.int32), []
    legs = chain.astype(np.float32)
    for bounce in range(bounces):
        before = path.copy()
        faces, distances, by_ground = _advance(scene, points, directions, path)
        if not len(on := np.flatnonzero(faces >= 0)):
            break
        rays, faces, distances, by_ground = rays[on], faces[on], distances[on], by_ground[on]
        directions, normals = directions.take(on, 0), scene.normals.take(faces, 0)
        points, path = points.take(on, 0) + distances[:, None] * directions, path[on] + distances
        chain = np.vstack([chain.take(on, 1), np.where(by_ground, -1 - faces, 1 + faces)])
        legs = np.vstack([legs.take(on, 1), path - before[on]])
        cosines = np.einsum("ij,ij->i", directions, normals)
        normals *= np.copysign(1, -cosines)[:, None]
        lifted = points + scene.clearance_m * normals
        route = scene.planes[faces] + by_ground
        for leaves_by_ground in (False, True)[: 1 + (scene.ground is not None)]:
            way = toward * mirror if leaves_by_ground else toward
            seen = np.flatnonzero(normals @ way > 0)
            if leaves_by_ground:
                seen = seen[scene.sees_by_ground(lifted.take(seen, 0), toward)]
            elif bounce or scene.ground is not None:
                seen = seen[scene.is_clear(lifted.take(seen, 0), way)]
            route[seen] += 2 << leaves_by_ground
            ends = points.take(seen, 0)
            history, whole = (chain.take(seen, 1), legs.take(seen, 1)), path[seen] - ends @ way
            hits.append(_Hits(rays[seen], *history, ends, whole, leaves_by_ground))
        routes[rays] = routes[rays] * np.uint32(0x9E3779B1) + route
        cosines = np.abs(cosines)
        directions += 2 * cosines[:, None] * normals
        points, path = lifted, path + scene.clearance_m * cosines
    return routes, hits


def _advance(
    scene: Scene, points: np.ndarray, directions: np.ndarray, path: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The next face, the distance, and whether the ground came first, which moves rays in place."""
    if scene.ground is None:
        return *scene.cast(points, directions), np.zeros(len(points), bool)
    was_under = points[:, 2] < 0  # These met the ground before they came near the target.
    points[was_under, 2] *= -1
    directions[was_under, 2] *= -1
    faces, distances = scene.cast(points, directions)
    reach = points[:, 2] / np.maximum(-directions[:, 2], 1e-9)
    is_first = reach < np.minimum(distances + scene.clearance_m, 4 * scene.radius_m)
    down = np.flatnonzero(is_first & (directions[:, 2] < 0))
    points[down] += reach[down, None] * directions[down]
    points[down, 2] = scene.clearance_m / 2
    directions[down, 2] *= -1
    path[down] += reach[down]
    faces[down], distances[down] = scene.cast(points[down], directions[down])
    was_under[down] = True
    return faces, distances, was_under
