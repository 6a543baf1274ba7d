import json

import chex
import numpy as np
import pytest

import hrrpjax
from experiments import configuration
from experiments.generation import mstar, settings
from experiments.run import main
from hrrpjax import generative


def command(study, folder, *options):
    changes = [f"--config.{option}" for option in ("budget=smoke", *options)]
    return [f"--config=generation/{study}", f"--workdir={folder}", *changes]


def run(study, folder, *options):
    assert main(command(study, folder, *options)) == 0
    return json.loads((folder / "results.json").read_text())["records"]


def test_table_i_has_both_models_and_the_controls_on_unseen_ships(tmp_path):
    records = run("conditioning", tmp_path)
    assert {(r["model"], r["conditioning"]) for r in records} == {
        (model, conditioning)
        for model in ("ddpm", "gan", *generative.CONTROLS)
        for conditioning in ("none", "aspect", "dimensions", "both")
    }
    assert np.isfinite([[r["psnr"], r["mse_f"], r["cos_f"]] for r in records]).all()
    training, test = (hrrpjax.load(tmp_path / f"data/{part}.npz") for part in ("train", "test"))
    assert (len(training.class_names), len(test.class_names)) == (36, 2)
    assert not set(training.class_names) & set(test.class_names)
    generator = generative.load_generator(tmp_path / "generators/gan-dimensions.npz")
    assert generator.encoding.used == ("length_m", "width_m")
    np.testing.assert_allclose(generator.scale.centre, training.profiles.mean(0), rtol=1e-4)
    page = (tmp_path / "report.html").read_text()
    assert "narrower than the paper" in page
    assert "27.0, 0.95, 0.87" in page


def test_the_samplers_study_times_each_sampler(tmp_path):
    records = run("samplers", tmp_path)
    found = [(r["sampler"], r["steps"], r["guidance"]) for r in records]
    assert found == [("dpm-sde", 3, 1), ("ancestral", 8, 1), ("dpm-sde", 3, 2)]
    assert all(r["ms_per_profile"] > 0 and r["data"] == "simulated" for r in records)


def test_mstar_reproduces_the_real_score_and_test_rows_do_not_reach_training(
    data_dir, tmp_path, monkeypatch
):
    records = {r["model"]: r for r in run("mstar", tmp_path / "plain", "models=gan")}
    assert records["real"]["accuracy"] == pytest.approx(0.596, abs=0.001)
    assert records["gan"]["data"] == "measured"

    real = mstar.open_data(configuration.load("generation/mstar", {})).real
    arrays, whole = (
        dict(np.load(data_dir / "mstar/target_17deg.npz")),
        mstar.read_view("target", 17),
    )
    pairs = set(zip(real.training.labels, real.training.aspect_deg, strict=True))
    held_out = np.array([x not in pairs for x in zip(whole.labels, whole.aspect_deg, strict=True)])
    assert held_out.sum() > 400
    arrays["profiles"][held_out] **= 2
    (tmp_path / "mstar").mkdir()
    for name in ("target_17deg.npz", "target_15deg.npz"):
        np.savez(tmp_path / "mstar" / name, **arrays)
    monkeypatch.setenv("HRRPJAX_DATA", str(tmp_path))
    config = configuration.load("generation/mstar", {"budget": "smoke"})
    mstar.study(config, tmp_path / "spoilt").plan["gan"]()
    chex.assert_trees_all_equal(
        *(
            generative.load_generator(tmp_path / x / "generators/gan.npz")
            for x in ("plain", "spoilt")
        )
    )


def test_the_paper_budget_has_the_papers_networks_and_900000_rows():
    config = configuration.load("generation/conditioning", {"budget": "paper"})
    for model, recipe in settings.MODELS.items():
        assert settings.recipe(config, model) == recipe()
    assert config.ships.count * config.ships.training_rows >= 900_000


@pytest.mark.parametrize(
    ("study", "option", "advice"),
    [
        ("conditioning", "conditionings=size", "choose from none"),
        ("conditioning", "gan.size.channels=0", "config.gan: size cannot be"),
        ("conditioning", "ships.count=3", "at least 20"),
        ("samplers", "models=gan", "choose from ddpm"),
        ("samplers", "steps=900", "from 1 to 800"),
        ("mstar", "sampler.method=euler", "there is no sampler"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(tmp_path, capsys, study, option, advice):
    assert main(command(study, tmp_path / "run", option)) == 2
    assert advice in capsys.readouterr().err
    assert not (tmp_path / "run").exists()
