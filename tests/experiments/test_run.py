import argparse
import json
import re
import shutil
import subprocess
import sys

import chex
import jax
import numpy as np
import pytest

from experiments import configuration, workdir
from experiments.crofnet import shots, trials
from experiments.run import main, own_cards
from hrrpjax import training

DEMO = ["--config=crofnet/demo", "--config.budget=smoke"]
LEARNS = {"recipe.backbone.channels": "16,32,32", "recipe.backbone.stem_width": "31"}
LEARNS |= {"recipe.min_steps": "200", "recipe.learning_rate": "0.005"}
# To the sizes of the other tests here, so that they share compilations.
NARROWED = {
    "crofnet/demo": {"shots": "1"},
    "crofnet/mstar_full": {"views": "strip", **LEARNS},
    "crofnet/mstar_sector": {"views": "target", "shots": "5"},
}


def records(folder):
    return json.loads((folder / "results.json").read_text())["records"]


@pytest.mark.parametrize("name", NARROWED)
def test_table_6_is_scored_and_reported(request, tmp_path, name):
    is_measured = "mstar" in name
    if is_measured:
        request.getfixturevalue("data_dir")
    changes = {"budget": "smoke"} | NARROWED[name]
    options = [f"--config.{key}={value}" for key, value in changes.items()]
    assert main([f"--config={name}", f"--workdir={tmp_path}", *options]) == 0

    results = json.loads((tmp_path / "results.json").read_text())
    assert {"records", "config", "seeds", "versions", "device"} <= set(results)
    planned = shots.plan(configuration.load(name, changes))
    assert [tuple(r[key] for key in trials.Trial._fields[:5]) for r in results["records"]] == [
        x[:5] for x in planned
    ]
    for record in results["records"]:
        assert record["method"] == "crofnet"
        assert record["data"] == ("measured" if is_measured else "simulated")
        part = np.load(tmp_path / "trials/{view}-{training}-{shots}-0.npz".format(**record))
        assert record["accuracy"] == pytest.approx(part["confusion"].trace() / record["test_rows"])
        if LEARNS.keys() <= changes.keys():
            assert record["accuracy"] > 0.3, "three times chance"
        assert record["d_shift"] >= 0
        assert -1 <= record["s_intra"] <= 1.0001

    page = (tmp_path / "report.html").read_text()
    assert {link[:15] for link in re.findall(r'(?:src|href)="(.*?)"', page)} == {"data:image/png;"}
    headings = ["Scores", "Training curves", "Confusion matrices", "Embedding and prototypes"]
    for heading in headings + ["Moment matching", "Gain or loss"] * ("full" not in name):
        assert f"<h2>{heading}" in page
    assert "90.59" in page
    assert ("field (simulated)" in page) != is_measured


def test_the_same_command_continues_to_the_same_records(tmp_path, monkeypatch, capsys):
    options = [*DEMO, "--config.shots=1", "--config.episodes=2", "--config.repeats=0"]
    options.append("--config.title=<script>alert(1)</script>")
    assert main([*options, f"--workdir={tmp_path / 'whole'}"]) == 0
    assert "<script>" not in (tmp_path / "whole/report.html").read_text()

    def stop_before_the_third_is_stored(path, *finding):
        if len(list(path.parent.glob("*.npz"))) == 2:
            raise KeyboardInterrupt
        save(path, *finding)

    command, save = [*options, f"--workdir={tmp_path / 'broken'}"], workdir.write_trial
    with monkeypatch.context() as patch:
        patch.setattr(workdir, "write_trial", stop_before_the_third_is_stored)
        assert main(command) == 130
    assert main(command) == 0
    assert "2 of 4 parts are done" in capsys.readouterr().out
    assert records(tmp_path / "broken") == records(tmp_path / "whole")

    assert main([*command, "--config.seeds.training=5"]) == 2
    assert "seeds.training was 1, is 5" in capsys.readouterr().err
    assert records(tmp_path / "broken") == records(tmp_path / "whole")


def test_ten_episodes_compile_no_more_than_one(tmp_path):
    def compilations(episodes):
        def note(event, *_, **__):
            seen.append(event)

        seen, options = [], ["shots=1", "repeats=0", "trainings=sim+measured"]
        jax.clear_caches()
        jax.monitoring.register_event_duration_secs_listener(note)
        command = [*DEMO, f"--workdir={tmp_path / episodes}", f"--config.episodes={episodes}"]
        assert main(command + [f"--config.{option}" for option in options]) == 0
        jax.monitoring.unregister_event_duration_listener(note)
        return seen.count("/jax/core/compile/backend_compile_duration")

    assert compilations("1") >= compilations("10") > 0


def test_episodes_together_and_after_damage_give_the_records_of_one_by_one(tmp_path, capsys):
    options = ["shots=1", "repeats=0", "trainings=measured", "episodes=2"]
    command = [*DEMO, *(f"--config.{option}" for option in options)]
    assert main([*command, f"--workdir={tmp_path / 'alone'}"]) == 0
    command += [f"--workdir={tmp_path / 'both'}", "--config.together=2"]
    assert main(command) == 0
    whole = records(tmp_path / "both")
    for together, alone in zip(whole, records(tmp_path / "alone"), strict=True):
        assert together["episode"] == alone["episode"]
        assert together["d_shift"] == pytest.approx(alone["d_shift"], rel=1e-2)

    (tmp_path / "both/trials/target-measured-1-1.npz").write_bytes(b"PK")
    (left := tmp_path / "both/.results.json.1.partial").touch()
    assert main(command) == 0
    assert "1-1.npz is damaged" in capsys.readouterr().err
    assert records(tmp_path / "both") == whole
    assert not left.exists()


