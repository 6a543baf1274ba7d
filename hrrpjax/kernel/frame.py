"""The kernel's constants, and the frame through which it looks at a target on any radar."""

from typing import NamedTuple

import numpy as np
import scipy

from hrrpjax.devices.arrays import Array, constant, correlate, namespace
from hrrpjax.signal import above_floor, interpolate, target_centre, unit_length


class Design(NamedTuple):
    """The constants of the kernel, chosen on MSTAR's tuning sector and on simulated radars.

    Attributes:
        shifts: the slips of a template, in samples.
        stretches: its scales in range. A small turn of the target mostly stretches its profile.
        sharpening: how much of its local mean is taken from a template.
        template_decays: a template kernel for each, which at the median distance is `exp(-decay)`.
        template_weight: of the template kernels together, where that of the texture's is 1.
        textures: for each, the power that compresses the magnitudes, and whether to take slopes.
        dilations: the spacings of a filter's nine taps.
        filters: how many there are for each texture and dilation.
        scales: in samples, at which the energy of a profile's edges, peaks and dips is taken.
        energy_weight: of those energies, where that of the filters is 1.
        outline_weight: of the near edge's shape and the cells' evenness, likewise.
        damping: what a turn of the target changes most is divided by `sqrt(1 + damping)`.
    """

    shifts: tuple[float, ...] = (-1.0, 0.0, 1.0)
    stretches: tuple[float, ...] = (0.9, 1.0, 1.11)
    sharpening: float = 0.7
    template_decays: tuple[float, ...] = (1.5, 4.5)
    template_weight: float = 0.5
    textures: tuple[tuple[float, bool], ...] = ((0.25, False), (0.5, True), (1.0, False))
    dilations: tuple[int, ...] = (1, 2, 3)
    filters: int = 192
    scales: tuple[float, ...] = (0.6, 0.9, 1.4, 2.1)
    energy_weight: float = 0.5
    outline_weight: float = 0.5
    damping: float = 6.0


# With a shot or two, most aspects have no template near them, so what outlasts a turn counts more.
ONE_SHOT_DESIGN = Design(
    sharpening=0.8,
    template_decays=(4.5,),
    template_weight=0.3,
    dilations=(1, 2),
    energy_weight=0.9,
    outline_weight=0.75,
)


class Frame(NamedTuple):
    """How many samples are taken, and their `step` and the deviation of their `blur`, in cells."""

    width: int
    step: float
    blur: float


def centre_of(profile: Array, frame: Frame) -> Array:
    """The `target_centre` of magnitudes `(..., cells)`, with surroundings to suit the frame."""
    return target_centre(profile, frame.width * frame.step / 5)


def samples(width: int) -> np.ndarray:
    """The offsets of `width` samples from their centre."""
    return np.arange(width) - width // 2


def look(values: Array, centre: Array, offsets: np.ndarray) -> Array:
    """Each of circular `(..., cells)` at its `centre` plus `offsets`, at unit length."""
    return unit_length(
        interpolate(values, centre[..., *[None] * offsets.ndim] + constant(offsets, values))
    )


def blur(profile: Array, deviation: float) -> Array:
    """Smooth circular `(..., cells)` by a Gaussian whose `deviation` is in cells."""
    reach, cells = int(np.ceil(2.5 * deviation)), profile.shape[-1]
    bell = np.exp(-np.square(np.arange(-reach, reach + 1) / deviation) / 2)
    return correlate(profile.take(np.arange(-reach, cells + reach) % cells, -1), bell / bell.sum())


def despike(profile: Array, frame: Frame) -> Array:
    """Damp lone spikes on an empty background, which are seldom the target's."""
    xp, profile = namespace(profile), unit_length(above_floor(profile))
    a, b, c, d = (xp.roll(profile, round(k * frame.step), -1) for k in (-2, -1, 1, 2))
    # The median of five lies between the middle two of any four.
    one = xp.maximum(xp.minimum(a, b), xp.minimum(c, d))
    other = xp.minimum(xp.maximum(a, b), xp.maximum(c, d))
    median = xp.clip(profile, xp.minimum(one, other), xp.maximum(one, other))
    level = blur(median, frame.step) + 1e-3
    return unit_length(profile * level / (level + 0.06 * level.max(-1, keepdims=True)))


def fit_frame(profiles: np.ndarray, coarseness: float = 1.0) -> Frame:
    """A frame for these centred targets `(rows, cells)`, scaled to their extent.

    So a target spans about as many samples on any radar, and detail that is finer than that, which
    is mostly speckle, is blurred. A `coarseness` of 2 takes half as many.
    """
    cells = profiles.shape[1]
    envelope = np.quantile(profiles / profiles.max(1, keepdims=True), 0.9, axis=0)
    envelope = scipy.ndimage.gaussian_filter1d(envelope, cells / 128, mode="wrap")
    floor = np.quantile(envelope, 0.15)
    lit = np.flatnonzero(envelope >= floor + 0.12 * (envelope.max() - floor))
    extent = max(8, 2 * int(np.abs(lit - cells // 2).max()))
    step = max(1.0, coarseness * extent / 48)
    width = min(8 * int(np.ceil(1.35 * extent / step / 8)), int(cells / step))
    return Frame(width, step, coarseness * extent / 60)
