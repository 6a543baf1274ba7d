import dataclasses
import functools
import subprocess
import sys
from pathlib import Path

import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hrrpjax import ProfileSet, kernel, recognition
from hrrpjax.data import with_tracks

NAMES = ("short", "=long", "twin é")
DESIGN = kernel.Design(filters=8, dilations=(1,))
TINY = kernel.KernelRecipe(DESIGN, (1.0, 2.0), copies=1, one_shot_design=DESIGN)
STORED = Path(__file__).parent / "format_1"


def targets(seed, each=30, cells=48, spacing_m=0.25, halves_m=(0.5, 2.0, 1.125)):
    """Two glints 1, 4 or 2.25 m apart, anywhere in the window and at any gain."""
    rng, labels = np.random.default_rng(seed), np.repeat(range(3), each)
    ranges_m = (np.arange(cells) - cells // 2) * spacing_m - rng.uniform(-2, 2, (len(labels), 1))
    half_m = np.array(halves_m)[labels, None]
    profiles = sum(
        a * np.exp(-(((ranges_m - s * half_m) / 0.4) ** 2)) for a, s in ((1, 1), (0.8, -1))
    )
    profiles = (profiles + rng.uniform(0.01, 0.03, profiles.shape)) * rng.lognormal(
        0, 9, (len(labels), 1)
    )
    return ProfileSet(profiles, labels, NAMES, range_spacing_m=spacing_m)


@functools.cache
def fitted():
    return recognition.fit(jax.random.key(0), targets(0), recipe=TINY)


def test_it_learns_and_is_sure_but_not_certain():
    found = recognition.predict(fitted(), targets(1))
    assert (found.names == targets(1).row_names()).mean() > 0.95
    assert 0.8 < found.confidence.mean() < 0.999


@given(st.integers(-48, 48), st.floats(-200, 200), st.integers(0, 89))
def test_a_label_depends_on_no_shift_gain_phase_or_other_row(shift, gain_db, row):
    data = targets(2)
    moved = np.roll(data.profiles[row], shift) * 10 ** (gain_db / 5) * np.exp(1j * np.arange(48))
    alone = recognition.predict(fitted(), ProfileSet(moved[None]))
    among = recognition.predict(fitted(), data)
    np.testing.assert_allclose(alone.probabilities[0], among.probabilities[row], atol=1e-4)


@pytest.mark.parametrize(("cells", "spacing_m"), [(200, 0.1), (48, 0.33), (40, 0.25), (90, 0.25)])
def test_another_known_spacing_or_window_is_resampled(cells, spacing_m):
    data = targets(3, cells=cells, spacing_m=spacing_m)
    assert (recognition.predict(fitted(), data).names == data.row_names()).mean() > 0.95


@pytest.mark.parametrize(
    ("profiles", "cause"),
    [
        (np.ones((2, 50)), "50 cells, and the model's 48: give their `range_spacing_m`"),
        (np.ones((48, 5)), "set `axis`"),
        (np.r_[np.ones((1, 48)), np.zeros((1, 48))], "profile 2 of 2 is all zero"),
        (-np.ones((1, 48)), "`scale` to db"),
    ],
)
def test_profiles_that_it_cannot_judge_are_refused(profiles, cause):
    with pytest.raises(ValueError, match=cause):
        recognition.predict(fitted(), ProfileSet(profiles))


def test_training_data_that_teaches_nothing_is_refused():
    data, fit = targets(0, 2), functools.partial(recognition.fit, jax.random.key(0))
    with pytest.raises(ValueError, match="only the class 'short'"):
        fit(data.take([0, 1]))
    with pytest.raises(ValueError, match="'a' and 'A' look like one"):
        fit(ProfileSet(data.profiles, data.labels, ("a", "b", "A")))
    with pytest.raises(ValueError, match="simulated data, there is no class 'twin é'"):
        fit(data, data.take(data.labels < 2))


def test_simulated_rows_may_have_other_spellings_classes_and_cells():
    def spy(key, measured, simulated):
        seen.append(simulated)
        return fitted().model

    seen, fine = [], targets(4, 5, 200, 0.1)
    simulated = ProfileSet(
        fine.profiles, fine.labels, ("SHORT", "Long", "other"), range_spacing_m=0.1
    )
    recognition.fit(jax.random.key(0), targets(0, 2).take(range(4)), simulated, method=spy)
    assert fitted().model(seen[0].profiles).scores.argmax(1).tolist() == [0] * 5 + [1] * 5
    assert seen[0].row_names().tolist() == ["short"] * 5 + ["=long"] * 5


def test_strangers_are_unknown_and_known_targets_are_at_the_asked_rate():
    threshold = fitted().threshold(0.2)
    known, strangers = (
        recognition.predict(fitted(), data).scores.max(1) < threshold
        for data in (targets(5, 100), targets(6, halves_m=(3.0, 0.0, 3.5)))
    )
    assert known.mean() == pytest.approx(0.2, abs=0.1)
    assert strangers.mean() > 0.95
    with pytest.raises(ValueError, match="90 rows, too few"):
        fitted().threshold(0.001)


def test_a_saved_recogniser_predicts_the_same(tmp_path):
    recognition.save_recogniser(tmp_path / "model", fitted())
    found = [
        recognition.predict(x, targets(1))
        for x in (fitted(), recognition.load_recogniser(tmp_path / "model"))
    ]
    np.testing.assert_equal(*found)


def test_format_1_still_opens():
    found = recognition.predict(recognition.load_recogniser(STORED / "model.npz"), targets(1, 2))
    np.testing.assert_allclose(
        found.probabilities, np.loadtxt(STORED / "probabilities.txt"), atol=1e-4
    )
    assert found.names.tolist() == targets(1, 2).row_names().tolist()


def test_the_export_predicts_without_hrrpjax(tmp_path, monkeypatch):
    (tmp_path / "model.jax").write_bytes(recognition.export(fitted()))
    data = targets(1, 7)
    np.save(tmp_path / "x.npy", np.r_[data.profiles, np.zeros((1, 48))].astype("f4"))
    program = """
import sys
sys.modules.update(hrrpjax=None, flax=None)
import jax, numpy as np
out = jax.export.deserialize(bytearray(open("model.jax", "rb").read())).call(np.load("x.npy"))
names = {int(label): name for name, label in out["classes"].items()}
np.savez("out.npz", names=[names.get(x, "") for x in out["label"].tolist()], p=out["confidence"])
"""
    monkeypatch.delenv("JAX_DISABLE_MOST_OPTIMIZATIONS", raising=False)  # as users run it
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
    out, ours = np.load(tmp_path / "out.npz"), recognition.predict(fitted(), data)
    assert out["names"].tolist() == [*ours.names, ""]
    np.testing.assert_allclose(out["p"], [*ours.confidence, np.nan], atol=1e-4)


def test_format_1_takes_tracks_and_can_be_extended():
    old, data = recognition.load_recogniser(STORED / "model.npz"), with_tracks(targets(1, 4), 4)
    assert recognition.predict(old, data, per_track=True).names.tolist() == list(NAMES)
    kept = old.training.measured
    np.testing.assert_array_equal(old(kept.profiles).scores.argmax(1), kept.labels)
    wide = dataclasses.replace(
        targets(2, 20, halves_m=(3.0,) * 3).take(range(20)), class_names=("wide",)
    )
    new = recognition.extend(
        jax.random.key(0), old.replace(training=old.training.replace(recipe=TINY)), wide
    )
    assert recognition.predict(new, data).names.tolist() == data.row_names().tolist()
    assert set(recognition.predict(new, targets(3, 2, halves_m=(3.0,) * 3)).names) == {"wide"}
