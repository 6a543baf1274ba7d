import dataclasses
import json

import jax
import numpy as np
import pytest

from experiments import configuration, studies
from experiments.crofnet import conditions, methods, paper, tracks
from experiments.run import main
from hrrpjax import ProfileSet, baselines, fewshot, signal
from hrrpjax.training import Trained

OWN = """
from hrrpjax.data import Scored

def fit(key, data):
    assert len(data) <= 50
    means = [data.profiles[data.labels == x].mean(0) for x in range(len(data.class_names))]
    return lambda profiles: Scored(-((profiles[:, None] - means) ** 2).sum(-1))
"""


def run(name, workdir, *options):
    command = [f"--config={name}", f"--workdir={workdir}", "--config.budget=smoke"]
    return main(command + [f"--config.{option}" for option in options])


def outcome(workdir):
    records = json.loads((workdir / "results.json").read_text())["records"]
    return [r for r in records if r["condition"] != "cost"], (workdir / "report.html").read_text()


def test_methods_and_a_users_own_are_scored_under_every_condition(data_dir, tmp_path, capsys):
    (tmp_path / "means.py").write_text(OWN)
    options = ["shots=5", f"methods=kernel,knn,{tmp_path}/means.py", "open_set_episodes=0"]
    command = "comparison/mstar_sector", tmp_path / "run", *options
    assert run(*command) == 2
    assert "takes no simulated rows" in capsys.readouterr().err
    assert run(*command, "trainings=measured") == 0
    records, page = outcome(tmp_path / "run")
    found = {(r["method"], r["condition"]): r["accuracy"] for r in records}
    assert len(found) == 12
    assert found["kernel", "clean"] > found["knn", "clean"] + 0.05 > found["means", "clean"] > 0.15
    for method in ("kernel", "knn", "means"):
        assert found[method, "moved"] == pytest.approx(found[method, "clean"], abs=0.003)
        assert found[method, "occluded"] < found[method, "clean"]
    assert "Calibration error" in page
    assert "18.31 / 35.66 / 48.91" in page

    costs = json.loads((tmp_path / "run/results.json").read_text())["records"]
    flops = {r["method"]: r["flops"] for r in costs if r["condition"] == "cost"}
    assert (flops["knn"], flops["means"]) == (2 * 50 * 128, None)
    (tmp_path / "means.py").write_text(OWN.replace("** 2", "** 4"))
    assert run(*command, "trainings=measured") == 2
    assert "your files have changed" in capsys.readouterr().err


def test_the_full_protocol_with_two_classes_left_out(data_dir, tmp_path):
    options = ["methods=knn", "views=strip", "conditions=clean", "open_set_episodes=1"]
    assert run("comparison/mstar_full", tmp_path, *options) == 0
    (closed, opened), _ = outcome(tmp_path)
    assert closed["accuracy"] > 0.75
    assert (opened["left_out"], opened["auroc"] > 0.55) == ("2S1, BMP2", True)


def test_trials_side_by_side_give_the_records_of_trials_in_turn(data_dir, tmp_path, monkeypatch):
    options = ["methods=crofnet,svm", "shots=5", "episodes=2", "conditions=clean"]
    options += ["measures_cost=false"]
    for workers in (1, 3):
        monkeypatch.setattr(studies, "count_workers", lambda count=workers: count)
        assert (
            run("comparison/mstar_sector", tmp_path / str(workers), *options, "open_set_episodes=0")
            == 0
        )
    (in_turn, page), (together, _) = outcome(tmp_path / "1"), outcome(tmp_path / "3")
    assert in_turn == together
    assert len(in_turn) == 8
    assert "Gain or loss" in page


