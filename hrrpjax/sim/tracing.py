"""The echo of a mesh, by shooting and bouncing rays with physical optics and edge diffraction."""

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np
from numpy.typing import ArrayLike

from hrrpjax.devices import on_cores
from hrrpjax.signal import SPEED_OF_LIGHT_M_S
from hrrpjax.sim.bends import Wedges, find_curvatures, find_outlined, find_sides, find_wedges
from hrrpjax.sim.delays import Delays, deposit, plan_delays, transform
from hrrpjax.sim.ground import Ground
from hrrpjax.sim.mesh import Mesh
from hrrpjax.sim.optics import Echoes, Illumination, Surface, edge_echoes, surface_echoes
from hrrpjax.sim.rays import WIDEST, Tubes, shoot, view_from
from hrrpjax.sim.scene import Scene, make_scene

POLARISATIONS = ("HH", "HV", "VH", "VV")
MOST_RAYS = 1e11
BOUNCES, MOST_BOUNCES = 24, 64

_ACROSS = 2400  # tubes along the side of a square with the mesh's area
_FINEST = 32  # tubes to a wavelength
_MOST_ACROSS = 2**14  # tubes along the radius of a mesh that is mostly air
_LONGEST_M, _MOST_WINDOWS, _PROFILE_SAMPLES = 1000.0, 10, 32
_CHUNK, _HELD = 4096, 2**17  # echoes in one call of JAX, and in memory
_RAYS_PER_S = 8e6  # as `check_job` counts them. A ship on the sea has half, and a tank twice that.


class Job(NamedTuple):
    """The arguments of `trace`, checked. `looks` are aspects and depressions, `(looks, 2)`."""

    scene: Scene
    wavenumbers: np.ndarray
    looks: np.ndarray
    polarisations: list[str]
    bounces: int
    edges: bool
    spacing_m: float


class Tracer(NamedTuple):
    """All that the aspects of one job share. Shadows of wedges are tested from `lookouts_m`."""

    job: Job
    wedges: Wedges
    lookouts_m: np.ndarray
    surface: Surface
    light: Illumination


def trace(
    mesh: Mesh,
    frequencies_hz: ArrayLike,
    aspects_deg: ArrayLike,
    depression_deg: ArrayLike,
    polarisation: str | Sequence[str] = "VV",
    *,
    progress: Callable[[int], object] | None = None,
    **options: Any,
) -> np.ndarray:
    """The monostatic far-field echoes of a mesh. Their squared modulus is in m².

    Rays are traced once for each aspect, for all frequencies and polarisations. A point at range
    `r` behind the mesh's origin has the phase `exp(-4j * pi * f * r / c)`. The method is that of
    "Shooting and bouncing rays: calculating the RCS of an arbitrarily shaped cavity", with the
    fringe waves of "Fundamentals of the Physical Theory of Diffraction". It runs on the host's
    cores, and is not for `jit` or `grad`: see `to_centres`.

    Args:
        mesh: the target.
        frequencies_hz: any frequencies `(frequencies,)`.
        aspects_deg: `(aspects,)`. At 0 the radar is on +x, and at 90 on +y.
        depression_deg: the radar's angle above the horizon, for all aspects or for each.
        polarisation: `HH`, `HV`, `VH` or `VV`, sent and then received, or several of them.
        progress: called with 1 after each aspect.
        **options: `ground` is a plane under the target, which by default is in free space.
            `bounces` is the most faces that a ray meets, 24 by default. With 1 this is physical
            optics with shadows. `edges=False` turns diffraction off. `spacing_m` is the width of
            the finest ray tubes: by default the root of the mesh's area over 2,400, and no less
            than a 32nd of a wavelength. Halve it to check a result. `most_rays` is the job's
            limit, 1e11 by default, counted as if all tubes were finest.

    Returns:
        Complex echoes `(aspects, frequencies)`, or `(polarisations, aspects, frequencies)`.

    Raises:
        ValueError: the mesh's size makes no sense, or the job is over its limit.

    >>> from hrrpjax.sim import Mesh
    >>> corners = 0.3 * np.array([[0, 0, 0], [0, 1, 0], [0, 1, 1], [0, 0, 1]])
    >>> echo = trace(Mesh(corners, np.array([[0, 1, 2], [0, 2, 3]])), [10e9], [0], 0)
    >>> round(float(20 * np.log10(abs(echo[0, 0]))))  # 4 pi area² / wavelength² is 20.5 dBsm
    21
    """
    job = check_job(mesh, frequencies_hz, aspects_deg, depression_deg, polarisation, **options)
    scene, wavenumbers, looks, names, *_ = job
    tracer, radius_m = make_tracer(job), scene.radius_m + WIDEST * job.spacing_m
    delays = plan_delays(wavenumbers, -4 * radius_m, 2 * (job.bounces + 2) * radius_m)

    def one(look: np.ndarray) -> np.ndarray:
        bins, toward = delays.empty(len(names)), view_from(*look).toward
        for _, find in echo_sources(tracer, *look):
            bins = jax.block_until_ready(_add(delays, bins, find))
        shift = np.exp(2j * wavenumbers * (toward @ scene.centre_m))
        return (np.asarray(transform(delays, bins)) * shift).astype(np.complex64)

    found = on_cores(one, [*looks], progress)
    return np.stack(found, 1)[0 if isinstance(polarisation, str) else slice(None)]


