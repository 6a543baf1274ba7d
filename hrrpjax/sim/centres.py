"""A traced mesh, reduced to scattering centres over a sector."""

from typing import Any, NamedTuple

import numpy as np
from scipy import fft

from hrrpjax.signal import SPEED_OF_LIGHT_M_S, Band
from hrrpjax.sim.mesh import Mesh
from hrrpjax.sim.rays import view_from
from hrrpjax.sim.scatterers import Target, join, point
from hrrpjax.sim.tracing import trace

_OVERSAMPLING = 3  # of the images in which centres are sought
_REACH = 2.2  # of a lobe, in steps between lobes


class Reduction(NamedTuple):
    """A `target` of scattering centres, and the share of the traced energy that it `explains`."""

    target: Target
    explains: float


def to_centres(
    mesh: Mesh,
    band: Band,
    sector_deg: tuple[float, float],
    depression_deg: float,
    *,
    centres_per_deg: float = 40.0,
    **options: Any,
) -> Reduction:
    """Reduce a mesh to scattering centres, for `echo`, which is fast and has gradients.

    The sector is traced finely enough to image the target. Then CLEAN takes the brightest point
    from the ISAR images of overlapping lobes a few degrees wide, again and again. Each centre
    shines only in its lobe, and lies in the slant plane, so the result holds only in this band and
    sector and near this depression. Any ground is in it already.

    Args:
        mesh: the target.
        band: the frequencies.
        sector_deg: the first and the last aspect.
        depression_deg: the radar's.
        centres_per_deg: how many to take, for each degree of the sector.
        **options: those of `trace`, with one polarisation.
    """
    (first, last), middle_m = sector_deg, mesh.bounds_m.mean(0)
    if not (0 < last - first <= 360 and centres_per_deg > 0 and abs(depression_deg) < 80):
        raise ValueError("give a rising `sector_deg`, some centres, and a depression under 80°")
    size_m, wavelength_m = np.linalg.norm(mesh.size_m), SPEED_OF_LIGHT_M_S / band.centre_hz
    if size_m > band.samples * band.resolution_m:
        raise ValueError(f"the mesh is {size_m:.3g} m across: give the band more samples")
    level = np.cos(np.radians(depression_deg))
    # Over a lobe, a point stays within its range cell, and its phase is nearly linear.
    width = min(band.resolution_m / size_m, (wavelength_m / size_m) ** 0.5 / 2) / level
    count = int(np.ceil(np.radians(last - first) / width))
    each = int(np.ceil(np.radians(last - first) / count * level * 2.4 * size_m / wavelength_m))
    aspects_deg, step_deg = np.linspace(first, last, count * each + 1, retstep=True)
    echoes = trace(mesh, band.frequencies_hz, aspects_deg, depression_deg, **options)

    views = [view_from(x, depression_deg) for x in aspects_deg]
    toward = np.array([x.toward for x in views])
    turns = 4 * np.pi * band.frequencies_hz / SPEED_OF_LIGHT_M_S
    rest = echoes * np.exp(-1j * np.outer(toward @ middle_m, turns))
    directivity = np.log(0.25) / np.log(toward[0] @ toward[each])  # a quarter at the next lobe
    reach = int(_REACH * each) + 1
    rows = [slice(max(0, each * x - reach), each * x + reach + 1) for x in range(count + 1)]
    gains = [(toward[x] @ toward[each * n])[:, None] ** directivity for n, x in enumerate(rows)]
    shape = [fft.next_fast_len(_OVERSAMPLING * x) for x in (2 * reach + 1, band.samples)]
    scales_m = wavelength_m / (2 * level * np.radians(step_deg)), band.samples * band.resolution_m

    def brightest(lobe: int) -> tuple[float, np.ndarray]:
        image = np.abs(fft.fft2((rest[rows[lobe]] * gains[lobe]).astype(np.complex64), shape))
        peak, view = np.unravel_index(image.argmax(), shape), views[each * lobe]
        cycles = np.array([fft.fftfreq(n)[x] for n, x in zip(shape, peak, strict=True)])
        place_m = (cycles * scales_m) @ [view.horizontal, view.toward]
        return image[peak] / np.linalg.norm(gains[lobe]), place_m

    peaks, found = [brightest(x) for x in range(count + 1)], []
    for _ in range(int(np.ceil(centres_per_deg * (last - first)))):
        place_m = peaks[best := int(np.argmax([x for x, _ in peaks]))][1]
        wave = gains[best] * np.exp(1j * np.outer(toward[rows[best]] @ place_m, turns))
        # A `Target` has real amplitudes, so the phase becomes a step toward the radar.
        lead_m = np.angle(np.vdot(wave, rest[rows[best]])) / turns.mean()
        wave *= np.exp(1j * lead_m * turns)
        amplitude = (np.vdot(wave, rest[rows[best]]) / np.vdot(wave, wave)).real
        rest[rows[best]] -= amplitude * wave
        found.append((place_m + middle_m, amplitude, toward[each * best], lead_m))
        for lobe in range(max(0, best - 2), min(count, best + 2) + 1):
            peaks[lobe] = brightest(lobe)
    position_m, amplitudes, normal, radius_m = map(np.array, zip(*found, strict=True))
    target = join(*map(point, position_m))._replace(
        amplitude=amplitudes,
        normal=normal,
        directivity=np.full(len(found), directivity),
        radius_m=radius_m,
    )
    return Reduction(target, float(1 - (np.linalg.norm(rest) / np.linalg.norm(echoes)) ** 2))
