"""Plain shooting and bouncing rays in NumPy, on the same ray library: the peer of `sim.trace`."""

import numpy as np

from hrrpjax.signal import SPEED_OF_LIGHT_M_S
from hrrpjax.sim.rays import view_from
from hrrpjax.sim.scene import Scene
from hrrpjax.sim.tracing import BOUNCES

_RAYS_AT_ONCE = 2**15


def numpy_trace(
    scene: Scene,
    frequencies_hz: np.ndarray,
    look_deg: tuple[float, float],
    spacing_m: float,
    is_tuned: bool = True,
) -> np.ndarray:
    """The VV echo of metal at evenly stepped frequencies, from an even grid of rays.

    It has no edge diffraction. Plainly, each ray takes an exponential at each frequency. If it
    `is_tuned`, each frequency's phases come from the last one's by one product.
    """
    view, wavenumbers = view_from(*look_deg), 2 * np.pi * frequencies_hz / SPEED_OF_LIGHT_M_S
    toward, vertical = view.toward.astype("f"), view.vertical.astype("f")
    seen_m = scene.vertices_m @ view.grid.T
    rows, columns = map(np.arange, seen_m.min(0), seen_m.max(0), [spacing_m] * 2)
    total = np.zeros(len(wavenumbers), complex)
    for some in np.array_split(rows, -(-len(rows) * len(columns) // _RAYS_AT_ONCE)):
        grid_m = np.stack(np.meshgrid(some, columns), -1).reshape(-1, 2)
        points = (grid_m @ view.grid + scene.radius_m * toward).astype("f")
        directions, fields = (np.tile(x, (len(points), 1)) for x in (-toward, vertical))
        path_m, found = np.full(len(points), -scene.radius_m, "f"), []
        for bounce in range(BOUNCES):
            faces, distances = scene.cast(points, directions)
            if not len(on := np.flatnonzero(faces >= 0)):
                break
            points, directions, fields = (x.take(on, 0) for x in (points, directions, fields))
            normals, path_m = scene.normals.take(faces[on], 0), path_m[on] + distances[on]
            points += distances[on, None] * directions
            normals *= np.copysign(1, -(cosines := _dot(directions, normals)))[:, None]
            cosines, along = np.abs(cosines), _dot(normals, fields)
            is_seen, back_m = normals @ toward > 0, path_m - points @ toward
            points += scene.clearance_m * normals
            if bounce:
                is_seen[is_seen] = scene.is_clear(points[is_seen], toward)
            currents = fields @ vertical + directions @ vertical * along / np.maximum(cosines, 0.01)
            found.append((currents[is_seen], back_m[is_seen]))
            directions += 2 * cosines[:, None] * normals
            fields, path_m = (
                2 * along[:, None] * normals - fields,
                path_m + scene.clearance_m * cosines,
            )
        if found:
            currents, back_m = map(np.concatenate, zip(*found, strict=True))
            total += (_stepped if is_tuned else _summed)(currents, back_m, wavenumbers)
    shift = np.exp(2j * wavenumbers * (view.toward @ scene.centre_m))
    return -1j * wavenumbers / np.sqrt(np.pi) * spacing_m**2 * total * shift


def _summed(currents: np.ndarray, path_m: np.ndarray, wavenumbers: np.ndarray) -> list[complex]:
    return [(currents * np.exp(np.complex64(-1j * k) * path_m)).sum() for k in wavenumbers]


def _stepped(currents: np.ndarray, path_m: np.ndarray, wavenumbers: np.ndarray) -> list[complex]:
    waves = currents * np.exp(np.complex64(-1j * wavenumbers[0]) * path_m)
    step = np.exp(np.complex64(-1j * (wavenumbers[1] - wavenumbers[0])) * path_m)
    return [waves.sum(), *(np.multiply(waves, step, out=waves).sum() for _ in wavenumbers[1:])]


def _dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", a, b)
