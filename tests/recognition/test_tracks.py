import dataclasses
from pathlib import Path

import jax
import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy import linalg

from hrrpjax import recognition, signal
from hrrpjax.data import Scored, with_tracks
from hrrpjax.recognition import tracks, turning
from tests.recognition.aircraft import CELLS, KEY, accuracy, aircraft, fit, fitted


def followed(seed, snr_db=3.0, count=40):
    """Tracks of five looks, a degree apart."""
    aspects = np.random.default_rng(seed).uniform(0, 65, (3 * count, 1)) + np.arange(5)
    return with_tracks(aircraft(seed, (5 * count,) * 3, snr_db, aspects_deg=aspects.ravel()), 5)


def test_looks_and_a_known_aspect_each_help():
    data = followed(1)
    one = accuracy(fitted(), data)
    assert accuracy(fitted(), data, per_track=True) > one + (1 - one) / 2
    assert accuracy(fitted(), data, aspect_error_deg=5.0) > one + 0.02


def test_the_aspect_is_estimated_and_is_not_used_unasked():
    data = aircraft(1)
    found = recognition.predict(fitted(), data)
    assert np.median(signal.aspect_distance_deg(found.aspect_deg, data.aspect_deg)) < 6
    blind = recognition.predict(fitted(), dataclasses.replace(data, aspect_deg=None))
    np.testing.assert_equal(blind, found)


def test_aspects_that_say_nothing_do_no_harm():
    def shuffled(data):
        return dataclasses.replace(
            data, aspect_deg=np.random.default_rng(0).permutation(data.aspect_deg)
        )

    recogniser, test = fit(shuffled(aircraft(0, (40, 40, 40)))), shuffled(aircraft(1, (150,) * 3))
    assert accuracy(recogniser, test, aspect_error_deg=5.0) > accuracy(recogniser, test) - 0.02


@given(st.integers(0, 89), st.integers(0, 99))
@example(8, 0)  # Its copies are centred a cell apart, and so lose different floors.
def test_ten_copies_of_a_profile_are_no_surer_than_one(row, seed):
    one, rng = aircraft(2, snrs_db=3.0).take([row]), np.random.default_rng(seed)
    moved = [np.roll(one.profiles[0], rng.integers(CELLS)) * rng.lognormal(0, 3) for _ in range(10)]
    copies = dataclasses.replace(
        one.take([0] * 10), profiles=moved * rng.normal(1, 1e-3, (10, CELLS))
    )
    found = recognition.predict(fitted(), with_tracks(copies, "file"), per_track=True)
    assert found.looks[0] <= 1
    np.testing.assert_allclose(
        found.probabilities,
        recognition.predict(fitted(), copies).probabilities[:1],
        atol=1e-5,
    )


def test_a_look_with_no_target_changes_nothing():
    data = followed(3, 20.0).take(range(5))
    noise = np.random.default_rng(0).rayleigh(size=(5, CELLS))
    longer = dataclasses.replace(data.take([*range(5)] * 2), profiles=np.r_[noise, data.profiles])
    found, other = (recognition.predict(fitted(), x, per_track=True) for x in (data, longer))
    np.testing.assert_allclose(other.probabilities, found.probabilities, atol=0.01)
    np.testing.assert_allclose(other.scores.max(), found.scores.max(), atol=0.05)


def test_interleaved_tracks_get_the_answers_of_each_alone_in_the_order_of_their_first_rows():
    data = followed(4, count=7)
    order = np.arange(len(data)).reshape(-1, 5)[::-1].T.ravel()
    mixed = dataclasses.replace(data, track=np.char.add("t", data.track.astype(str))).take(order)
    found, apart = (recognition.predict(fitted(), x, per_track=True) for x in (mixed, data))
    np.testing.assert_allclose(found.probabilities[::-1], apart.probabilities, atol=1e-5)
    assert mixed.track[found.rows].tolist() == [f"t{x}" for x in range(21, 0, -1)]


def test_update_under_scan_is_predict_and_says_when_to_stop():
    data = followed(5, 15.0).take(range(5))

    @jax.jit
    def follow(recogniser, profiles, aspects_deg):
        def step(state, look):
            return tracks.update(recogniser, state, *look, aspect_error_deg=3.0)

        return jax.lax.scan(step, tracks.init(recogniser), (profiles, aspects_deg))[1]

    verdicts = follow(fitted(), data.profiles, data.aspect_deg)
    whole = recognition.predict(fitted(), data, per_track=True, aspect_error_deg=3.0)
    np.testing.assert_allclose(verdicts.probabilities[-1], whole.probabilities[0], atol=1e-3)
    np.testing.assert_allclose(verdicts.looks, [1, 2, 3, 4, 5], atol=0.05)
    assert verdicts.is_sure()[-1]
    assert not verdicts.is_sure(threshold=100.0).any()


