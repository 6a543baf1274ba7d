"""One range profile from a SAR chip: of the target, of a strip through it, or of the ground."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

VIEWS = ("target", "strip", "clutter")

_CROP, _STRIP, _SIDE = 128, 64, 24  # pixels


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
    bright[middle] = (ndimage.uniform_filter(magnitudes, 3) > 3 * np.median(magnitudes))[middle]
    components, count = ndimage.label(ndimage.binary_closing(bright, iterations=2))
    if not count:
        return np.ones_like(bright)
    sizes = np.bincount(components.ravel())
    sizes[0] = 0
    return ndimage.binary_dilation((sizes >= 0.15 * sizes.max())[components])


def _middle(shape: tuple[int, ...], size: int) -> tuple[slice, slice]:
    """An odd pixel is left at the near edge in range, which is the bottom of an MSTAR image."""
    across, along = (max(0, n - size) for n in shape)
    return slice(across // 2, across // 2 + size), slice(-(-along // 2), -(-along // 2) + size)
