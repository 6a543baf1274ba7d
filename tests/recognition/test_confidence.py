import dataclasses

import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

from hrrpjax import ProfileSet, recognition
from hrrpjax.data import with_tracks
from hrrpjax.recognition.detection import logistic_regression
from tests.recognition.aircraft import CELLS, KEY, accuracy, aircraft, fit, fitted

MANY = (150, 150, 150)


def rejected(recogniser, data, share=0.1):
    return np.mean(
        recognition.predict(recogniser, data).scores.max(1) < recogniser.threshold(share)
    )


def empty_rows(kind):
    rng = np.random.default_rng(0)
    noise, spikes = rng.rayleigh(size=(100, CELLS)), np.eye(CELLS)[rng.integers(CELLS, size=100)]
    return {
        "noise": noise,
        "smooth noise": noise + np.roll(noise, 1, 1),
        "uniform": rng.random(noise.shape),
        "flat": np.ones_like(noise),
        "spike": spikes,
        "spike in noise": spikes + 0.02 * noise,
    }[kind]


@pytest.mark.parametrize(
    "kind", ["noise", "smooth noise", "uniform", "flat", "spike", "spike in noise"]
)
def test_a_row_with_no_target_is_at_chance_and_unknown(kind):
    rows = ProfileSet(empty_rows(kind), range_spacing_m=0.5, scale="amplitude")
    assert recognition.predict(fitted(), rows).confidence.mean() < 1 / 3 + 0.05
    assert rejected(fitted(), rows, 0.05) >= 0.95


def test_a_class_of_point_targets_is_not_taken_for_empty():
    def with_points(data):
        points = np.eye(CELLS)[np.arange(len(data)) % CELLS] + 0.002 * data.profiles[::-1]
        return dataclasses.replace(
            data, profiles=np.where(data.labels[:, None], data.profiles, points)
        )

    recogniser = recognition.fit(KEY, with_points(aircraft(0)), method="knn")
    assert recognition.predict(recogniser, with_points(aircraft(1))).confidence[:30].mean() > 0.7


@pytest.mark.parametrize("snr_db", [40.0, 20.0, 10.0, 5.0, 0.0])
def test_the_confidence_follows_the_accuracy_at_any_snr(snr_db):
    test = aircraft(1, MANY, snr_db)
    confidence = recognition.predict(fitted(), test).confidence.mean()
    assert confidence == pytest.approx(accuracy(fitted(), test), abs=0.1)


@pytest.mark.parametrize("snr_db", [30.0, 20.0, 10.0, 5.0, 0.0])
def test_the_asked_share_is_rejected_at_any_snr(snr_db):
    assert 0.05 <= rejected(fitted(), aircraft(1, MANY, snr_db)) <= 0.2


@pytest.mark.parametrize("looks", [3, 5])
def test_and_on_tracks(looks):
    data = aircraft(1, (300,) * 3, aspects_deg=np.tile(np.arange(300.0) % 60 + 5, 3))
    found = recognition.predict(fitted(), with_tracks(data, looks), per_track=True)
    assert 0.05 <= np.mean(found.scores.max(1) < fitted().threshold(0.1)) <= 0.2


def test_an_unseen_class_is_less_familiar_and_more_looks_show_it_better():
    data = aircraft(1, (60,) * 6, aspects_deg=np.tile(np.arange(5.0, 65.0), 6))
    recogniser = recognition.fit(KEY, aircraft(0, (40, 40, 40)))
    found = recognition.evaluate(KEY, recogniser, data, looks=(5,), snrs_db=()).by_looks
    assert 0.7 < found[1].auroc < found[5].auroc


def test_a_floor_that_gives_the_class_away_is_not_learnt():
    recogniser = fit(aircraft(0, (40, 40, 40), (35.0, 22.0, 12.0)))
    alike = accuracy(recogniser, aircraft(1, MANY, (35.0, 22.0, 12.0)))
    assert accuracy(recogniser, aircraft(1, MANY, (12.0, 35.0, 22.0))) > alike - 0.08 > 0.7


