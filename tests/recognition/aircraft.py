"""A radar and targets that share nothing with the library's simulator."""

import functools

import jax
import numpy as np

from hrrpjax import ProfileSet, kernel, recognition

KEY = jax.random.key(0)
CELLS = 96
DESIGN = kernel.Design(filters=24, dilations=(1, 2))
SMALL = kernel.KernelRecipe(DESIGN, (1.0,), copies=2, one_shot_design=DESIGN)


def aircraft(seed, counts=(30, 30, 30), snrs_db=30.0, pulses=1, aspects_deg=None):
    """Ten fluctuating points a class, from 0° to 70°. Successive `pulses` differ by noise alone."""
    rng, shapes = np.random.default_rng(seed), np.random.default_rng(7).uniform(-1, 1, (8, 10, 3))
    labels = np.repeat(np.arange(len(counts)), counts)
    aspects = rng.uniform(0, 70, len(labels)) if aspects_deg is None else aspects_deg
    along, across, level = np.moveaxis(shapes[labels], -1, 0)
    turn = np.radians(aspects)[:, None]
    places = 14 * along * np.cos(turn) + 9 * across * np.sin(turn)
    places += CELLS / 2 + rng.uniform(-9, 9, turn.shape)
    gains = np.exp(0.5 * level + 0.45 * rng.normal(size=level.shape) + 7j * rng.random(level.shape))
    echoes = (gains[..., None] * np.exp(-((np.arange(CELLS) - places[..., None]) ** 2))).sum(1)
    rows = np.repeat(np.arange(len(labels)), pulses)
    levels = 10 ** (-np.broadcast_to(snrs_db, len(counts))[labels, None] / 10)
    power = (levels * (np.abs(echoes) ** 2).mean(1, keepdims=True))[rows]
    noise = np.sqrt(power / 2) * (rng.normal(size=(len(rows), CELLS, 2)) @ [1, 1j])
    names = tuple("ABCDEFGH"[: len(counts)])
    profiles = np.abs(echoes[rows] + noise)
    return ProfileSet(profiles, labels[rows], names, aspects[rows], 0.5, scale="amplitude")


def fit(data, simulated=None, **settings):
    return recognition.fit(KEY, data, simulated, SMALL, **settings)


@functools.cache
def fitted():
    return fit(aircraft(0, (40, 40, 40)))


def accuracy(recogniser, data, **settings):
    found = recognition.predict(recogniser, data, **settings)
    return np.mean(found.names == data.row_names()[found.rows])
