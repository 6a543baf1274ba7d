"""A mesh made ready for rays: welded, cleaned, centred and handed to Embree."""

from typing import Any, NamedTuple

import numpy as np

from hrrpjax.sim.ground import Ground
from hrrpjax.sim.mesh import Mesh, check_mesh

_WELD = 1e-6  # of the mesh's radius, within which vertices are one
_CLEARANCE = 1e-5  # likewise, by which a ray starts off its surface, over the rounding error
_FLAT = 2e-4  # radians, and radii, within which faces lie in one plane


class Scene(NamedTuple):
    """Geometry relative to `centre_m`, which lies on the ground if there is one.

    Attributes:
        caster: Embree's scene.
        vertices_m: `(vertices, 3)`.
        faces: `(faces, 3)`, with no repeats and none of zero area.
        normals: `(faces, 3)`, of unit length and either sign.
        reflection: `(faces,)`.
        planes: `(faces,)`, a hash that faces of one plane and material share.
        centre_m: `(3,)`, in the mesh's own frame.
        bounds_m: `(2, 3)`, the corners of the box around the vertices.
        radius_m: of the sphere around that centre that holds the mesh.
        area_m2: of all faces.
        ground: or `None` in free space.
    """

    caster: Any
    vertices_m: np.ndarray
    faces: np.ndarray
    normals: np.ndarray
    reflection: np.ndarray
    planes: np.ndarray
    centre_m: np.ndarray
    bounds_m: np.ndarray
    radius_m: float
    area_m2: float
    ground: Ground | None

    @property
    def clearance_m(self) -> float:
        """How far off a surface a ray must start, so as not to hit it again."""
        return _CLEARANCE * self.radius_m

    def cast(self, origins_m: np.ndarray, directions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For rays `(rays, 3)`, the face that each hits or -1, and the distance to it."""
        found = self.caster.run(*_rays(origins_m, directions), output=1)
        return found["primID"], found["tfar"]

    def is_clear(
        self, origins_m: np.ndarray, directions: np.ndarray, reach: np.ndarray | None = None
    ) -> np.ndarray:
        """Whether each ray meets no face, within `reach` times its direction's length."""
        limits = None if reach is None else reach.astype(np.float32)
        return self.caster.run(*_rays(origins_m, directions), limits, query="OCCLUDED") < 0

    def sees_by_ground(self, points_m: np.ndarray, up: np.ndarray) -> np.ndarray:
        """Whether each point sees the image of the radar, which lies along the unit vector `up`."""
        down, reach = up * [1, 1, -1], points_m[:, 2] / max(up[2], 1e-9)
        is_seen = self.is_clear(points_m, down, reach)
        near = is_seen & (reach < 2 * self.radius_m)
        feet_m = points_m[near] + reach[near, None] * down + [0, 0, self.clearance_m]
        is_seen[near] = self.is_clear(feet_m, up)
        return is_seen


def make_scene(mesh: Mesh, ground: Ground | None = None) -> Scene:
    """Holes and flipped normals do no harm. Repeated and zero-area faces are dropped."""
    from embreex import mesh_construction, rtcore_scene  # Only tracing needs the native library.

    mesh = check_mesh(mesh)
    bounds_m = mesh.bounds_m
    centre_m = bounds_m.mean(0)
    if ground is not None:
        centre_m[2] = bounds_m[0, 2] if ground.height_m is None else ground.height_m
        if centre_m[2] > bounds_m[1, 2]:
            raise ValueError("the whole mesh lies under the ground")
    used, faces = np.unique(mesh.faces, return_inverse=True)
    vertices_m = mesh.vertices_m[used] - centre_m
    radius_m = float(np.linalg.norm(vertices_m, axis=1).max()) or 1.0
    _, firsts, owners = np.unique(_hash(vertices_m / (_WELD * radius_m)), True, True)
    vertices_m, faces = vertices_m[firsts], owners[faces.reshape(-1, 3)]

    sides = vertices_m[faces[:, 1:]] - vertices_m[faces[:, :1]]
    normals = np.cross(sides[:, 0], sides[:, 1])
    areas_m2 = np.linalg.norm(normals, axis=1) / 2
    kept = np.unique(_hash(np.sort(faces, 1)), return_index=True)[1]
    kept = kept[areas_m2[kept] > _WELD * radius_m * np.abs(sides[kept]).max((1, 2))]
    if not len(kept):
        raise ValueError("no face of the mesh has any area")
    faces, normals = faces[kept], normals[kept] / (2 * areas_m2[kept, None])
    normals *= np.where(normals @ [0.31, 0.53, 0.79] < 0, -1, 1)[:, None]
    reflection = np.asarray(mesh.reflection, complex)[kept]
    offsets = (normals * vertices_m[faces[:, 0]]).sum(1) / radius_m
    planes = _hash(np.c_[normals, 20 * offsets, reflection.real, reflection.imag] / _FLAT)

    caster = rtcore_scene.EmbreeScene(robust=True)  # so that no ray slips between two faces
    mesh_construction.TriangleMesh(caster, vertices_m.astype(np.float32), faces.astype(np.int32))
    surface = normals.astype(np.float32), reflection, (planes >> 32).astype(np.uint32)
    sizes = bounds_m - centre_m, radius_m, float(areas_m2[kept].sum())
    scene = Scene(caster, vertices_m, faces, *surface, centre_m, *sizes, ground)
    scene.cast(vertices_m[:1], normals[:1])  # Embree builds its tree now, and not in a thread.
    return scene


def _rays(origins_m: np.ndarray, directions: np.ndarray) -> list[np.ndarray]:
    return [np.ascontiguousarray(x, np.float32) for x in np.broadcast_arrays(origins_m, directions)]


def _hash(rows: np.ndarray) -> np.ndarray:
    """64 bits for each row `(rows, columns)`, once it is rounded to integers."""
    mixed = np.ones(len(rows), np.uint64)
    for column in np.rint(rows).astype(np.int64).view(np.uint64).T:
        mixed = (mixed ^ (mixed >> 29) ^ column) * np.uint64(0x9E3779B97F4A7C15)
    return mixed
