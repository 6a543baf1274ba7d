"""From a complex SAR chip back to the pulses that formed it, and to parts of its aperture."""

from typing import NamedTuple

import numpy as np

from hrrpjax.signal.spectrum import SPEED_OF_LIGHT_M_S, Band, taylor_window, to_profile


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
