"""From a SAR chip to range profiles: its pulses, parts of its aperture, and its three views."""

from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import ArrayLike

from hrrpjax.signal.spectrum import SPEED_OF_LIGHT_M_S, Band, taylor_window, to_profile

VIEWS = ("target", "strip", "clutter")

_CROP, _STRIP, _SIDE = 128, 64, 24  # pixels


class Chip(NamedTuple):
    """A complex image of one target, and how it was formed.

    Attributes:
        image: `(cross-range, range)`, with range growing along the last axis.
        range_spacing_m: the size of a pixel in range.
        centre_hz: the middle of the band.
        bandwidth_hz: its width.
        sidelobe_db: the level of the Taylor window on both axes, as a positive number.
        target: the type, as the file names it.
        aspect_deg: the target's azimuth.
        elevation_deg: the radar's elevation, if the file gives it.
    """

    image: np.ndarray
    range_spacing_m: float
    centre_hz: float
    bandwidth_hz: float
    sidelobe_db: float
    target: str
    aspect_deg: float
    elevation_deg: float | None = None


class Pulses(NamedTuple):
    """Unwindowed samples `(pulses, samples)` of successive pulses, at the frequencies of `band`."""

    spectra: np.ndarray
    band: Band


def chip_to_pulses(chip: Chip, width: int = 64) -> Pulses:
    """Transform the middle `width` pixels of cross-range, keep the band, and divide out the window.

    Range 0 is the chip's middle pixel. Both axes are taken to be oversampled alike, as in MSTAR and
    SAMPLE. The pulses are those of the image former's rectangular grid, not the raw polar ones.
    """
    share = 2 * chip.range_spacing_m * chip.bandwidth_hz / SPEED_OF_LIGHT_M_S
    if not 0 < share <= 1 or min(width, *chip.image.shape) * share < 3:
        raise ValueError("the chip is too small, or its pixels are too coarse for its bandwidth")
    first = max(0, (len(chip.image) - width) // 2)
    image = chip.image[first : first + width]
    spectra = np.fft.fftshift(np.fft.fft2(np.fft.ifftshift(image), norm="forward"))
    # An odd count is symmetric about the middle, and drops an edge bin that is only half filled.
    reaches = [(round(share * size) - 1) // 2 for size in image.shape]
    rows, columns = (
        n // 2 + np.arange(-k, k + 1) for n, k in zip(image.shape, reaches, strict=True)
    )
    window = np.outer(*(taylor_window(len(bins), chip.sidelobe_db) for bins in (rows, columns)))
    step_hz = SPEED_OF_LIGHT_M_S / (2 * chip.range_spacing_m * image.shape[1])
    band = Band(chip.centre_hz, step_hz * len(columns), len(columns))
    return Pulses(spectra[np.ix_(rows, columns)] / window, band)


def subaperture_profiles(chip: Chip, looks: int = 8, width: int = 64) -> np.ndarray:
    """Magnitudes `(looks, range)` on the chip's own cells, one for each part of its aperture.

    Each is the RMS of a run of `chip_to_pulses`, compressed under the chip's window.
    """
    spectra, band = chip_to_pulses(chip, width)
    if not 1 <= looks <= len(spectra):
        raise ValueError(f"the chip has {len(spectra)} pulses, which cannot make {looks} looks")
    window = taylor_window(band.samples, chip.sidelobe_db)
    power = np.abs(np.asarray(to_profile(spectra * window, chip.image.shape[1]))) ** 2
    return np.sqrt([run.mean(0) for run in np.array_split(power, looks)])


def chip_profile(image: ArrayLike, view: str = "target") -> np.ndarray:
    """The RMS over cross-range of the middle 128 by 128 of `image` `(cross-range, range)`.

    A smaller chip gives a shorter profile, and is never padded.

    Args:
        image: real or complex, with range growing along the last axis.
        view: `strip` takes the middle 64 pixels of cross-range. `target` takes those within
            `target_mask`, and rolls the centroid of power to the middle cell. `clutter` takes the
            outer 24 on each side.

    >>> chip_profile(np.full((158, 158), 2.0), "strip")[:3], chip_profile(np.ones((54, 54))).shape
    (array([2., 2., 2.], dtype=float32), (54,))
    """
    if view not in VIEWS:
        raise ValueError(f"view cannot be {view!r}: choose from {', '.join(VIEWS)}")
    magnitudes = np.abs(np.asarray(image)).astype(float)
    crop = magnitudes[_middle(magnitudes.shape, _CROP)]
    if view == "clutter":
        if len(crop) < _STRIP + 2 * _SIDE:
            raise ValueError(f"a chip {len(crop)} pixels wide has no ground beside its target")
        seen = np.concatenate([crop[:_SIDE], crop[-_SIDE:]])
    else:
        seen = (crop * target_mask(crop) if view == "target" else crop)[
            _middle(crop.shape, _STRIP)[0]
        ]
    power = np.square(seen).mean(0)
    if view == "target" and power.any():
        power = np.roll(
            power, len(power) // 2 - round(np.average(range(len(power)), weights=power))
        )
    return np.sqrt(power).astype(np.float32)


def target_mask(magnitudes: np.ndarray) -> np.ndarray:
    """Which pixels of a chip show its target. If nothing stands out of the ground, all do.

    It marks the pixels of the middle 64 by 64 whose 3 by 3 mean exceeds three times the chip's
    median, closes that twice, drops components under 15 % of the largest, and dilates once.
    """
    bright, middle = np.zeros(magnitudes.shape, bool), _middle(magnitudes.shape, _STRIP)
    bright[middle] = (scipy.ndimage.uniform_filter(magnitudes, 3) > 3 * np.median(magnitudes))[
        middle
    ]
    components, count = scipy.ndimage.label(scipy.ndimage.binary_closing(bright, iterations=2))
    if not count:
        return np.ones_like(bright)
    sizes = np.bincount(components.ravel())
    sizes[0] = 0
    return scipy.ndimage.binary_dilation((sizes >= 0.15 * sizes.max())[components])


def _middle(shape: tuple[int, ...], size: int) -> tuple[slice, slice]:
    """An odd pixel is left at the near edge in range, which is the bottom of an MSTAR image."""
    across, along = (max(0, n - size) for n in shape)
    return slice(across // 2, across // 2 + size), slice(-(-along // 2), -(-along // 2) + size)