@pytest.mark.parametrize(
    ("name", "moves"), [("comparison/mstar_sector", True), ("crofnet/occlusion", False)]
)
def test_an_occluded_target_moves_only_if_alignment_follows_the_corruption(name, moves):
    block = ProfileSet(np.tile(np.abs(np.arange(64) - 32) <= 10, (40, 1)) * 1.0)
    rows = conditions.under(configuration.load(name, {}), jax.random.key(0), block, "occluded")
    lit = rows.profiles > rows.profiles.max() / 2
    assert (lit & (block.profiles == 0)).any() == moves
    assert moves or set(lit.sum(1)) == {15}
    if moves:
        centres = jax.vmap(lambda row: signal.target_centre(row, 0.08 * 64))(rows.profiles)
        np.testing.assert_allclose(centres % 64, 32, atol=0.1)


@pytest.mark.parametrize("training", ["measured", "sim+measured"])
def test_every_network_makes_as_many_updates_as_crofnet(monkeypatch, training):
    def count(key, task, batches, params, model_state=None, **_):
        steps.append(int(task.steps))
        return Trained(params, model_state, {})

    for module in (
        fewshot.fitting,
        baselines.supervised,
        baselines.episodic,
        baselines.adversarial,
    ):
        monkeypatch.setattr(module, "train", count)
    config = configuration.load("comparison/mstar_sector", {"recipe.backbone.channels": "4,8,8"})
    rows = np.random.default_rng(0).random((4000, 16))
    sets = [ProfileSet(rows[:n], np.arange(n) % 2, "ab") for n in (20, 4000)]
    for name in ("crofnet", "cnn-plain", *methods.NEURAL):
        steps = []
        methods.find(config, name)(jax.random.key(0), *sets[: 1 + (training != "measured")])
        meta = [300] * (name == "maml")
        assert steps == ([*meta, 1200] if training == "measured" else [1250, 1200]), name


@pytest.fixture
def trainings(monkeypatch):
    """What the studies ask to be trained. An untrained CROF-Net answers, to spare the time."""
    asked = []

    def fit(key, measured, simulated, recipe):
        asked.append((measured, simulated, recipe))
        return fewshot.CrofNetFit(fewshot.init_model(key, 10, 128, recipe.backbone), None, {})

    def softmax(key, measured, simulated, network, schedule):
        asked.append((network, simulated, schedule))
        return baselines.knn(key, measured)

    monkeypatch.setattr(studies, "count_workers", lambda: 1)
    monkeypatch.setattr(fewshot.fitting, "fit", fit)
    monkeypatch.setattr(baselines, "softmax_classifier", softmax)
    return asked


@pytest.mark.parametrize(("name", "figure"), [("occlusion", "71.71"), ("pulse_noise", "67.64")])
def test_the_fault_tables_have_the_papers_rows(data_dir, tmp_path, trainings, name, figure):
    assert run(f"crofnet/{name}", tmp_path, "shots=5") == 0
    records, page = outcome(tmp_path)
    settings = [(r["training"], r["shots"]) for r in records]
    assert set(settings) == {x for x in paper.FAULTS["noisy"].figures if x[1] not in (1, 10)}
    assert figure in page
    given = dict(zip(settings, trainings, strict=True))
    for (training, _), (measured, simulated, _) in given.items():
        assert (measured is None, simulated is None) == (
            training == "simulated",
            "sim" not in training,
        )
    clean, faulty, helped = (given[x, 5][0].profiles for x in ("measured", "faulty", "sim+faulty"))
    assert ((clean * faulty).sum(1) < 0.99).all()
    np.testing.assert_array_equal(faulty, helped)


def test_each_rung_of_the_ablation_adds_its_module(data_dir, tmp_path, trainings):
    assert run("crofnet/ablation", tmp_path, "shots=5") == 0
    base, g1, g2, g3, whole = trainings
    assert [type(x[0]) for x in (base, g1, g2)] == [baselines.Cnn] * 2 + [fewshot.Conformer]
    assert (base[2].augmentation.shift_cells, g1[2].augmentation) == (0, whole[2].augmentation)
    np.testing.assert_array_equal(base[1].profiles, whole[1].profiles)
    assert not np.allclose(base[1].profiles, g1[1].profiles, atol=0.01)
    assert (g3[2].objective.prototype_weight, whole[2].objective) == (0, fewshot.Objective())
    assert "53.93 / 68.05 / 76.17" in outcome(tmp_path)[1]


