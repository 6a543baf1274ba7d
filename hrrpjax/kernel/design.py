"""The kernel's constants."""

from typing import NamedTuple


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
