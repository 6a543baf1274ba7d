"""The vehicles of the MSTAR and SAMPLE collections.

Overall sizes follow public descriptions, and the places of the parts are estimates from each
type's general layout. Nothing particular to a vehicle is fitted to radar data.
"""

import re
import zlib
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from hrrpjax.sim.parts import barrel, block, cab, cargo_bed, hull, tracks, turret, wheels
from hrrpjax.sim.scatterers import Target, join

MSTAR_CLASSES = ("2S1", "BMP2", "BRDM2", "BTR60", "BTR70", "D7", "T62", "T72", "ZIL131", "ZSU23")
SAMPLE_CLASSES = ("2S1", "BMP2", "BTR70", "M1", "M2", "M35", "M548", "M60", "T72", "ZSU23")

# Gains of a corner's amplitude, by the way that it opens. They were set on MSTAR's tuning sector.
_ACROSS, _ALONG, _OUTWARD = 0.42, 0.9, 1.6

Rng = np.random.Generator


class _Armoured(NamedTuple):
    size_m: tuple[float, float, float]  # length, width, height
    deck_m: float
    nose_m: float
    turret_m: tuple[float, float]  # x, radius
    gun_m: tuple[float, float]  # the muzzle's x, radius
    running_gear: int | tuple[float, ...]  # a track's road wheels, or the x of each axle

    def build(self, rng: Rng) -> Target:
        (length, width, height), gear = self.size_m, self.running_gear
        muzzle_m, radius_m = self.gun_m
        return join(
            hull(rng, length, width, (0.4, self.deck_m), self.nose_m),
            turret(rng, *self.turret_m, (self.deck_m, height)),
            barrel((sum(self.turret_m), muzzle_m), (self.deck_m + height) / 2, radius_m),
            tracks(length, width, gear) if isinstance(gear, int) else wheels(gear, width, 0.55),
        )


def _truck(rng: Rng, *, size_m: tuple[float, float, float], axles_m: tuple[float, ...]) -> Target:
    length, width, height = size_m
    front = length / 2
    return join(
        block(rng, (front - 1.5, front), 0.65 * width, (0.8, 1.75)),
        cab(rng, (front - 3.0, front - 1.5), 0.85 * width, (0.9, height)),
        cargo_bed(rng, (-front, front - 3.2), width, 1.4),
        wheels(axles_m, width, 0.55),
    )


def _zsu23(rng: Rng) -> Target:
    return join(
        hull(rng, 6.54, 2.95, (0.4, 1.45), 0.9),
        block(rng, (-1.3, 1.3), 2.7, (1.45, 2.25)),
        block(rng, (-1.7, -1.3), 1.2, (2.25, 3.3)),  # the radar dish on its mast
        barrel((1.3, 3.0), 1.9, 0.05, 0.2),
        barrel((1.3, 3.0), 1.9, 0.05, -0.2),
        tracks(6.54, 2.95, 6),
    )


def _d7(rng: Rng) -> Target:
    return join(
        block(rng, (-2.0, 1.7), 1.4, (0.5, 2.1)),
        cab(rng, (-2.0, -0.4), 1.9, (1.3, 3.2)),
        block(rng, (2.4, 2.7), 3.6, (0.1, 1.3)),  # the blade
        block(rng, (-2.7, -2.0), 1.2, (0.6, 1.4)),  # the winch
        tracks(4.0, 2.6, 6),
    )


def _m548(rng: Rng) -> Target:
    return join(
        hull(rng, 5.89, 2.69, (0.4, 1.2), 0.3),
        cab(rng, (1.1, 2.7), 2.5, (1.2, 2.68)),
        cargo_bed(rng, (-2.94, 1.0), 2.6, 1.5),
        tracks(5.89, 2.69, 5),
    )


_BTR60_AXLES_M = (-2.1, -0.8, 0.8, 2.1)
_BTR70_AXLES_M = (-2.3, -0.9, 0.8, 2.1)
_CATALOGUE: dict[str, Callable[[Rng], Target]] = {
    "2S1": _Armoured((7.26, 2.85, 2.73), 1.65, 1.2, (-1.3, 1.2), (3.5, 0.08), 7).build,
    "BMP2": _Armoured((6.74, 3.15, 2.45), 1.6, 1.9, (-0.3, 0.9), (3.3, 0.03), 6).build,
    "BRDM2": _Armoured((5.75, 2.35, 2.31), 1.8, 1.5, (-0.1, 0.6), (1.8, 0.02), (-1.5, 1.6)).build,
    "BTR60": _Armoured((7.56, 2.90, 2.31), 1.9, 1.3, (1.0, 0.6), (2.9, 0.02), _BTR60_AXLES_M).build,
    "BTR70": _Armoured(
        (7.54, 2.80, 2.32), 1.85, 1.5, (0.8, 0.6), (2.7, 0.02), _BTR70_AXLES_M
    ).build,
    "D7": _d7,
    "M1": _Armoured((7.93, 3.66, 2.44), 1.55, 1.6, (0.0, 1.7), (5.86, 0.09), 7).build,
    "M2": _Armoured((6.55, 3.61, 3.38), 2.0, 1.5, (-0.2, 1.0), (2.9, 0.03), 6).build,
    "M35": partial(_truck, size_m=(6.98, 2.36, 2.82), axles_m=(-1.9, -0.7, 2.6)),
    "M548": _m548,
    "M60": _Armoured((6.95, 3.63, 3.21), 1.8, 1.1, (0.3, 1.45), (5.83, 0.08), 6).build,
    "T62": _Armoured((6.63, 3.30, 2.40), 1.5, 1.0, (0.5, 1.3), (6.02, 0.08), 5).build,
    "T72": _Armoured((6.67, 3.59, 2.23), 1.45, 1.4, (0.2, 1.2), (6.19, 0.09), 6).build,
    "ZIL131": partial(_truck, size_m=(7.04, 2.49, 2.49), axles_m=(-2.15, -0.9, 2.45)),
    "ZSU23": _zsu23,
}


def vehicle(name: str) -> Target:
    """The vehicle of that name in `MSTAR_CLASSES` or `SAMPLE_CLASSES`, the same at every call.

    Case and punctuation are ignored, so the collections' own spellings work, as does the
    `t72_tank` of a raw chip's header.

    >>> vehicle("zsu_23_4").position_m.shape == vehicle("ZSU23").position_m.shape
    True
    """
    plain = re.sub(r"_(TANK|TRANSPORT|GUN|TRUCK|BULLDOZER)$|[^A-Z0-9]", "", name.upper())
    plain = plain.replace("ZSU234", "ZSU23")
    if plain not in _CATALOGUE:
        raise ValueError(f"no vehicle is called {name!r}: choose from {', '.join(_CATALOGUE)}")
    return _hide_far_side(_CATALOGUE[plain](np.random.default_rng(zlib.crc32(plain.encode()))))


def _hide_far_side(target: Target) -> Target:
    """Camber and stowage hide the corners that are seen from across the vehicle, or along it."""
    is_corner = (target.directivity > 0) & ~target.edges_m.any((1, 2))
    is_inward = target.normal * target.position_m < 0
    gains = np.select([is_inward[:, 1], is_inward[:, 0]], [_ACROSS, _ALONG], _OUTWARD)
    return target._replace(amplitude=target.amplitude * np.where(is_corner, gains, 1))
