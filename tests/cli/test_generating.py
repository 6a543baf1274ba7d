import dataclasses
from pathlib import Path

import jax
import numpy as np
import pytest

import hrrpjax
from hrrpjax import ProfileSet, generative, metrics
from tests.cli.shell import rows, run


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_generator_is_trained_on_simulated_vehicles_and_sampled(monkeypatch, capsys):
    size = generative.Size((4,), 1, 8, 8)
    monkeypatch.setattr(
        generative, "narrow_recipe", lambda *_, **__: generative.Gan(size, size, batch_size=8)
    )
    assert run("simulate --classes t72_tank M35 --count 4 --aspects-deg 10 50 --out sim.csv") == 0
    simulated = hrrpjax.load("sim.csv")
    assert simulated.row_names().tolist() == ["t72_tank"] * 4 + ["M35"] * 4
    assert simulated.aspect_deg.tolist() == [10, 20, 30, 40] * 2
    assert run("fit-generator sim.csv --model gan --steps 2 --out g") == 0
    assert run("sample g --classes M35 --count 3 --aspects-deg 25 --out drawn.npz") == 0
    drawn = hrrpjax.load("drawn.npz")
    assert (drawn.profiles.shape, drawn.row_names()[0], drawn.aspect_deg[0]) == (
        (3, 128),
        "M35",
        25,
    )
    assert run("sample g --classes M35 --count 3 --out drawn.npz") == 0
    assert hrrpjax.load("drawn.npz").aspect_deg.tolist() == [10, 20, 30]
    assert "guesses" not in capsys.readouterr().out
    assert run("sample g --aspects-deg 200 --out drawn.npz") == 0
    assert "trained from 10° to 40°" in capsys.readouterr().out
    assert run("sample g --length-m 9 --out drawn.npz") == 1
    assert "takes no --length-m" in capsys.readouterr().err


def test_a_hundred_measured_rows_are_not_handed_back_by_the_default_command(data_dir, capsys):
    whole = hrrpjax.load(data_dir / "mstar/target_17deg.npz")
    data = generative.centred(whole.take(np.random.default_rng(0).permutation(len(whole))[:100]))
    hrrpjax.save("few.npz", data)
    assert run("fit-generator few.npz --out g") == 0
    lines = {line.split()[0]: line.split() for line in capsys.readouterr().out.splitlines()}
    assert float(lines["ddpm"][1]) < float(lines["mean"][1])
    assert lines["resampled"][-1] == "100.0%"
    assert Path("g.inspect.png").stat().st_size > 10_000
    drawn = generative.draw_like(jax.random.key(5), generative.load_generator("g"), data)
    assert metrics.nearest_rows(np.concatenate(drawn), data.profiles).is_copy.mean() < 0.05


def write_ships(path, seed, rolled=False):
    rng = np.random.default_rng(seed)
    length_m, aspect_deg = rng.uniform(10, 20, 300), rng.uniform(0, 360, 300)
    extent = np.asarray(metrics.tlop(length_m, 4, aspect_deg))[:, None]
    profiles = np.clip(extent - np.arange(48), 0, 1) + rng.uniform(0.01, 0.1, (300, 48))
    if rolled:
        profiles = np.array([np.roll(row, rng.integers(48)) for row in profiles])
    data = ProfileSet(profiles, aspect_deg=aspect_deg, length_m=length_m, range_spacing_m=1.0)
    hrrpjax.save(path, data)
    return data


def test_one_ddpm_of_rows_that_lie_anywhere_samples_restores_estimates_and_distils(
    monkeypatch, capsys
):
    recipe = generative.Diffusion(generative.Size((16, 16), 1, 32, 4), 900, 32, 1e-2)
    monkeypatch.setattr(generative, "narrow_recipe", lambda *_: recipe)
    write_ships("train.npz", 0, rolled=True)
    assert run("fit-generator train.npz --out g") == 0
    assert run("distil g train.npz --pairs 600 --steps 400 --out fast") == 0
    for name in ("g", "fast"):
        assert run(f"sample {name} --length-m 16 --aspects-deg 0 --out drawn.csv") == 0
        drawn = hrrpjax.load("drawn.csv", domain="generated").profiles.mean(0)
        assert drawn[19:29].min() > 0.8 > 0.25 > max(drawn[:13].max(), drawn[35:].max())

    new = write_ships("new.npz", 1, rolled=True)
    assert run("estimate g new.npz --known aspect_deg --out sizes.csv") == 0
    found = np.array([float(row["length_m"]) for row in rows("sizes.csv")])
    assert np.median(np.abs(found / new.length_m - 1)) < 0.08

    new = new.take(range(20))
    is_hit = np.arange(48) == new.profiles.argmax(1)[:, None]
    hrrpjax.save("jammed.npz", dataclasses.replace(new, profiles=new.profiles + 9 * is_hit))
    assert run("restore g jammed.npz --jammed-above 2 --out r.npz --spread s.npz") == 0
    restored, spread = hrrpjax.load("r.npz"), hrrpjax.load("s.npz")
    assert np.median(np.abs(restored.profiles - new.profiles)[is_hit]) < 0.2
    np.testing.assert_array_equal(spread.profiles > 0, is_hit)
    assert set(restored.domain) == {"generated"}
    capsys.readouterr()
    for line, advice in {
        "restore g new.npz --out r.npz": "nothing to restore: give --hidden",
        "restore g new.npz --hidden 40:60 --out r.npz": "no cells 40:60",
        "restore g new.npz --noise-rms 1 --out r.npz --spread r.npz": "two outputs",
        "restore g new.npz --noise-rms 1 --range-spacing-m 2 --out r.npz": "2 m wide",
        "restore fast new.npz --noise-rms 1 --out r.npz": "needs a ddpm",
        "fit-generator new.npz --conditions width_m --out g": "width_m is a condition",
    }.items():
        assert run(line) == 1
        assert advice in capsys.readouterr().err
