"""Simulated templates and queries, as in the paper's Section 4.2."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import jax
import numpy as np
from ml_collections import ConfigDict

from experiments.ssm import settings
from hrrpjax import sim
from hrrpjax.signal import phasor, to_profile

ORIGIN = (
    "All data here is simulated, by our own models of the vehicles: the paper's are private. "
    "Templates lie from 0° to 180°. A query has a random aspect and range, random pulse phases and "
    "fresh noise."
)

Points = Sequence[sim.Target]  # in free space, in the place of the config's vehicles


class Bursts(NamedTuple):
    """Complex `profiles` `(bursts, pulses, cells)`, with each one's type and aspect."""

    profiles: np.ndarray
    labels: np.ndarray
    aspect_deg: np.ndarray
    range_spacing_m: float | None = None

    def take(self, rows: np.ndarray) -> "Bursts":
        """Some of the bursts."""
        return self._replace(
            profiles=self.profiles[rows], labels=self.labels[rows], aspect_deg=self.aspect_deg[rows]
        )


def vehicles(config: ConfigDict) -> list[sim.Target]:
    """The config's types, of one shape."""
    return list(sim.pad_alike({name: sim.vehicle(name) for name in config.types}).values())


def templates(config: ConfigDict, cpi: int, targets: Points = ()) -> Bursts:
    """A burst of each type at each of the library's aspects."""
    aspects_deg = np.linspace(0, 180, config.templates.aspects)
    burst = _burst(config, cpi, targets)
    spectra = [
        [burst(v, a, config.templates.span_deg) for a in aspects_deg]
        for v in targets or vehicles(config)
    ]
    key = jax.random.fold_in(jax.random.key(config.seeds.templates), 0)
    aspects_deg = np.tile(aspects_deg, (len(spectra), 1))
    return label(sim.add_noise(key, np.array(spectra), config.templates.snr_db), aspects_deg)


def queries(
    config: ConfigDict,
    cpi: int,
    snr_db: float,
    hidden: float = 0.0,
    draw: int = 1,
    targets: Points = (),
) -> Bursts:
    """A burst of each type for each trial, with a share of the target `hidden`.

    A `draw` has the same aspects and spans at every CPI, SNR and share, so that those are paired.
    """
    shape = (len(targets or config.types), config.trials)
    key = jax.random.fold_in(jax.random.key(config.seeds.queries), draw)
    view_key, phase_key, noise_key = jax.random.split(key, 3)
    aspects, bearings, places = np.asarray(jax.random.uniform(view_key, (3, *shape)))
    spans_deg, burst = np.resize(config.spans_deg, config.trials), _burst(config, cpi, targets)
    spectra = np.array(
        [
            [
                burst(sim.hide(target, 360 * b, hidden), 180 * a, s)
                for a, b, s in zip(*own, spans_deg, strict=True)
            ]
            for target, *own in zip(targets or vehicles(config), aspects, bearings, strict=True)
        ]
    )
    return label(received(spectra, places, phase_key, noise_key, snr_db), 180 * aspects)


def received(
    spectra: np.ndarray,
    places: np.ndarray,
    phase_key: jax.Array,
    noise_key: jax.Array,
    snr_db: float,
) -> jax.Array:
    """Bursts moved by a share of the window, with a random phase on each pulse, and noise."""
    cycles = places[..., None, None] * np.arange(spectra.shape[-1])
    turned = spectra * phasor(cycles + jax.random.uniform(phase_key, (*spectra.shape[:-1], 1)))
    noise_key = jax.random.fold_in(noise_key, np.float32(snr_db).view(np.uint32))
    return sim.add_noise(noise_key, turned, snr_db)


def label(spectra: jax.Array, aspects_deg: np.ndarray) -> Bursts:
    """Samples `(types, bursts, pulses, samples)` and aspects `(types, bursts)`, as one list."""
    labels = np.repeat(np.arange(len(spectra)), spectra.shape[1])
    return Bursts(np.concatenate(np.asarray(to_profile(spectra))), labels, aspects_deg.ravel())


def _burst(config: ConfigDict, cpi: int, targets: Points) -> functools.partial[jax.Array]:
    radar = {"band": settings.band(config), "depression_deg": config.depression_deg}
    if targets:
        radar["ground_reflection"] = 0.0
    return functools.partial(sim.bursts, pulses=cpi, **radar)
