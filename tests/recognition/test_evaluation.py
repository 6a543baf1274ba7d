import dataclasses

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from hrrpjax import recognition
from hrrpjax.data import concatenate, with_tracks
from hrrpjax.recognition import evaluation
from tests.recognition.aircraft import KEY, aircraft, fitted

QUICK = {"looks": (), "snrs_db": ()}


def test_its_figures_are_those_of_predict_and_scikit_learn():
    data = with_tracks(aircraft(1, (60, 30, 30, 30), 8.0), 5)
    found = recognition.evaluate(KEY, fitted(), data, looks=(5,), snrs_db=(30.0, -5.0))
    plain, is_known = recognition.predict(fitted(), data), data.labels < 3
    truth, names = data.row_names()[is_known], plain.names[is_known]
    assert (found.unknown_classes, found.overall.size, found.groups) == (("D",), 120, 30)
    assert found.overall.accuracy.value == metrics.accuracy_score(truth, names)
    assert found.balanced_accuracy == pytest.approx(metrics.balanced_accuracy_score(truth, names))
    assert found.confusion[:3] == metrics.confusion_matrix(truth, names).tolist()
    assert found.overall.auroc == pytest.approx(
        metrics.roc_auc_score(is_known, plain.scores.max(1))
    )
    assert found.by_snr_db[30].accuracy.low > found.by_snr_db[-5].accuracy.high
    for table in (found.by_aspect_deg, found.by_confidence, found.by_class):
        assert sum(x.size for x in table.values()) == 120
    assert (
        recognition.evaluate(KEY, fitted(), data, per_track=True, **QUICK).overall
        == found.by_looks[5]
    )


def test_near_copies_in_the_test_rows_do_not_narrow_the_interval():
    found = recognition.evaluate(KEY, fitted(), aircraft(1, (40, 40, 40), pulses=6), **QUICK)
    value, low, high = found.overall.accuracy
    plain = stats.binomtest(round(720 * value), 720).proportion_ci(method="wilson")
    assert found.groups == pytest.approx(120, abs=3)
    assert high - low > 2 * (plain.high - plain.low)


def test_it_counts_the_test_rows_that_repeat_training_rows():
    seen = aircraft(0, (40, 40, 40)).take(range(0, 120, 4))
    seen = dataclasses.replace(seen, profiles=7 * np.roll(seen.profiles, 11, 1).round(3))
    found = recognition.evaluate(KEY, fitted(), concatenate([seen, aircraft(1)]), **QUICK)
    assert (found.repeats, found.without_repeats.size) == (30, 90)


@pytest.mark.parametrize("shortcut", [None, "background", "position", "gain"])
def test_the_control_finds_each_shortcut_and_no_other(shortcut):
    data = aircraft(1, (150, 0, 0), 20.0)
    rows, labels = data.profiles / data.profiles.max(1, keepdims=True), np.arange(150) % 3
    rows = {
        None: rows,
        "background": np.maximum(rows, 0.02 * labels[:, None]),
        "position": np.array([*map(np.roll, rows, 25 * labels)]),
        "gain": rows * 2.0 ** labels[:, None],
    }[shortcut]
    found = recognition.find_shortcuts(
        KEY, dataclasses.replace(data, profiles=rows, labels=labels), np.arange(150)
    )
    assert [x.name for x in found if x.is_telling] == [shortcut] * bool(shortcut)


@pytest.mark.parametrize("by", ["track", "file", "sector"])
def test_cross_validation_never_trains_on_what_it_holds_out(monkeypatch, by):
    def spy(key, data, method):
        trained.append(data)
        return recognition.fit(key, data, method=method, folds=0)

    trained, data = [], aircraft(0, (12, 12, 12), pulses=4)
    data = dataclasses.replace(data, source=np.arange(len(data)) // 4 % 2 if by == "file" else None)
    monkeypatch.setattr(evaluation, "fit", spy)
    found = recognition.cross_validate(KEY, data, ["knn", "template"], by=by, folds=2, **QUICK)
    first, second = (set(x.aspect_deg) for x in trained[:2])
    assert not first & second
    assert first | second == set(data.aspect_deg)
    assert (max(second) < min(first)) == (by == "sector")
    assert (found["knn"].repeats, found["knn"].overall.size, found["knn"].gain) == (0, 144, None)
    gain = found["template"].overall.accuracy.value - found["knn"].overall.accuracy.value
    assert found["template"].gain.value == pytest.approx(gain)


def test_what_cannot_be_scored_is_refused():
    data = aircraft(0)
    with pytest.raises(ValueError, match="all of the class 'A' lies in one file"):
        recognition.cross_validate(KEY, dataclasses.replace(data, source=data.labels), by="file")
    with pytest.raises(ValueError, match="the track '0' has rows of two classes"):
        recognition.evaluate(KEY, fitted(), dataclasses.replace(data, track=np.arange(90) % 30))
