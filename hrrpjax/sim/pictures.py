"""What a mesh looks like, and where on it the echo comes from."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from scipy import ndimage

from hrrpjax.sim.mesh import Mesh
from hrrpjax.sim.rays import view_from
from hrrpjax.sim.scene import Scene
from hrrpjax.sim.tracing import check_job, echo_sources, make_tracer

_VOXELS, _PIXELS = 64, 600  # along the mesh's longest side


class Picture(NamedTuple):
    """A view of a mesh.

    Attributes:
        shade: `(rows, columns)` from the bottom left: the cosine of incidence, or NaN off the mesh.
        axes: `(2, 3)`, the unit vectors to the right and up.
        extent_m: `(2, 2)`, the first and the last place along each.
    """

    shade: np.ndarray
    axes: np.ndarray
    extent_m: np.ndarray


class EchoMap(NamedTuple):
    """Places `(places, 3)` on a mesh, and the cross-section of the patch around each."""

    position_m: np.ndarray
    rcs_m2: np.ndarray


def picture(scene: Scene, aspect_deg: float, depression_deg: float) -> Picture:
    """The mesh as it looks from one direction, lit from there."""
    view = view_from(aspect_deg, depression_deg)
    axes = np.stack([view.horizontal, view.vertical])
    seen_m = scene.vertices_m @ axes.T
    low, high = (x + y * scene.radius_m for x, y in ((seen_m.min(0), -0.1), (seen_m.max(0), 0.1)))
    grid = np.meshgrid(*map(np.arange, low, high, [(high - low).max() / _PIXELS] * 2))
    origins_m = np.stack(grid, -1).reshape(-1, 2) @ axes + 2 * scene.radius_m * view.toward
    faces = scene.cast(origins_m, -view.toward)[0].reshape(grid[0].shape)
    shade = np.where(faces < 0, np.nan, np.abs(scene.normals[faces] @ view.toward))
    return Picture(shade, axes, np.stack([low, high], 1) + (axes @ scene.centre_m)[:, None])


def locate_echoes(
    mesh: Mesh, frequency_hz: float, aspect_deg: float, depression_deg: float, **options: Any
) -> EchoMap:
    """Sum the echoes in phase over soft patches, a 64th of the mesh or two wavelengths wide.

    An echo of several bounces lies where it last touched. `options` are those of `trace`.
    """
    job = check_job(mesh, [frequency_hz], [aspect_deg], depression_deg, **options)
    tracer, wavenumber = make_tracer(job), job.wavenumbers[0]
    step_m = max(mesh.size_m.max() / _VOXELS, 4 * np.pi / wavenumber)
    low_m = job.scene.bounds_m[0] - 2 * step_m
    field = np.zeros((mesh.size_m / step_m).astype(int) + 6, complex)
    for points_m, find in echo_sources(tracer, aspect_deg, depression_deg):
        below, within = np.divmod((points_m - low_m) / step_m, 1)
        values = np.asarray(_at(wavenumber, find))
        for corner in np.ndindex(2, 2, 2):
            shares = np.where(corner, within, 1 - within).prod(1)
            np.add.at(field, tuple((below + corner).astype(int).T), shares * values)
    is_touched = field != 0
    for axis in range(3):
        field = ndimage.correlate1d(field, [0.5, 1, 0.5], axis)
    position_m = job.scene.centre_m + low_m + step_m * np.argwhere(is_touched)
    return EchoMap(position_m, np.square(np.abs(field[is_touched])))


@jax.jit
def _at(wavenumber: float, find: Any) -> jax.Array:
    """Each echo of the first polarisation, at one wavenumber."""
    amplitude, path_m, spread_m, power = find()
    shape = jnp.sinc(wavenumber * spread_m / np.pi).prod(0) * (1j * wavenumber) ** power
    return jnp.asarray(amplitude[0] * shape * jnp.exp(-1j * wavenumber * path_m))