def test_another_method_keeps_its_labels_until_it_is_given_looks_or_an_aspect():
    recogniser, data = recognition.fit(KEY, aircraft(0), method="knn"), followed(1, 20.0)
    looks, own = recogniser.look(data.profiles[::10].astype("f4"))
    np.testing.assert_array_equal(looks.evidence.argmax(1), own.scores.argmax(1))
    one = accuracy(recogniser, data)
    assert accuracy(recogniser, data, aspect_error_deg=5.0) > one
    assert accuracy(recogniser, data, per_track=True) > one


def test_what_is_asked_for_must_be_there():
    stored = recognition.load_recogniser(Path(__file__).with_name("format_1") / "model.npz")
    bare = dataclasses.replace(aircraft(1), aspect_deg=None)
    for recogniser, data, asked, cause in [
        (fitted(), bare, {"per_track": True}, "no array or column named track"),
        (fitted(), dataclasses.replace(bare, track=[""] * 90), {"per_track": True}, "has no track"),
        (fitted(), bare, {"aspect_error_deg": 5}, "it has no aspects"),
        (stored, aircraft(1), {"aspect_error_deg": 5}, "has learnt no aspects"),
    ]:
        with pytest.raises(ValueError, match=cause):
            recognition.predict(recogniser, data, **asked)


def test_extending_adds_a_class_and_rows(tmp_path):
    recognition.save_recogniser(tmp_path / "model", fitted())
    old, more = recognition.load_recogniser(tmp_path / "model"), aircraft(6, (5, 0, 0, 40))
    new = recognition.extend(KEY, old, dataclasses.replace(more, class_names=("a", "b", "c", "D")))
    assert (new.class_names, new.has_aspects) == (("A", "B", "C", "D"), True)
    assert np.bincount(new.training.measured.labels).tolist() == [45, 40, 40, 40]
    assert accuracy(new, aircraft(1, (50,) * 4)) > 0.8
    with pytest.raises(ValueError, match="only a kernel model"):
        recognition.extend(KEY, recognition.fit(KEY, aircraft(0), method="knn", folds=0), more)


@given(st.integers(0, 99), st.sampled_from([0.0, 0.6]))
def test_curves_on_the_grid_are_the_plain_gaussian_process(seed, mirror):
    rng, prior = np.random.default_rng(seed), turning.AspectPrior(2.0, 12.0, 0.0, mirror)
    bins, values = rng.integers(170, 190, 30) % 180, rng.normal(size=(30, 2))
    found = turning.fit_curves(values, turning.Places(np.zeros(30, int), bins, 1), prior)

    def matern(a, b):
        chord = np.abs(a[:, None] - b) * np.sqrt(3) / np.radians(12)
        return 2 * (1 + chord) * np.exp(-chord)

    circle, common = (
        np.exp(1j * np.radians(turning.grid_deg())),
        turning.common_curve(values, bins, mirror),
    )
    covariance = matern(circle, circle) + mirror * matern(circle, circle.conj())
    gains = linalg.solve(covariance[np.ix_(bins, bins)] + np.eye(30), covariance[bins]).T
    np.testing.assert_allclose(found.means[0], common + gains @ (values - common[bins]), atol=1e-8)
    np.testing.assert_allclose(
        found.variances[0], 1 + np.diag(covariance - gains @ covariance[bins])
    )


def test_scores_that_explode_on_some_rows_do_not_outvote_a_track():
    def erratic(key, measured):
        model = recognition.find_method("template")(key, measured)

        def classify(profiles):
            scores, is_odd = model(profiles).scores, profiles[:, 48:49] * 1e4 % 1 < 0.1
            return Scored(np.where(is_odd, -1e4 * scores, scores))

        return classify

    recogniser, data = recognition.fit(KEY, aircraft(0), method=erratic), followed(1, 20.0)
    assert accuracy(recogniser, data, per_track=True) > accuracy(recogniser, data) + 0.05


def test_one_compiled_look_is_a_row_of_a_batch():
    data = aircraft(1, (2, 2, 2))
    whole = recognition.predict(fitted(), data, aspect_error_deg=5.0)
    for row in range(6):
        one = recognition.predict(fitted(), data.take([row]), aspect_error_deg=5.0)
        np.testing.assert_allclose(one.probabilities[0], whole.probabilities[row], atol=1e-3)
        np.testing.assert_allclose(one.scores[0], whole.scores[row], atol=1e-2)