def test_test_rows_do_not_reach_training(data_dir, tmp_path, monkeypatch):
    def train(root):
        monkeypatch.setenv("HRRPJAX_DATA", str(root))
        folder = tmp_path / f"run_on_{root.name}"
        options = ["budget=smoke", "views=target", "shots=5", "repeats=0", "trainings=sim+measured"]
        command = ["--config=crofnet/mstar_sector", f"--workdir={folder}"]
        assert main(command + [f"--config.{option}" for option in options]) == 0
        return training.load_params(folder / "checkpoints/target-sim+measured-5-0/finetune")

    scrambled = tmp_path / "scrambled/mstar"
    scrambled.mkdir(parents=True)
    episodes = shutil.copy(
        data_dir / "mstar/sector_episodes.json", scrambled / "sector_episodes.json"
    )
    arrays = dict(np.load(data_dir / "mstar/target_17deg.npz"))
    others = np.setdiff1d(range(2746), json.loads(episodes.read_text())["shots"]["5"][0])
    for name in ("profiles", "labels", "aspect_deg"):
        arrays[name][others] = np.random.default_rng(0).permutation(arrays[name][others])
    arrays["profiles"][others] **= 2
    np.savez(scrambled / "target_17deg.npz", **arrays)
    chex.assert_trees_all_equal(train(data_dir), train(scrambled.parent))


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        (["--config=crofnet/dmeo"], "Did you mean crofnet/demo?"),
        (["--config=nothing"], "Choose from: comparison/mstar_full"),
        ([], "give --config"),
        ([*DEMO, "--config.shot=1"], "Did you mean shots?"),
        ([*DEMO, "--config.margin=1"], "Did you mean recipe.objective.margin?"),
        ([*DEMO, "--config.budget=huge"], "choose from cpu"),
        ([*DEMO, "--config.episodes=many"], "takes a value like 1"),
        ([*DEMO, "--config.shots=0"], "at least 1"),
        ([*DEMO, "--config.shots=500"], "must exceed"),
        ([*DEMO, "--config.views=strip"], "choose from target"),
        ([*DEMO, "--config.trainings=()"], "nothing to run"),
        ([*DEMO, "--config.recipe.frozen=head"], "the layers are"),
        ([*DEMO, "--config.recipe.backbone.heads=3"], "do not divide"),
        ([*DEMO, "--config.together=0"], "at least 1"),
        ([*DEMO, "--config.recipe.dtype=float16"], "bfloat16"),
        ([*DEMO, "--processes=2"], "give --coordinator"),
        ([*DEMO, "--shots=1"], "--config.KEY=VALUE"),
        (["--config=crofnet/mstar_sector"], "HRRPJAX_DATA is not set"),
    ],
)
def test_a_mistake_gets_one_line_of_advice_and_writes_nothing(
    tmp_path, monkeypatch, capsys, options, advice
):
    monkeypatch.delenv("HRRPJAX_DATA", raising=False)
    assert main([*options, f"--workdir={tmp_path / 'run'}"]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert advice in line
    assert not (tmp_path / "run").exists()


def test_missing_or_damaged_data_is_named(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("HRRPJAX_DATA", str(tmp_path))
    command = ["--config=crofnet/mstar_full", f"--workdir={tmp_path / 'run'}"]
    assert main(command) == 2
    assert "has no mstar/target_17deg.npz" in capsys.readouterr().err
    (tmp_path / "mstar").mkdir()
    (tmp_path / "mstar/target_17deg.npz").write_text("not an archive")
    assert main(command) == 2
    assert "target_17deg.npz: File is not a zip file" in capsys.readouterr().err


def test_a_folder_in_use_or_with_other_files_is_left_alone(tmp_path, capsys):
    (tmp_path / "results.json").write_text("mine")
    assert main([*DEMO, f"--workdir={tmp_path}"]) == 2
    assert (tmp_path / "results.json").read_text() == "mine"
    with workdir.claim(tmp_path / "busy", {}):
        assert main([*DEMO, f"--workdir={tmp_path / 'busy'}"]) == 2
    assert "another run is using" in capsys.readouterr().err


def test_the_runner_works_outside_the_checkout(tmp_path):
    command = [sys.executable, "-m", "experiments.run", "--list"]
    listing = subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, text=True)
    names = [line.split()[0] for line in listing.stdout.splitlines()]
    assert names == list(configuration.available())
    assert {"crofnet/demo", "ssm/snr_sweep"} <= set(names)


@pytest.mark.parametrize(
    ("host", "cards", "environment", "claimed"),
    [
        ("localhost", None, {}, [1]),
        ("127.0.0.1", None, {"CUDA_VISIBLE_DEVICES": "4,5"}, [1]),
        ("127.0.0.1", None, {"CUDA_VISIBLE_DEVICES": "5"}, None),
        ("127.0.0.1", None, {"JAX_LOCAL_DEVICE_IDS": "3"}, None),
        ("HOST", None, {}, None),
        ("HOST", [2, 3], {}, [2, 3]),
    ],
)
def test_processes_on_one_host_claim_their_own_cards(host, cards, environment, claimed):
    args = argparse.Namespace(coordinator=f"{host}:1", processes=2, process=1, cards=cards)
    assert own_cards(args, environment) == claimed
