"""Ships as scattering centres. Each has its own layout, so its size does not fix its profile.

The waterline is z = 0. A fitting here stands for all that shines from a few metres of ship, so
larger ships have sparser and stronger ones, and every ship has a few hundred centres.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from hrrpjax.sim.parts import Fittings, block
from hrrpjax.sim.scatterers import Target, corner, cylinder, join, point

_DECK_CENTRES = 120


class Ship(NamedTuple):
    """A ship's kind, its overall size, and what scatters."""

    kind: str
    length_m: float
    width_m: float
    target: Target


class _Yard(NamedTuple):
    """Makes one ship's parts. Places along it are shares of its length, from stern 0 to bow 1."""

    rng: np.random.Generator
    length_m: float
    width_m: float
    deck_m: float
    fitting_dbsm: float

    def house(
        self, aft: float, fore: float, beam: float, z_m: tuple[float, float], gain_db: float
    ) -> Target:
        """A block `beam` of the ship's width, between two heights above the deck."""
        per_m2 = 40 / (self.length_m * (self.width_m + 2 * self.deck_m))
        fittings = Fittings(per_m2, self.fitting_dbsm + gain_db, 4.0)
        heights = (self.deck_m + z_m[0], self.deck_m + z_m[1])
        return block(
            self.rng, (self._x(aft), self._x(fore)), beam * self.width_m, heights, fittings
        )

    def mast(self, place: float, height_m: float, gain_db: float = 8.0) -> Target:
        """A pole, crane or funnel, with gear at its top that shines to all sides."""
        foot = np.array([self._x(place), self.rng.uniform(-0.2, 0.2) * self.width_m, self.deck_m])
        up = np.array([0, 0, height_m])
        return join(cylinder(foot + up / 2, up / 4, 0.2), point(foot + up, self._rcs_m2(gain_db)))

    def bridge(self, aft: float, fore: float, height_m: float) -> Target:
        """A deckhouse with bright inner corners, a narrower tier on it, and a mast."""
        beam, inset = self.rng.uniform(0.6, 0.95), (fore - aft) * self.rng.uniform(0.1, 0.3)
        parts = [
            self.house(aft, fore, beam, (0, 0.7 * height_m), 8),
            self.house(aft + inset, fore - inset, 0.7 * beam, (0.7 * height_m, height_m), 8),
            self.mast(self.rng.uniform(aft, fore), 1.3 * height_m),
        ]
        for place, way in ((aft, -1), (fore, 1)):
            for side in (1, -1):
                z_m = self.deck_m + self.rng.uniform(0.3, 0.7) * height_m
                window = [self._x(place), side * beam * self.width_m / 2, z_m]
                parts.append(corner(window, [way, side, 0], self._rcs_m2(14), lobe_deg=90))
        return join(*parts)

    def hull(self) -> Target:
        """The body, a narrower bow with a raised forecastle, and gear along the deck."""
        shoulder = self.rng.uniform(0.82, 0.92)
        parts = [
            self.house(0, shoulder, 1, (-self.deck_m, 0), 0),
            self.house(
                shoulder, 1, 0.45, (-self.deck_m, self.rng.uniform(0.1, 0.4) * self.deck_m), 3
            ),
        ]
        places = (np.arange(_DECK_CENTRES) + self.rng.random(_DECK_CENTRES)) / _DECK_CENTRES
        for index, place in enumerate(places):
            beam = (-1) ** index * self.rng.uniform(0.3, 0.95)
            beam *= np.interp(place, (shoulder, 1), (1, 0.3))
            gear = [
                self._x(place),
                beam * self.width_m / 2,
                self.deck_m * self.rng.uniform(1.1, 1.4),
            ]
            parts.append(point(gear, self._rcs_m2(-3)))
        return join(*parts)

    def _x(self, place: float) -> float:
        return (place - 0.5) * self.length_m

    def _rcs_m2(self, gain_db: float) -> float:
        return float(10 ** (self.rng.normal(self.fitting_dbsm + gain_db, 3.0) / 10))


def _cargo(yard: _Yard) -> list[Target]:
    """Bays of containers stacked unevenly, or low hatches with cranes between them."""
    rng, has_containers = yard.rng, yard.rng.random() < 0.55
    edges = np.linspace(0.03, 0.86, rng.integers(6, 11))
    bridge = rng.integers(len(edges) - 2) if has_containers and rng.random() < 0.5 else 0
    tallest_m, parts = 0.5 * yard.width_m, [yard.mast(0.96, 0.4 * yard.width_m)]
    for bay, (aft, fore) in enumerate(zip(edges, edges[1:] - 0.015, strict=False)):
        if bay == bridge:
            parts.append(yard.bridge(aft, fore, rng.uniform(1.2, 1.7) * tallest_m))
        elif has_containers:
            height_m = rng.uniform(0.1, 1) * tallest_m
            parts.append(yard.house(aft, fore, 0.92, (0, height_m), rng.normal(4, 3)))
        else:
            parts.append(yard.house(aft, fore, 0.6, (0, 1.5), 0))
            if rng.random() < 0.5:
                parts.append(yard.mast(fore, rng.uniform(0.8, 1.3) * tallest_m, 12))
    return parts