def test_unmarked_near_copies_do_not_raise_the_false_rejections():
    recogniser = fit(aircraft(0, (40, 40, 40), pulses=5))
    assert len(set(recogniser.training.measured.groups)) == pytest.approx(120, abs=6)
    assert 0.05 <= rejected(recogniser, aircraft(1, MANY)) <= 0.2


def test_nor_do_simulated_rows_that_were_made_from_the_training_rows():
    recogniser = fit(aircraft(0, (40, 40, 40)), aircraft(0, (40, 40, 40), 25.0, pulses=3))
    assert 0.05 <= rejected(recogniser, aircraft(1, MANY)) <= 0.2


def test_classes_count_alike_unless_priors_are_given():
    recogniser, test = fit(aircraft(0, (60, 5, 5, 5, 25))), aircraft(1, (80,) * 5)
    found = recognition.predict(recogniser, test)
    assert min(np.mean(found.names == name) for name in "BCD") > 0.1
    assert found.confidence.mean() == pytest.approx(accuracy(recogniser, test), abs=0.1)

    tilted = recognition.predict(recogniser, test, priors={"A": 0.6})
    by_bayes = found.probabilities * [0.6, 0.1, 0.1, 0.1, 0.1]
    np.testing.assert_allclose(
        tilted.probabilities, by_bayes / by_bayes.sum(1, keepdims=True), atol=0.02
    )


@pytest.mark.parametrize(
    ("priors", "cause"),
    [({"Z": 0.1}, "names 'Z'"), ({"A": 2}, "less than 1"), ({"A": -0.1}, "not negative")],
)
def test_priors_that_make_no_sense_are_refused(priors, cause):
    with pytest.raises(ValueError, match=cause):
        recognition.predict(fitted(), aircraft(1), priors=priors)


def test_targets_that_fill_the_window_lose_nothing_as_floor():
    rng, labels = np.random.default_rng(0), np.arange(120) % 40
    profiles = rng.random((40, 32))[labels] + 0.01 * rng.random((120, 32))
    data = ProfileSet(profiles, labels, tuple(map(str, range(40))), scale="amplitude")
    recogniser = recognition.fit(KEY, data, method="knn", folds=0)
    assert not recogniser.floor.is_removed
    assert accuracy(recogniser, data) == 1


@given(st.integers(0, 99), st.sampled_from([0.5, 20.0]))
def test_the_detectors_regression_is_scikit_learns(seed, gap):
    rng, is_true = np.random.default_rng(seed), np.arange(90) < 30
    rows = rng.normal(size=(90, 4)) + gap * is_true[:, None]
    peer = LogisticRegression(C=10.0, solver="newton-cholesky", tol=1e-10).fit(rows, is_true)
    expected = np.r_[peer.coef_[0], peer.intercept_]
    np.testing.assert_allclose(
        logistic_regression(rows, is_true, 0.1), expected, rtol=0.02, atol=1e-3
    )


def test_a_fit_compiles_little_and_labelling_nothing():
    compiled = []

    def note(event, seconds, fun_name="", **_):
        compiled.extend([fun_name] * event.endswith("backend_compile_duration"))

    data, test = aircraft(0, (11, 12, 13)), aircraft(1, (7, 8, 9))
    fitted()  # The keys' own small programs are shared by all fits.
    jax.monitoring.register_event_duration_secs_listener(note)
    recognition.predict(recognition.fit(KEY, data), test)
    jax.monitoring.unregister_event_duration_listener(note)
    assert set(compiled) <= {"jit(_loss)"}


def test_one_shot_of_many_hard_classes_is_about_as_sure_as_it_is_right():
    rng, names = np.random.default_rng(0), tuple(map(str, range(100)))
    shapes = np.pad(rng.rayleigh(size=(100, 40)) ** 1.5, ((0, 0), (28, 28)))
    train, test = (
        ProfileSet(shapes[x] * rng.lognormal(0, 0.7, (len(x), 96)), x, names)
        for x in (np.arange(100), np.arange(500) % 100)
    )
    found = recognition.predict(fit(train).replace(typical=()), test)
    right = np.mean(found.names == test.row_names())
    assert right / 2 < found.confidence.mean() < 2 * right