def test_the_sweeps_change_what_they_name_and_nothing_else(data_dir, tmp_path, trainings):
    for name in ("loss_weights", "sub_centers", "margin"):
        assert run(f"crofnet/{name}", tmp_path / name, "trainings=measured") == 0
    recipes = [recipe for *_, recipe in trainings]
    objectives = [x.objective for x in recipes]
    weights = [(x.orthogonal_weight, x.consistency_weight, x.prototype_weight) for x in objectives]
    assert weights[:12] == list(paper.LOSS_WEIGHTS.figures)
    assert [x.sub_centers for x in recipes[12:16]] == [1, 3, 5, 8]
    assert [x.margin for x in objectives[16:]] == [0, 0.15, 0.3, 0.5]
    assert len({dataclasses.replace(x, objective=None, sub_centers=1) for x in recipes}) == 1
    assert "data:image/png" in outcome(tmp_path / "margin")[1]


def test_every_baseline_is_tuned_and_never_on_the_test_sector(data_dir, tmp_path, capsys):
    parts = studies.open_study(configuration.load("comparison/tuning", {}), tmp_path).plan
    planned = [part.args[3] for part in parts.values()]
    for name in methods.NEURAL:
        assert len({x.method for x in planned if x.method.startswith(f"{name}:")}) >= 5
    assert run("comparison/tuning", tmp_path, "protocol=sector") == 2
    assert "test rows" in capsys.readouterr().err
    assert run("comparison/tuning", tmp_path, "methods=svm") == 0
    assert len({r["accuracy"] for r in outcome(tmp_path)[0]}) > 4


@pytest.mark.parametrize(
    ("name", "option", "advice"),
    [
        ("crofnet/margin", "points=2", "margin cannot be"),
        ("crofnet/sub_centers", "points=0", "sub_centers cannot be"),
        ("crofnet/sub_centers", "points=()", "nothing to run"),
        ("crofnet/loss_weights", "betas=1", "of one length"),
        ("crofnet/occlusion", "conditions=clean", "choose from occluded, noisy"),
        ("crofnet/ablation", "trainings=faulty", "choose from measured"),
        ("crofnet/ablation", "protocol=files", "files.measured=PATH"),
        ("comparison/mstar_sector", "methods=tsml", "choose from kernel"),
    ],
)
def test_a_mistake_is_named_before_anything_is_written(tmp_path, capsys, name, option, advice):
    assert run(name, tmp_path / "run", option) == 2
    assert advice in capsys.readouterr().err
    assert not (tmp_path / "run").exists()


def test_a_track_is_a_run_of_one_class_with_one_error_of_aspect():
    aspects = np.random.default_rng(0).permutation(np.tile(np.arange(502.0), 2))
    data = ProfileSet(aspects[:, None], np.arange(1004) % 2, ("a", "b"), aspects)
    rows = tracks.cut_tracks(jax.random.key(0), data, 5, 5.0)
    truth, errors = (
        x.reshape(-1, 5) for x in (rows.profiles, rows.aspect_deg - rows.profiles[:, 0])
    )
    assert len(truth) == len(set(rows.track)) == 200
    assert (np.diff(truth) >= 0).all()
    assert np.ptp(rows.labels.reshape(-1, 5), axis=1).max() == 0
    assert np.ptp(errors, axis=1).max() < 1e-4
    assert errors.std() == pytest.approx(5, rel=0.15)


def test_looks_and_the_aspect_help_on_measured_rows(data_dir, tmp_path):
    assert run("comparison/mstar_tracks", tmp_path, "protocols=full", "snrs_db=-60") == 0
    records, page = outcome(tmp_path)
    found = {(r.get("looks"), r.get("aspect")): r for r in records}
    one, known, five = (found[x]["accuracy"] for x in [(1, "hidden"), (1, "known"), (5, "hidden")])
    assert min(known, five) > one + 0.1 > 0.65
    assert found[None, None]["rejected"] > 0.95
    assert "Accuracy on tracks" in page