def _tanker(yard: _Yard) -> list[Target]:
    """A bridge aft, and a bare deck but for a pipe rack, the manifold and vent posts."""
    rng, manifold = yard.rng, yard.rng.uniform(0.45, 0.6)
    return [
        yard.bridge(
            rng.uniform(0.03, 0.07), rng.uniform(0.14, 0.2), rng.uniform(0.5, 0.8) * yard.width_m
        ),
        yard.house(0.22, 0.85, 0.15, (0, 2), 0),
        yard.house(manifold - 0.03, manifold + 0.03, 0.9, (0, 3), 6),
        yard.mast(manifold, 0.4 * yard.width_m, 12),
        *(yard.mast(place, 0.2 * yard.width_m, 5) for place in rng.uniform(0.25, 0.97, 5)),
    ]


def _passenger(yard: _Yard) -> list[Target]:
    """Tiers of cabins over most of the length, a bridge forward, and funnels."""
    rng, tier_m = yard.rng, yard.rng.uniform(0.15, 0.25) * yard.width_m
    afts, fores = np.sort(rng.uniform(0.02, 0.3, 3)), -np.sort(-rng.uniform(0.6, 0.8, 3))
    return [
        *(
            yard.house(aft, fore, 0.95 - 0.1 * tier, (tier * tier_m, (tier + 1) * tier_m), 6)
            for tier, (aft, fore) in enumerate(zip(afts, fores, strict=True))
        ),
        yard.bridge(fores[0], fores[0] + 0.06, 3 * tier_m),
        *(yard.mast(place, 4.5 * tier_m, 12) for place in rng.uniform(0.2, 0.55, 2)),
    ]


def _fishing(yard: _Yard) -> list[Target]:
    """A wheelhouse anywhere from aft to forward, with a gantry and derricks."""
    rng, aft = yard.rng, yard.rng.uniform(0.1, 0.6)
    return [
        yard.bridge(aft, aft + rng.uniform(0.15, 0.25), rng.uniform(0.5, 0.8) * yard.width_m),
        *(yard.mast(place, yard.width_m) for place in (0.04, *rng.uniform(0.1, 0.9, 2))),
    ]


def _tug(yard: _Yard) -> list[Target]:
    """A tall wheelhouse forward of the middle, and a winch on the low after deck."""
    rng, aft = yard.rng, yard.rng.uniform(0.4, 0.5)
    return [
        yard.bridge(aft, aft + rng.uniform(0.2, 0.3), rng.uniform(0.6, 0.9) * yard.width_m),
        yard.house(aft - 0.15, aft - 0.05, 0.35, (0, 2), 6),
    ]


class _Kind(NamedTuple):
    share: float  # of a fleet
    length_m: tuple[float, float]
    slenderness: tuple[float, float]  # length over width, of the shortest and the longest
    topside: Callable[[_Yard], list[Target]]


_KINDS = {
    "cargo": _Kind(0.35, (80, 400), (6.2, 7.0), _cargo),
    "tanker": _Kind(0.25, (70, 330), (6.2, 5.6), _tanker),
    "fishing": _Kind(0.18, (12, 70), (2.8, 4.8), _fishing),
    "passenger": _Kind(0.12, (30, 330), (4.0, 8.2), _passenger),
    "tug": _Kind(0.10, (18, 45), (2.6, 3.1), _tug),
}
SHIP_KINDS = tuple(_KINDS)


def ship(rng: np.random.Generator, kind: str, length_m: float, width_m: float) -> Ship:
    """A ship of one of `SHIP_KINDS`, whose hull, bridge, masts and load are drawn from `rng`."""
    if kind not in _KINDS:
        raise ValueError(f"no ship is of the kind {kind!r}: choose from {', '.join(_KINDS)}")
    if not 0 < width_m <= length_m < np.inf:
        raise ValueError(f"a ship cannot be {length_m} m long and {width_m} m wide")
    deck_m = rng.uniform(0.15, 0.3) * width_m
    fitting_dbsm = 25 * np.log10(length_m / 100) + rng.normal(15, 1.5)
    yard = _Yard(rng, length_m, width_m, deck_m, fitting_dbsm)
    return Ship(kind, length_m, width_m, join(yard.hull(), *_KINDS[kind].topside(yard)))


def fleet(seed: int, count: int) -> dict[str, Ship]:
    """Ships of all kinds, by name, sized in whole metres as ships report themselves.

    A larger fleet of the same seed begins with the smaller one.

    >>> all(2 < ship.length_m / ship.width_m < 10 for ship in fleet(0, 5).values())
    True
    """
    ships = {}
    for number, rng in enumerate(np.random.default_rng(seed).spawn(count)):
        name = str(rng.choice(SHIP_KINDS, p=[kind.share for kind in _KINDS.values()]))
        kind, rank = _KINDS[name], rng.random()
        length_m = round(np.exp(np.interp(rank, (0, 1), np.log(kind.length_m))))
        slenderness = np.interp(rank, (0, 1), kind.slenderness) * rng.uniform(0.9, 1.1)
        ships[f"{name} {number}"] = ship(rng, name, length_m, round(length_m / slenderness))
    return ships
