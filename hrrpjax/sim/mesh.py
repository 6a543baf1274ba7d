"""Targets as triangles: reading them from CAD files, and bringing them into our axes."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hrrpjax.data import MAX_BYTES, check_size, replacing

MESH_SUFFIXES = (".stl", ".obj", ".ply", ".gltf", ".glb")
UNITS_M = {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254, "ft": 0.3048}
METAL = -1.0


class Mesh(NamedTuple):
    """A surface of triangles. Each reflects from both sides, so their winding does not matter.

    Axes are x forward, y left and z up, in metres.

    Attributes:
        vertices_m: `(vertices, 3)`.
        faces: `(faces, 3)`, indices of vertices.
        reflection: the reflection coefficient of all faces, or of each `(faces,)`. It may be
            complex. Metal has -1, and a perfect absorber 0.
    """

    vertices_m: np.ndarray
    faces: np.ndarray
    reflection: np.ndarray | complex = METAL

    @property
    def bounds_m(self) -> np.ndarray:
        """The low and the high corner `(2, 3)` of the box around it."""
        used = np.asarray(self.vertices_m, float)[np.unique(self.faces)]
        return np.stack([used.min(0), used.max(0)])

    @property
    def size_m(self) -> np.ndarray:
        """Its length, width and height."""
        return np.ptp(self.bounds_m, axis=0)

    def moved(self, offset_m: ArrayLike) -> "Mesh":
        """The same mesh in another place."""
        return self._replace(vertices_m=self.vertices_m + np.asarray(offset_m))


def join_meshes(*parts: Mesh) -> Mesh:
    """One mesh made of all `parts`, which may overlap."""
    starts = np.cumsum([0, *(len(x.vertices_m) for x in parts[:-1])])
    return Mesh(
        np.vstack([x.vertices_m for x in parts]),
        np.vstack([x.faces + start for x, start in zip(parts, starts, strict=True)]),
        np.concatenate([np.broadcast_to(x.reflection, len(x.faces)) for x in parts]),
    )


def load_mesh(
    path: Path | str,
    *,
    units: str | None = None,
    length_m: float | None = None,
    nose: str = "+x",
    up: str = "+z",
    reflection: Mapping[str, complex] | None = None,
) -> Mesh:
    """Read an STL, OBJ, PLY or glTF file. Its origin stays where it is.

    Args:
        path: the file.
        units: the file's: `m` (the default), `cm`, `mm`, `in` or `ft`.
        length_m: in place of `units`, the length along the nose's axis to which it is scaled.
        nose: the file's axis that points forward, such as `-x`.
        up: the one that points up. Most glTF files have `+y`, with the nose at `+z`.
        reflection: coefficients for some parts, by their names in `mesh_parts`. Others are metal.

    Raises:
        ValueError: the file holds no surface, or the options contradict it or each other.
    """
    forward, upward = _axis("nose", nose), _axis("up", up)
    if forward @ upward:
        raise ValueError(f"`nose` and `up` must be different axes, not {nose} and {up}")
    if units is not None and length_m is not None:
        raise ValueError("give `units` or `length_m`, not both")
    if (scale := UNITS_M.get((units or "m").lower())) is None:
        raise ValueError(f"`units` is one of {', '.join(UNITS_M)}, not {units!r}")
    parts, reflection = mesh_parts(path), reflection or {}
    if strange := [name for name in reflection if name not in parts]:
        known = ", ".join(list(parts)[:20])
        raise ValueError(f"{path}: `reflection` names {strange[0]!r}, and its parts are {known}")
    mesh = join_meshes(*(x._replace(reflection=reflection.get(n, METAL)) for n, x in parts.items()))
    turn = np.stack([forward, np.cross(upward, forward), upward], 1)
    mesh = mesh._replace(vertices_m=mesh.vertices_m @ turn)
    if length_m is not None:
        if not (0 < length_m < np.inf and mesh.size_m[0] > 0):
            raise ValueError(f"{path}: `length_m` must be positive, and the mesh long along `nose`")
        scale = length_m / mesh.size_m[0]
    return mesh._replace(vertices_m=mesh.vertices_m * scale)


def mesh_parts(path: Path | str) -> dict[str, Mesh]:
    """A file's named solids, objects or meshes, as placed in it and in its own units and axes."""
    import trimesh  # It takes half a second to import, and only files need it.

    if (path := Path(path)).suffix.lower() not in MESH_SUFFIXES:
        raise ValueError(f"{path}: export the mesh as one of {', '.join(MESH_SUFFIXES)}")
    check_size(path.stat().st_size, MAX_BYTES)
    options: Any = {"skip_materials": True, "split_objects": True, "split_groups": True}
    try:
        scene = trimesh.load_scene(path, process=False, group_material=False, **options)
    except Exception as error:  # A damaged file can raise anything in the parsers.
        raise ValueError(f"{path}: it cannot be read as a mesh ({error})") from error
    found: dict[str, list[Mesh]] = {}
    for node in scene.graph.nodes_geometry:
        placing, name = scene.graph[node]
        if isinstance(part := scene.geometry[name], trimesh.Trimesh) and len(part.faces):
            vertices = trimesh.transform_points(part.vertices, placing)
            found.setdefault(str(name), []).append(Mesh(vertices, np.asarray(part.faces)))
    if not found:
        raise ValueError(f"{path}: it holds no triangles, or it is cut short")
    try:
        return {name: check_mesh(join_meshes(*map(check_mesh, own))) for name, own in found.items()}
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error


def save_mesh(path: Path | str, mesh: Mesh) -> None:
    """Write the triangles, without their reflection coefficients, as STL, OBJ, PLY or GLB."""
    import trimesh

    with replacing(path := Path(path)) as file:
        whole = trimesh.Trimesh(mesh.vertices_m, mesh.faces, process=False)
        whole.export(file, path.suffix[1:].lower())


def check_mesh(mesh: Mesh) -> Mesh:
    """The mesh as arrays, with a coefficient for each face, or `ValueError`."""
    vertices, faces = np.asarray(mesh.vertices_m, float), np.asarray(mesh.faces)
    if vertices.shape[1:] != (3,) or faces.shape[1:] != (3,) or not len(faces):
        raise ValueError("a mesh has vertices (n, 3), and one or more faces (n, 3)")
    if faces.min() < 0 or faces.max() >= len(vertices):
        raise ValueError("a face names a vertex that the mesh does not have")
    if not np.isfinite(vertices[faces]).all():
        raise ValueError("a vertex of the mesh is not finite")
    if not (np.abs(mesh.reflection) <= 1 + 1e-9).all():
        raise ValueError("`reflection` must be at most 1 in magnitude")
    return Mesh(vertices, faces, np.broadcast_to(mesh.reflection, len(faces)))


def _axis(option: str, name: str) -> np.ndarray:
    if (letter := name.lower().strip("+-")) not in ("x", "y", "z"):
        raise ValueError(f"`{option}` is an axis such as +x or -z, not {name!r}")
    return np.eye(3)["xyz".index(letter)] * (-1 if "-" in name else 1)
