import json

import chex
import numpy as np
import pytest

import hrrpjax
from experiments import configuration
from experiments.generation import mstar, restoration, settings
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
    assert records["resampled"]["energy_score_at_15deg"] < records["mean"]["energy_score_at_15deg"]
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


@pytest.mark.parametrize(
    ("study", "recipes"), [("conditioning", settings.MODELS), ("paper", settings.PAPER_MODELS)]
)
def test_the_paper_budget_has_25_epochs_of_the_papers_rows(study, recipes):
    config = configuration.load(f"generation/{study}", {"budget": "paper"})
    for model, recipe in recipes.items():
        assert settings.recipe(config, model) == recipe(steps=160_000)
    rows = config.ships.count * config.ships.training_rows
    assert (rows, 160_000 * 128 / (0.9 * rows)) == pytest.approx((900_000, 25), rel=0.02)


def test_the_authors_recipes_run_and_are_stored_as_theirs(tmp_path):
    records = run("paper", tmp_path)
    assert np.isfinite([r["mse_f"] for r in records]).all()
    for model in ("ddpm", "gan"):
        generator = generative.load_generator(tmp_path / f"generators/{model}-both.npz")
        assert generator.model == f"{model}-paper"
        ends = generator.scale.shrink(np.array([[0], [generator.scale.bounds[1]]]))
        np.testing.assert_allclose(ends, np.broadcast_to([[-1], [1]], ends.shape), atol=1e-6)


def test_the_formula_finds_the_length_of_a_ship_whose_aspect_is_known(tmp_path):
    records = run("estimation", tmp_path, "ships.training_rows=20", "ships.held_out_rows=30")
    errors = {r["known"]: r["length_error"] for r in records if r["model"] == "tlop"}
    assert errors["aspect_deg"] < min(0.3, errors["nothing"])


def test_plain_repairs_mend_what_they_can_and_the_study_scores_each(data_dir, tmp_path):
    training = np.random.default_rng(0).random((5, 16))
    true, hidden = 3 * np.roll(training[[2]], 5), np.arange(16)[None] // 2 == 3
    found = restoration.plain_repairs(restoration.Damaged(true * ~hidden, hidden, 0), training)
    np.testing.assert_allclose(found["nearest-training"], true, rtol=1e-5)
    np.testing.assert_allclose(found["linear"][0, 5:9], np.linspace(*true[0, [5, 8]], 4), 1e-5)
    errors = {(r["damage"], r["method"]): r["error"] for r in run("restoration", tmp_path)}
    assert errors["none", "as it is"] == 0
    for kind in restoration.DAMAGES:
        assert 0 < errors[kind, "nearest-training"] < errors[kind, "as it is"]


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