def check_job(
    mesh: Mesh,
    frequencies_hz: ArrayLike,
    aspects_deg: ArrayLike,
    depression_deg: ArrayLike,
    polarisation: str | Sequence[str] = "VV",
    *,
    ground: Ground | None = None,
    bounces: int = BOUNCES,
    edges: bool = True,
    spacing_m: float | None = None,
    most_rays: float = MOST_RAYS,
) -> Job:
    """Refuse at once what `trace` cannot do."""
    wavenumbers = 2 * np.pi * np.ravel(frequencies_hz).astype(float) / SPEED_OF_LIGHT_M_S
    looks = np.stack(np.broadcast_arrays(np.ravel(aspects_deg), depression_deg), 1).astype(float)
    names = [x.upper() for x in ([polarisation] if isinstance(polarisation, str) else polarisation)]
    if not (wavenumbers.size and np.isfinite(wavenumbers).all() and wavenumbers.min() > 0):
        raise ValueError("give one or more frequencies, all positive")
    if not (looks.size and np.isfinite(looks).all()):
        raise ValueError("give one or more aspects, all finite, as the depression must be")
    if not names or not set(names) <= set(POLARISATIONS):
        raise ValueError(f"`polarisation` is one of {', '.join(POLARISATIONS)}")
    if not 1 <= bounces <= MOST_BOUNCES or (spacing_m is not None and not 0 < spacing_m < np.inf):
        raise ValueError(f"`bounces` is from 1 to {MOST_BOUNCES}, and `spacing_m` is positive")
    if ground is not None and not ((looks[:, 1] > 0) & (looks[:, 1] <= 90)).all():
        raise ValueError("over a ground, `depression_deg` must be above 0 and at most 90")
    scene, wavelength_m = make_scene(mesh, ground), 2 * np.pi / wavenumbers.max()
    if not wavelength_m / 2 <= (size_m := np.ptp(scene.bounds_m, axis=0).max()) <= _LONGEST_M:
        raise ValueError(
            f"the mesh is {size_m:.4g} m across, and rays suit from half a wavelength "
            f"({wavelength_m / 2:.3g} m) to {_LONGEST_M:,.0f} m: give its `units` or `length_m`"
        )
    # Many frequencies in a narrow band are for a profile. A sweep over octaves has no window.
    if len(wavenumbers) >= _PROFILE_SAMPLES and 0 < np.ptp(wavenumbers) < wavenumbers.min() / 2:
        window_m = np.pi * len(wavenumbers) / np.ptp(wavenumbers)
        if size_m > _MOST_WINDOWS * window_m:
            raise ValueError(
                f"the mesh is {size_m:.4g} m across, and these frequencies have a range window of "
                f"{window_m:.3g} m: give its `units` or `length_m`, or more frequencies"
            )
    spacing_m = spacing_m or max(
        scene.area_m2**0.5 / _ACROSS, wavelength_m / _FINEST, scene.radius_m / _MOST_ACROSS
    )
    # On average a closed body shows a quarter of its area, and each aspect has a cost of its own.
    each = scene.area_m2 / 4 + (2 * scene.radius_m / WIDEST) ** 2
    if (rays := len(looks) * (each / spacing_m**2 + 2e4) * (1 + (ground is not None))) > most_rays:
        raise ValueError(
            f"{len(looks):,} aspects would take up to {rays:.1e} rays, or about "
            f"{rays / _RAYS_PER_S / 3600:.2g} hours on two cores, and `most_rays` is "
            f"{most_rays:.1e}: trace fewer aspects, or raise that limit"
        )
    return Job(scene, wavenumbers, looks, names, bounces, edges, float(spacing_m))


