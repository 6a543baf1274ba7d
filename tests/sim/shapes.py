"""Meshes whose echoes have closed forms."""

import numpy as np
import trimesh

from hrrpjax import sim

C = 299_792_458.0
WAVELENGTH = C / 10e9


def quad(corner, a, b):
    corner, a, b = np.array([corner, a, b], float)
    corners = np.array([corner, corner + a, corner + a + b, corner + b])
    return sim.Mesh(corners, np.array([[0, 1, 2], [0, 2, 3]]))


def plate(width=0.5, height=0.4):
    return quad([0, -width / 2, -height / 2], [0, width, 0], [0, 0, height])


def dihedral(side=0.5):
    """Open toward +x, with its seam along z through the origin."""
    return sim.join_meshes(
        *(
            quad([0, 0, -side / 2], [side / 2**0.5, y * side / 2**0.5, 0], [0, 0, side])
            for y in (1, -1)
        )
    )


def trihedral(side=0.6):
    corners = np.vstack([np.zeros(3), side * np.eye(3)])
    return sim.Mesh(corners, np.array([[0, 1, 2], [0, 2, 3], [0, 3, 1]]))


def made(kind, *args, **options):
    mesh = getattr(trimesh.creation, kind)(*args, **options)
    return sim.Mesh(np.asarray(mesh.vertices), np.asarray(mesh.faces))


def dbsm(echoes):
    return 20 * np.log10(np.abs(echoes) + 1e-12)
