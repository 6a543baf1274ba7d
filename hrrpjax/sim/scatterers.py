"""Targets as scattering centres, and the canonical shapes that they are made of.

Axes are x forward, y left and z up from the ground, in metres. Targets are built on the host.
"""

from collections.abc import Mapping
from typing import NamedTuple

import jax
import numpy as np
from numpy.typing import ArrayLike

from hrrpjax.signal import SPEED_OF_LIGHT_M_S

REFERENCE_HZ = 10e9
_WAVELENGTH_M = SPEED_OF_LIGHT_M_S / REFERENCE_HZ

Array = jax.Array | np.ndarray


class Target(NamedTuple):
    """Scattering centres, and the solid boxes that hide them.

    Seen from the unit vector `u` at frequency `f`, a centre's amplitude is

        amplitude * (j f / 10 GHz)^exponent * max(u . normal, 0)^directivity
                  * sinc(2 f u . edges[0] / c) * sinc(2 f u . edges[1] / c)

    Attributes:
        position_m: `(centres, 3)`.
        amplitude: `(centres,)`, the square root of the peak cross-section in m² at 10 GHz.
        exponent: `(centres,)`: 1 for flat faces and corners, 1/2 for one curvature, 0 for two.
        normal: `(centres, 3)`, the unit vector along which each is brightest.
        directivity: `(centres,)`, 0 for a centre that looks alike from all sides.
        edges_m: `(centres, 2, 3)`, the vectors along which each extends, or zeros.
        radius_m: `(centres,)`, how far a curved surface brings the echo toward the radar.
        boxes_m: `(boxes, 2, 3)`, the low and the high corner of each solid.
    """

    position_m: Array
    amplitude: Array
    exponent: Array
    normal: Array
    directivity: Array
    edges_m: Array
    radius_m: Array
    boxes_m: Array


def point(position_m: ArrayLike, rcs_m2: float = 1.0) -> Target:
    """A centre of the same cross-section from every side and at every frequency."""
    return _centre(position_m, rcs_m2)


def corner(position_m: ArrayLike, normal: ArrayLike, rcs_m2: float, lobe_deg: float = 60) -> Target:
    """A trihedral or a cavity, open toward `normal`, with a half-power lobe `lobe_deg` wide."""
    return _centre(position_m, rcs_m2, 1.0, normal, _directivity(lobe_deg))


def plate(position_m: ArrayLike, edge_a_m: ArrayLike, edge_b_m: ArrayLike) -> Target:
    """A flat rectangle that faces `edge_a x edge_b`, with a peak of `4 pi area² / wavelength²`."""
    normal = np.cross(np.asarray(edge_a_m), np.asarray(edge_b_m))
    rcs_m2 = 4 * np.pi * (normal @ normal) / _WAVELENGTH_M**2
    return _centre(position_m, rcs_m2, 1.0, normal, 1.0, (edge_a_m, edge_b_m))


def dihedral(position_m: ArrayLike, seam_m: ArrayLike, normal: ArrayLike, face_m: float) -> Target:
    """Two faces `face_m` deep at a right angle along `seam_m`, open toward `normal`.

    The peak is `8 pi (seam * face / wavelength)²`. The lobe is narrow along the seam, wide across.
    """
    rcs_m2 = 8 * np.pi * (np.linalg.norm(np.asarray(seam_m)) * face_m / _WAVELENGTH_M) ** 2
    return _centre(position_m, rcs_m2, 1.0, normal, _directivity(45), (seam_m, np.zeros(3)))


def cylinder(position_m: ArrayLike, axis_m: ArrayLike, radius_m: float) -> Target:
    """A tube along `axis_m`, with a broadside peak of `2 pi radius length² / wavelength`."""
    rcs_m2 = 2 * np.pi * radius_m * np.square(axis_m).sum() / _WAVELENGTH_M
    return _centre(position_m, rcs_m2, 0.5, edges_m=(axis_m, np.zeros(3)), radius_m=radius_m)


def dome(position_m: ArrayLike, radius_m: float) -> Target:
    """A spherical surface, with a cross-section of `pi radius²`."""
    return _centre(position_m, np.pi * radius_m**2, radius_m=radius_m)


def solid(low_m: ArrayLike, high_m: ArrayLike) -> Target:
    """A box that hides what lies behind it, and does not itself scatter."""
    nothing: Target = jax.tree.map(lambda x: x[:0], point(low_m))
    return nothing._replace(boxes_m=np.array([[low_m, high_m]], float))


def join(*parts: Target) -> Target:
    """One target made of all `parts`.

    >>> join(point([0, 0, 1]), point([2, 0, 1])).position_m.shape
    (2, 3)
    """
    return Target(*(np.concatenate(field) for field in zip(*parts, strict=True)))


def pad(target: Target, centres: int, boxes: int) -> Target:
    """Add silent centres and empty boxes, so that different targets share one compilation."""

    def grow(x: Array, size: int) -> np.ndarray:
        return np.pad(x, [(0, size - len(x))] + [(0, 0)] * (x.ndim - 1))

    fields = target._asdict().items()
    return Target(**{name: grow(x, boxes if name == "boxes_m" else centres) for name, x in fields})


def pad_alike(targets: Mapping[str, Target]) -> dict[str, Target]:
    """`pad` each target to the size of the largest."""
    centres = max(len(target.position_m) for target in targets.values())
    boxes = max(len(target.boxes_m) for target in targets.values())
    return {name: pad(target, centres, boxes) for name, target in targets.items()}


def _directivity(lobe_deg: float) -> float:
    """The power of a cosine whose square is one half at `lobe_deg / 2`."""
    return float(np.log(0.5) / (2 * np.log(np.cos(np.radians(lobe_deg / 2)))))


def _centre(
    position_m: ArrayLike,
    rcs_m2: float,
    exponent: float = 0.0,
    normal: ArrayLike = (0, 0, 1),
    directivity: float = 0.0,
    edges_m: tuple[ArrayLike, ArrayLike] = ((0, 0, 0), (0, 0, 0)),
    radius_m: float = 0.0,
) -> Target:
    unit = np.asarray(normal) / np.linalg.norm(np.asarray(normal))
    fields = (position_m, np.sqrt(rcs_m2), exponent, unit, directivity, edges_m, radius_m)
    return Target._make([*(np.array([x], float) for x in fields), np.zeros((0, 2, 3))])
