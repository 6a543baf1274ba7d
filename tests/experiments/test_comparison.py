import json

import jax
import numpy as np
import pytest

from experiments.comparison import conditions
from experiments.run import main

OWN = """
from hrrpjax.data import Scored

def fit(key, data):
    assert len(data) <= 50 and data.aspect_deg is None
    means = [data.profiles[data.labels == x].mean(0) for x in range(len(data.class_names))]
    return lambda profiles: Scored(-((profiles[:, None] - means) ** 2).sum(-1))
"""


def test_methods_and_a_users_own_are_scored_under_every_condition(data_dir, tmp_path):
    (tmp_path / "means.py").write_text(OWN)
    options = [
        "budget=smoke",
        "shots=5",
        f"methods=kernel,knn,{tmp_path}/means.py",
        "open_set_episodes=0",
    ]
    command = ["--config=comparison/mstar_sector", f"--workdir={tmp_path / 'run'}"]
    assert main(command + [f"--config.{option}" for option in options]) == 0
    records = json.loads((tmp_path / "run/results.json").read_text())["records"]
    found = {(r["method"], r["condition"]): r["accuracy"] for r in records}
    assert len(found) == 12
    assert found["kernel", "clean"] > found["knn", "clean"] + 0.05 > found["means", "clean"] > 0.15
    for method in ("kernel", "knn", "means"):
        assert found[method, "moved"] == pytest.approx(found[method, "clean"], abs=0.003)
        assert found[method, "occluded"] < found[method, "clean"]
    assert "calibration error" in (tmp_path / "run/report.html").read_text()


def test_the_full_protocol_with_two_classes_left_out(data_dir, tmp_path):
    options = ["methods=knn", "views=strip", "conditions=clean", "open_set_episodes=1"]
    command = ["--config=comparison/mstar_full", f"--workdir={tmp_path}"]
    assert main(command + [f"--config.{option}" for option in options]) == 0
    closed, opened = json.loads((tmp_path / "results.json").read_text())["records"]
    assert closed["accuracy"] > 0.75
    assert (opened["left_out"], opened["auroc"] > 0.55) == ("2S1, BMP2", True)


def test_alignment_follows_the_corruption():
    block = np.tile(np.abs(np.arange(64) - 32) <= 10, (40, 1)) * 1.0
    power = np.square(conditions.under(jax.random.key(0), block, "occluded"))
    assert set((power > 0).sum(1)) == {15}
    assert np.abs(power @ np.arange(64) - 32).max() < 1