def make_tracer(job: Job) -> Tracer:
    """Find the mesh's edges and curvature."""
    scene, wavenumbers, spacing_m, ground = *job[:2], job.spacing_m, job.scene.ground
    parts = np.eye(2)[[["HV".index(x) for x in name] for name in job.polarisations]]
    centre = float(wavenumbers.min() + wavenumbers.max()) / 2
    plane = ground and Ground(complex(ground.permittivity), float(ground.roughness_m))
    light = Illumination(view_from(0, 0), parts[:, 0], parts[:, 1], centre, spacing_m, plane)
    # Most meshes share a compilation, since their faces are filled up to one number.
    rows = np.arange(4 ** max(7, int(np.ceil(np.log2(len(scene.faces)) / 2)))) % len(scene.faces)
    sides = find_sides(scene, wavelength_m := 2 * np.pi / centre)
    curvatures = find_curvatures(scene, sides, wavelength_m)
    is_outlined = find_outlined(scene, sides)
    faces = scene.normals, curvatures, scene.reflection, is_outlined & job.edges
    surface = Surface(*(jax.device_put(x.take(rows, 0)) for x in faces))
    wedges = find_wedges(scene, sides, is_outlined, wavelength_m, WIDEST * spacing_m)
    lookouts_m = wedges.middle_m + 20 * scene.clearance_m * wedges.around(0.5)
    return Tracer(job, wedges, lookouts_m, surface, light)


def echo_sources(
    tracer: Tracer, aspect_deg: float, depression_deg: float
) -> Iterator[tuple[np.ndarray, Callable[[], Echoes]]]:
    """The echoes of one aspect in chunks: their places `(echoes, 3)`, and a function for `jit`."""
    scene, view = tracer.job.scene, view_from(aspect_deg, depression_deg)
    light = jax.device_put(tracer.light._replace(view=view))
    wedges, is_seen = tracer.wedges, [scene.is_clear(tracer.lookouts_m, view.toward)]
    if scene.ground is not None:
        is_low = scene.sees_by_ground(tracer.lookouts_m, view.toward)
        is_seen += [is_seen[0] & is_low, is_low]
    legs, rows = np.nonzero(is_seen)
    for own, is_real in _chunks(len(rows) * tracer.job.edges):
        some = wedges.take(rows[own])
        some = some._replace(reflection=some.reflection * is_real)
        yield some.middle_m, jax.tree_util.Partial(edge_echoes, light, some, 1.0 * legs[own])

    seen = wedges.take(rows[legs != 1])
    ends_m = seen.middle_m[:, None] + seen.along_m[:, None] * np.array([[-0.5], [0.5]], np.float32)
    ends_m[legs[legs != 1] == 2, :, 2] *= -1
    depth = max(tracer.job.bounces, BOUNCES)
    for tubes in _gathered(shoot(scene, view, tracer.job.spacing_m, tracer.job.bounces, ends_m)):
        for own, is_real in _chunks(len(tubes.path_m)):
            history = (_side_by_side([x.take(own, 1)], depth) for x in tubes[:2])
            part = Tubes(*history, *(x.take(own, 0) for x in tubes[2:]))
            part = part._replace(width=part.width * is_real)
            yield part.point_m, jax.tree_util.Partial(surface_echoes, light, tracer.surface, part)


def _chunks(count: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Indices `(_CHUNK,)`, and which of them are not there just to fill the last chunk."""
    for first in range(0, count, _CHUNK):
        rows = np.arange(first, first + _CHUNK)
        yield np.minimum(rows, count - 1), rows < count


def _gathered(parts: Iterable[Tubes]) -> Iterator[Tubes]:
    """Many small sets as a few large ones, in which tubes of as many bounces lie together."""

    def joined() -> Tubes:
        held.sort(key=lambda x: len(x.chain))
        fields = list(zip(*held, strict=True))
        history = (_side_by_side(x, len(held[-1].chain)) for x in fields[:2])
        return Tubes(*history, *map(np.concatenate, fields[2:]))

    held, count = list[Tubes](), 0
    for part in parts:
        held.append(part)
        if (count := count + len(part.path_m)) >= _HELD:
            yield joined()
            held, count = [], 0
    if count:
        yield joined()


def _side_by_side(parts: Sequence[np.ndarray], depth: int) -> np.ndarray:
    """Histories `(bounces, tubes)` as one, filled up with zeros to `depth` bounces."""
    ends = np.cumsum([x.shape[1] for x in parts])
    whole = np.zeros((depth, ends[-1]), parts[0].dtype)
    for part, end in zip(parts, ends, strict=True):
        whole[: len(part), end - part.shape[1] : end] = part
    return whole


@functools.partial(jax.jit, donate_argnames="bins")
def _add(delays: Delays, bins: jax.Array, find: Any) -> jax.Array:
    return deposit(delays, bins, find())
