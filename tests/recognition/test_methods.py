import functools

import flax.linen as nn
import jax
import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from hrrpjax import ProfileSet, baselines, fewshot, recognition
from hrrpjax.data import Scored, with_tracks
from tests.recognition.aircraft import aircraft

KEY = jax.random.key(0)
QUICK = baselines.Schedule(0, 80, 20, batch_size=16, learning_rate=0.01)
CROFNET = {"epochs": 0, "simulated_epochs": 0, "min_steps": 80, "learning_rate": 0.01}
SMALL = baselines.Cnn((4,), 5)
SETTINGS = {
    "crofnet": {"recipe": fewshot.Recipe(fewshot.Conformer((4, 8, 8), 9, 3, 2, 8), **CROFNET)},
    "svm": {},
    "knn": {},
    "template": {},
    "cnn": {"network": SMALL, "schedule": QUICK},
    "protonet": {"network": SMALL, "schedule": QUICK},
}


class Mine(nn.Module):
    width: int = 16

    @nn.compact
    def __call__(self, profiles, train: bool):
        x = nn.BatchNorm(not train, momentum=0.8)(nn.Dense(self.width, name="first")(profiles))
        return nn.Dense(8)(nn.Dropout(0.1, deterministic=not train)(nn.relu(x)))


def targets(seed, each=10, floor=0.05):
    """Plateaus of 3, 9 or 17 cells, anywhere in the window and at any gain."""
    rng, labels = np.random.default_rng(seed), np.arange(3 * each) % 3
    lit = np.arange(32) < np.array([3, 9, 17])[labels, None]
    rows = [np.roll(x, rng.integers(32)) for x in lit + rng.rayleigh(floor, lit.shape)]
    return ProfileSet(rows * rng.lognormal(0, 5, (len(labels), 1)), labels, ("a", "b", "c"))


def accuracy(recogniser):
    return np.mean(recognition.predict(recogniser, targets(1)).names == targets(1).row_names())


@pytest.mark.parametrize("name", SETTINGS)
def test_each_kind_of_classifier_learns_and_is_saved_and_exported(tmp_path, name):
    fitted = recognition.fit(KEY, targets(0), method=name, folds=2, **SETTINGS[name])
    found = recognition.predict(fitted, targets(1))
    assert accuracy(fitted) > 0.9
    assert 0.7 < found.confidence.mean() < 0.9999
    assert len(fitted.known_scores) == 30

    recognition.save_recogniser(tmp_path / "model", fitted)
    opened = recognition.load_recogniser(tmp_path / "model")
    np.testing.assert_equal(recognition.predict(opened, targets(1)), found)
    program = jax.export.deserialize(bytearray(recognition.export(opened)))
    out = program.call(np.float32(targets(1).profiles))
    np.testing.assert_allclose(out["probabilities"], found.probabilities, atol=1e-3)


@pytest.mark.parametrize("name", ["crofnet", "cnn", "protonet", "maml", "dann"])
def test_a_users_module_with_dropout_and_batch_norm_will_do(tmp_path, name):
    settings = {"network": Mine(), "schedule": QUICK}
    if name == "crofnet":
        settings = {"recipe": fewshot.Recipe(Mine(), **CROFNET)}
    fitted = recognition.fit(KEY, targets(0), targets(2), method=name, folds=0, **settings)
    assert accuracy(fitted) > 0.9
    among, alone = (
        recognition.predict(fitted, x).scores for x in (targets(1), targets(1).take([0]))
    )
    np.testing.assert_allclose(alone[0], among[0], atol=1e-4)

    recognition.save_recogniser(path := tmp_path / "model", fitted)
    for other in (None, Mine(8)):
        with pytest.raises(ValueError, match=r"give Mine\(width=16\) as `network`"):
            recognition.load_recogniser(path, other)
    opened = recognition.load_recogniser(path, Mine())
    np.testing.assert_array_equal(recognition.predict(opened, targets(1)).scores, among)


