"""How a mesh bends: sharply, as wedges that diffract, or gently, as curvature that spreads rays."""

import itertools
from typing import NamedTuple

import numpy as np
from scipy import sparse

from hrrpjax.sim.scene import Scene

_SHARP = np.radians(20.0)  # Narrow faces that bend by less stand for a smooth surface.
_FLAT = 1e-3  # radians
_CRACK = 0.02  # wavelengths, under which a gap between two faces is none
_SMOOTHINGS = 4


class Sides(NamedTuple):
    """The sides of all faces, `(3 * faces, ...)`. Side `i` is of the face `i // 3`.

    Attributes:
        edges: a number that the sides along one edge share.
        start_m: the edge's first vertex.
        along_m: from there to its second.
        inward: the unit vector in the face, at right angles to the edge.
        depth_m: how far the face reaches that way.
        gentle: `(2, pairs)`, the sides that are alone on their edge and bend gently there.
    """

    edges: np.ndarray
    start_m: np.ndarray
    along_m: np.ndarray
    inward: np.ndarray
    depth_m: np.ndarray
    gentle: np.ndarray


class Wedges(NamedTuple):
    """Segments of sharp edges. An open rim is a wedge with a full turn of air around it.

    Attributes:
        middle_m: `(segments, 3)`.
        along_m: `(segments, 3)`, from one end to the other.
        face: `(segments, 3)`, the unit vector from the edge into its first face. Turning it
            right-handedly about `along_m` sweeps through the air to the second.
        exterior: `(segments,)`, the angle of that sweep in radians, over π.
        reflection: `(segments,)`, the mean of the two faces'.
        is_outlined: `(segments, 2)`, of the two faces. See `find_outlined`.
        is_half: `(segments,)`, whether it speaks for its first face alone.
    """

    middle_m: np.ndarray
    along_m: np.ndarray
    face: np.ndarray
    exterior: np.ndarray
    reflection: np.ndarray
    is_outlined: np.ndarray
    is_half: np.ndarray

    def take(self, rows: np.ndarray) -> "Wedges":
        """Some segments, by their indices."""
        return Wedges(*(x.take(rows, 0) for x in self))

    def around(self, share: float) -> np.ndarray:
        """Unit vectors `(segments, 3)` from the edge, at a share of the way through the air."""
        turn = share * np.pi * self.exterior[:, None]
        return np.cos(turn) * self.face + np.sin(turn) * np.cross(_unit(self.along_m), self.face)


def find_sides(scene: Scene, wavelength_m: float) -> Sides:
    """Which faces meet where. Nothing here relies on their winding.

    A bend is gentle if a face is too narrow to have a flash of its own, which is so when the bend
    lies within its lobe. The wave then sees the smooth surface that the faces stand for.
    """
    ends = scene.faces.ravel(), np.roll(scene.faces, -1, 1).ravel()
    low, high, vertices_m = np.minimum(*ends), np.maximum(*ends), scene.vertices_m.astype("f")
    start_m, edges = vertices_m.take(low, 0), low * len(vertices_m) + high
    along_m = vertices_m.take(high, 0) - start_m
    inward = _unit(np.cross(scene.normals.repeat(3, 0), along_m))
    depth_m = _dot(inward, vertices_m.take(np.roll(scene.faces, -2, 1).ravel(), 0) - start_m)
    inward *= np.copysign(1, depth_m)[:, None]
    order = np.argsort(edges)
    starts = np.flatnonzero(np.diff(edges[order], prepend=-1, append=-1))
    pairs = order[starts[:-1][np.diff(starts) == 2] + np.arange(2)[:, None]]
    bends = np.linalg.norm(inward.take(pairs, 0).sum(0), axis=1)
    is_gentle = (bends < _SHARP) & (bends * np.abs(depth_m[pairs]).min(0) < wavelength_m / 2)
    is_gentle |= bends < _FLAT
    return Sides(edges, start_m, along_m, inward, np.abs(depth_m), pairs[:, is_gentle])


