import dataclasses
import json
from pathlib import Path

import numpy as np
import pytest
from scipy.io import savemat

import hrrpjax
from hrrpjax import io, recognition
from tests.cli.shell import rows, run
from tests.recognition.aircraft import KEY, accuracy, aircraft, fitted

TRACKS = ["007", "7", "1.10", "=A1", "<b>é"]


@pytest.fixture(autouse=True)
def _with_a_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    recognition.save_recogniser("model", fitted())


@pytest.mark.parametrize("names", [TRACKS, TRACKS[:3]])
@pytest.mark.parametrize("column", ["track", "Track ID", "TRACK_NO"])
def test_a_track_is_named_as_its_file_wrote_it(names, column):
    data = aircraft(1, (4 * len(names), 0, 0))
    cells = {f"r{cell}": x for cell, x in enumerate(data.profiles.T)}
    io.write_csv("new.csv", {column: names * 4, "azimuth": data.aspect_deg} | cells)
    for _ in range(2):
        assert run("predict model new.csv --per-track --aspect-error-deg 5 --out out.csv") == 0
    found = [(row["track"], row["label"], row["looks"]) for row in rows("out.csv")]
    assert found == [(name.replace("=", "'="), "A", "4") for name in names]


def test_tracks_are_read_from_arrays_and_survive_a_conversion():
    profiles = aircraft(1, (2, 2, 2)).profiles
    savemat("new.mat", {"hrrp": profiles, "track": [[3.0], [3], [10], [10], [2], [2]]})
    assert run("convert new.mat --out new.npz") == run("convert new.npz --out new.csv") == 0
    for name in ("new.mat", "new.npz", "new.csv"):
        assert hrrpjax.load(name).track.astype(str).tolist() == ["3", "3", "10", "10", "2", "2"]


def test_files_that_are_each_a_class_are_fitted_together(capsys):
    data = aircraft(0, (12, 12, 12))
    for label, name in enumerate("ABC"):
        np.save(f"{name}.npy", data.profiles[data.labels == label])
    assert run("fit A.npy B.npy C.npy --method knn --out own") == 0
    assert recognition.load_recogniser("own").class_names == ("A", "B", "C")
    assert run("fit A.npy B.npy --out B.npy --force") == 1
    io.save("labelled.npz", data)
    assert run("fit labelled.npz A.npy --out own") == 1
    assert "A.npy: it has no labels" in capsys.readouterr().err


def test_a_model_is_extended_in_place_by_a_new_class():
    io.save("new.npz", dataclasses.replace(aircraft(2, (0, 0, 0, 40)), labels=None))
    assert run("fit new.npz --class-name drone --extend model --out model") == 0
    io.save("test.npz", aircraft(1, (20, 0, 0, 20)))
    assert run("predict model test.npz --details --priors B=0.01 --out out.csv") == 0
    found = [row["label"] for row in rows("out.csv")]
    assert np.mean(np.array(found) == np.repeat(["A", "drone"], 20)) > 0.8
    assert [*rows("out.csv")[0]] == ["label", "confidence", "familiarity", "estimated_aspect_deg"]


def test_an_evaluation_is_a_page_and_a_json_file_in_which_text_stays_text(capsys):
    names = ("a", "B", "C", "<script>$x")
    io.save("test.csv", dataclasses.replace(aircraft(1, (20,) * 4), class_names=names))
    assert run("evaluate model test.csv --out report.html") == 0
    (found,) = json.loads(Path("report.json").read_text())["evaluations"].values()
    assert f"accuracy: {found['overall']['accuracy']['value']:.1%}" in capsys.readouterr().out
    assert (found["unknown_classes"], found["overall"]["size"]) == (["<script>$x"], 60)
    page = Path("report.html").read_text("utf-8")
    assert "<script>" not in page
    titles = ["Shortcut", "Classes", "Reliability", "Open set"]
    titles += [f"Accuracy against {x}" for x in ("SNR", "looks", "aspect")]
    assert all(f"<h2>{title}" in page for title in titles)


def test_scoring_the_training_file_is_called_no_test(capsys):
    io.save("train.npz", aircraft(0, (40, 40, 40)))
    assert run("evaluate model train.npz") == 0
    assert (
        "120 of 120 test profiles repeat training rows, so this is no test"
        in capsys.readouterr().out
    )


def test_several_files_are_cross_validated_by_file():
    for seed in range(2):
        io.save(f"{seed}.npz", aircraft(seed, (10, 10, 10)))
    assert run("cross-validate 0.npz 1.npz --by file --method knn --out cv.json") == 0
    found = json.loads(Path("cv.json").read_text())["evaluations"]["knn"]
    models = [recognition.fit(KEY, aircraft(x, (10, 10, 10)), method="knn") for x in (1, 0)]
    tests = [aircraft(x, (10, 10, 10)) for x in (0, 1)]
    assert found["overall"]["accuracy"]["value"] == pytest.approx(
        np.mean([*map(accuracy, models, tests)])
    )