def test_only_layers_that_a_users_backbone_has_can_be_frozen():
    with pytest.raises(ValueError, match=r"cannot freeze \['frist'\]"):
        fewshot.fit(KEY, targets(0), None, fewshot.Recipe(Mine(), frozen=("frist",)))


def nearest_mean(key, measured, unit=1.0, seen=None):
    means = np.stack([measured.profiles[measured.labels == x].mean(0) for x in range(3)])

    def classify(profiles):
        if seen is not None:
            seen.append((measured.profiles, np.asarray(profiles)))
        return Scored(unit * profiles @ means.T)

    return classify


@pytest.mark.parametrize("unit", [1e-4, 1.0, 1e4])
def test_the_confidence_is_true_whatever_the_unit_of_the_scores(unit):
    fitted = recognition.fit(KEY, targets(0, 200, 0.5), method=nearest_mean, unit=unit)
    found = recognition.predict(fitted, test := targets(1, 400, 0.5))
    is_right = found.names == test.row_names()
    assert 0.5 < is_right.mean() < 0.95
    assert found.confidence.mean() == pytest.approx(is_right.mean(), abs=0.05)


def test_calibration_scores_no_row_by_a_fit_that_has_seen_it(tmp_path):
    data = targets(0).take([0, *np.flatnonzero(targets(0).labels)])  # one row of the first class
    fitted = recognition.fit(KEY, data, method=nearest_mean, folds=3, seen=(seen := []))
    assert (len({x.tobytes() for x, _ in seen[1:]}), len(fitted.known_scores)) == (3, 20)
    for trained, scored in seen[1:]:
        assert np.abs(trained[:, None] - scored).max(2).min() > 1e-3
    with pytest.raises(ValueError, match="a function, which cannot be saved"):
        recognition.save_recogniser(tmp_path / "model", fitted)


def test_every_name_is_a_method_and_another_is_refused():
    assert all(callable(recognition.find_method(x.upper())) for x in recognition.METHODS)
    with pytest.raises(ValueError, match="one of kernel, crofnet, svm"):
        recognition.find_method("forest")


def test_it_is_a_scikit_learn_classifier():
    data, labels = targets(0), np.array([7, -2, 40])[targets(0).labels]
    to_amplitudes = FunctionTransformer(functools.partial(np.power, 10))
    pipeline = make_pipeline(to_amplitudes, recognition.ProfileClassifier("knn"))
    assert cross_val_score(pipeline, np.log10(data.profiles), labels, cv=3).mean() > 0.9
    grid = {"settings": [{"gamma": 1e6}, {"gamma": 2.0}]}
    search = GridSearchCV(recognition.ProfileClassifier("svm", folds=0), grid, cv=3)
    search.fit(data.profiles, labels)
    assert search.best_params_ == {"settings": {"gamma": 2.0}}
    shares = search.predict_proba(targets(1).profiles)
    assert search.classes_[shares.argmax(1)].tolist() == labels.tolist()
    np.testing.assert_allclose(shares.sum(1), 1, atol=1e-5)


def test_crofnet_gains_from_a_track_and_estimates_the_aspect():
    recipe = fewshot.Recipe(
        fewshot.Conformer((8, 16, 16), 9, 3, 2, 16), **CROFNET | {"min_steps": 300}
    )
    fitted = recognition.fit(KEY, aircraft(0), None, recipe, method="crofnet", folds=3)
    test = with_tracks(aircraft(1, (60,) * 3, aspects_deg=np.tile(np.arange(5.0, 65.0), 3)), 5)
    one, five = (
        recognition.predict(fitted, test, per_track=x, aspect_error_deg=5.0) for x in (False, True)
    )
    truth = test.row_names()
    assert np.mean(five.names == truth[five.rows]) > np.mean(one.names == truth) > 0.6
    errors_deg = np.abs(recognition.predict(fitted, test).aspect_deg - test.aspect_deg)
    assert np.median(errors_deg) < np.median(np.abs(test.aspect_deg - 35))  # the best fixed guess