def find_curvatures(scene: Scene, sides: Sides, wavelength_m: float) -> np.ndarray:
    """Each face's shape operator `(faces, 3, 3)`, positive where it is convex toward its normal."""
    own, other, count = sides.gentle.ravel(), sides.gentle[::-1].ravel(), len(scene.faces)
    normals, inward = scene.normals.take(own // 3, 0), sides.inward.take(own, 0)
    bends = -np.arcsin(_dot(normals, sides.inward.take(other, 0)))
    is_smooth = np.abs(bends) * sides.depth_m[own] < wavelength_m / 2
    if not (np.abs(bends) * is_smooth > 1e-4).any():
        return np.zeros((count, 3, 3), np.float32)
    lengths_m = np.linalg.norm(sides.along_m, axis=1)
    moments = np.zeros((3 * count, 3), np.float32)
    moments[own] = inward * (is_smooth * bends * lengths_m[own] / 2)[:, None]
    totals = moments.reshape(-1, 3, 3).swapaxes(1, 2) @ sides.inward.reshape(-1, 3, 3)
    # The estimate is right only on average over a few faces, so like ones share theirs.
    areas_m2 = (lengths_m * sides.depth_m / 2)[::3]
    is_like = np.abs(np.log(sides.depth_m[own] / sides.depth_m[other])) < 1.5
    signs = np.sign(_dot(normals, scene.normals.take(other // 3, 0))) * is_smooth * is_like
    mixing = sparse.csr_array((signs, (own // 3, other // 3)), (count, count))
    mixing, totals = mixing + sparse.eye_array(count, dtype=np.float32), totals.reshape(-1, 9)
    for _ in range(_SMOOTHINGS):
        totals, areas_m2 = mixing @ totals, abs(mixing) @ areas_m2
    return (totals / areas_m2[:, None]).reshape(-1, 3, 3).astype(np.float32)


def find_outlined(scene: Scene, sides: Sides) -> np.ndarray:
    """Which faces `(faces,)` lie in a plane that ends only in wedges, and in no gentle bend."""
    planes = scene.planes[sides.gentle // 3]
    return ~np.isin(scene.planes, planes[:, planes[0] != planes[1]])


def find_wedges(
    scene: Scene, sides: Sides, is_outlined: np.ndarray, wavelength_m: float, longest_m: float
) -> Wedges:
    """Each gap between the faces around an edge that is not half a turn.

    Some gaps lie inside the body, where no ray sees them.
    """
    rows = np.delete(np.arange(len(sides.edges)), sides.gentle.ravel())
    tangents, inward = _unit(sides.along_m[rows]), sides.inward[rows]
    zero = _unit(np.cross(tangents, np.eye(3)[np.abs(tangents).argmin(1)]))
    angles = np.arctan2(_dot(inward, np.cross(tangents, zero)), _dot(inward, zero))
    order = np.lexsort((angles, sides.edges[rows]))
    rows, angles, edges = rows[order], angles[order], sides.edges[rows[order]]
    is_last = np.diff(edges, append=-1) != 0
    nexts = np.where(is_last, np.searchsorted(edges, edges), np.arange(len(rows)) + 1)
    gaps = angles[nexts] - angles + 2 * np.pi * is_last

    counts = np.ceil(np.linalg.norm(sides.along_m[rows], axis=1) / longest_m).astype(int)
    cut = np.repeat(np.arange(len(rows)), counts * _is_bent(gaps))
    own, places = rows[cut], np.arange(len(cut)) - np.searchsorted(cut, cut) + 0.5
    along_m = sides.along_m[own] / counts[cut, None]
    faces = np.stack([own, rows[nexts[cut]]], 1) // 3
    found = Wedges(
        sides.start_m[own] + along_m * places[:, None],
        along_m,
        sides.inward[own],
        gaps[cut] / np.pi,
        scene.reflection[faces].mean(1),
        is_outlined[faces],
        np.zeros(len(cut), bool),
    )
    radius_m = max(_CRACK * wavelength_m, 20 * scene.clearance_m)
    found = _narrowed(scene, found, radius_m)
    is_kept = _is_bent(np.pi * found.exterior)
    is_kept &= scene.ground is None or found.middle_m[:, 2] > radius_m
    found = found.take(np.flatnonzero(is_kept))
    return Wedges(*(x.astype("F" if np.iscomplexobj(x) else "f") for x in found))


def _narrowed(scene: Scene, wedges: Wedges, radius_m: float) -> Wedges:
    """Where another face crosses a gap, each of its own two gets the half wedge up to that one.

    That happens at a crack, where the other face finds the other half, and at the rim of a part
    that stands on another.
    """

    def sweep(wedges: Wedges) -> Wedges:
        arc = [radius_m * wedges.around(x) for x in np.linspace(0.03, 0.97, 7)]
        exterior, tangents = wedges.exterior.copy(), _unit(wedges.along_m)
        is_met = np.zeros(len(exterior), bool)
        for start_m, stop_m in itertools.pairwise(arc):
            faces, reach = scene.cast(wedges.middle_m + start_m, stop_m - start_m)
            met = np.flatnonzero((faces >= 0) & (reach < 1) & ~is_met)
            ahead = np.cross(tangents[met], scene.normals[faces[met]])
            ahead *= np.copysign(1, _dot(ahead, (start_m + stop_m)[met]))[:, None]
            face = wedges.face[met]
            turn = np.arctan2(_dot(ahead, np.cross(tangents[met], face)), _dot(ahead, face))
            exterior[met], is_met[met] = np.minimum(turn / np.pi % 2, exterior[met]), True
        return wedges._replace(exterior=exterior, is_half=is_met)

    forth = sweep(wedges)
    some = wedges.take(np.flatnonzero(forth.is_half))
    turned = some._replace(face=some.around(1.0), is_outlined=some.is_outlined[:, ::-1])
    back = sweep(turned._replace(along_m=-some.along_m))
    return Wedges(*map(np.concatenate, zip(forth, back, strict=True)))


def _is_bent(gaps: np.ndarray) -> np.ndarray:
    return (gaps > _SHARP) & (np.abs(gaps - np.pi) > _FLAT)


def _unit(x: np.ndarray) -> np.ndarray:
    return x / np.sqrt(_dot(x, x))[:, None]


def _dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", a, b)
