"""The mean power and its likelihood, beside closed forms and beside correlation."""

import functools
import itertools

import jax
import numpy as np
import pytest
from scipy.stats import norm

from hrrpjax import matching, sim
from hrrpjax.matching import power, speckle
from hrrpjax.signal import to_profile, to_spectrum

VEHICLES = list(sim.pad_alike({x: sim.vehicle(x) for x in ("M60", "T62", "ZIL131")}).values())
ASPECTS_DEG, KEY = np.arange(20.0, 69), jax.random.key(0)


def record(aspects_deg, snr_db=20.0, hidden=0.0):
    bearings_deg = np.linspace(0, 360, len(aspects_deg))
    echoes = [
        sim.bursts(sim.hide(vehicle, bearing_deg, hidden), aspect_deg, 1.0)
        for vehicle in VEHICLES
        for aspect_deg, bearing_deg in zip(aspects_deg, bearings_deg, strict=True)
    ]
    return to_profile(sim.add_noise(jax.random.key(len(echoes)), np.array(echoes), snr_db))


@functools.cache
def templates():
    bursts = record(ASPECTS_DEG)
    return matching.signatures(bursts), matching.rms_profile(bursts)


@pytest.mark.parametrize(
    ("every", "snr_db", "hidden", "spoil"),
    [
        (1, -5.0, 0, lambda x: x),
        (1, 20.0, 0.3, lambda x: x),
        (8, 0.0, 0, lambda x: x),
        (1, 15.0, 0, lambda x: sim.add_spikes(KEY, x, 0.02, -5.0)),
        (1, 15.0, 0, lambda x: to_profile(sim.add_spikes(KEY, to_spectrum(x), 0.02, -10.0))),
    ],
    ids=["faint", "hidden", "sparse", "spikes", "tones"],
)
def test_the_default_makes_at_most_half_of_correlations_errors(every, snr_db, hidden, spoil):
    rows = np.tile(np.arange(len(ASPECTS_DEG)) % every == 0, 3)
    signatures, profiles = jax.tree.map(lambda x: x[rows], templates())
    labels = np.repeat([0, 1, 2], rows.sum() // 3)
    library = matching.from_signatures(
        signatures, [*map(str, labels)], np.tile(ASPECTS_DEG, 3)[rows]
    )
    queries = spoil(record(np.linspace(20.4, 67.7, 40), snr_db, hidden))
    ours = [int(found.types[0]) for found in matching.match(library, queries)]
    theirs = [
        labels[matching.profile_correlation(x, profiles).argmax()]
        for x in matching.rms_profile(queries)
    ]
    errors = [(np.repeat([0, 1, 2], 40) != answers).sum() for answers in (ours, theirs)]
    assert errors[1] >= max(2 * errors[0], 4)


@pytest.mark.parametrize("window", [np.ones(128), np.hamming(128), np.arange(128) < 90])
def test_a_clean_burst_is_neither_moved_nor_despiked(window):
    spectra = np.asarray(to_spectrum(record([33.0])[0])) * window
    found, lags = power.steadied(to_profile(spectra))
    each = np.square(np.abs(np.fft.ifft(spectra, 256)))
    np.testing.assert_allclose(found, (each / each.mean(1, keepdims=True)).mean(0), 1e-3, 1e-4)
    assert not lags.any()


def test_silent_pulses_are_left_out():
    burst = record([33.0])[0]
    padded = matching.mean_power(burst.at[:3].set(0))
    np.testing.assert_allclose(padded, matching.mean_power(burst[3:]), 1e-3, 1e-3)


def test_a_narrower_bands_power_is_that_of_its_own_point_response():
    def response(cells, ranges):
        offsets = (np.arange(2 * cells) - cells) / 2 - np.array(ranges)[:, None]
        waves = np.exp(2j * np.pi * offsets[..., None] * np.arange(cells) / cells)
        total = [1, 0.5] @ np.square(np.abs(waves.sum(-1)))
        return total / total.mean()

    narrowed = power.resample_power(response(64, [3.3, -7.0]), 1.6, 40)
    np.testing.assert_allclose(narrowed, response(40, [3.3 / 1.6, -7 / 1.6]), atol=1e-3)


def test_the_forward_algorithm_adds_up_every_path():
    rng, model = np.random.default_rng(0), speckle.SpeckleModel()
    seen, expected, quiet = rng.normal(0, 0.2, (5, 3, 6)), rng.normal(0, 0.2, (3, 6)), rng.random(3)
    slides = model.slide ** np.abs(np.arange(5)[:, None] - np.arange(5))
    chances = np.kron(slides / slides.sum(1, keepdims=True), model.transitions)

    def density(piece, state):
        slide, fit = divmod(state, 4)
        own, noise = np.square(model.deviations[fit]), np.square(model.noise_deviations)
        deviations = np.sqrt(own * (1 - quiet[piece]) + noise * quiet[piece])[[0, 1, 2, 3, 3, 3]]
        each = norm.pdf(seen[slide, piece], model.follows[fit] * expected[piece], deviations)
        return np.prod(each * np.sqrt(2 * np.pi))

    densities = np.array([[density(piece, state) for state in range(20)] for piece in range(3)])
    total = sum(
        chances[8:12, a].sum()
        * chances[a, b]
        * chances[b, c]
        * densities[[0, 1, 2], [a, b, c]].prod()
        for a, b, c in itertools.product(range(20), repeat=3)
    )
    found = speckle._log_likelihood(seen, expected[None, None], quiet, model)
    assert found[0, 0] == pytest.approx(np.log(total), abs=1e-3)
