import dataclasses
import functools
import json
from pathlib import Path

import chex
import jax
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jax.test_util import check_grads

from hrrpjax import ProfileSet, generative, metrics, training
from hrrpjax.generative import Conditions, Diffusion, Encoding, Gan, Sampler, Size, storage
from hrrpjax.generative.layers import Conv

KEY, CELLS = jax.random.key(0), 31
SMALL = Size((12, 12), 1, 24, 4)
RECIPES = {
    "ddpm": Diffusion(SMALL, 1600, 32, 1e-2),
    "gan": Gan(SMALL, Size((4,), 1, 4, 4), 700, 32, 1e-2),
}
USED = ("aspect_deg", "length_m", "class_name")


def shape(length_m, aspect_deg, label):
    """A ramp as long as the ship, as high as the aspect says, on a floor that tells the class."""
    ramp = np.clip(np.reshape(length_m, (-1, 1)) - np.arange(CELLS), 0, 4) / 4
    return ramp * np.reshape(60 + 20 * np.cos(np.radians(aspect_deg)), (-1, 1)) + np.reshape(
        15 * label, (-1, 1)
    )


@functools.cache
def toy(seed=0, rows=1500):
    rng = np.random.default_rng(seed)
    length_m, aspect_deg = rng.uniform(8, 28, rows), rng.uniform(0, 360, rows)
    labels = rng.integers(0, 2, rows)
    profiles = shape(length_m, aspect_deg, labels) + rng.normal(0, 5, (rows, CELLS))
    return ProfileSet(profiles, labels, ("low", "1"), aspect_deg, 3.0, length_m)


@functools.cache
def fitted(model):
    return generative.fit(KEY, toy(), USED, RECIPES[model])


def draw(generator, sampler=Sampler(), key=KEY):
    given = {"length_m": 20, "aspect_deg": 359, "class_name": "1"}
    return generative.sample(key, generator, 200, sampler, **given)


def test_the_default_networks_have_the_papers_sizes():
    batch = np.ones((1, 200), "f"), generative.encode(Encoding(()), Conditions(*np.ones((4, 1))))
    ddpm, gan = (jax.eval_shape(recipe.init, KEY, *batch) for recipe in (Diffusion(), Gan()))
    counts = [metrics.count_parameters(x) for x in (ddpm, gan, gan["discriminator"])]
    assert counts == pytest.approx([730e3, 697e3, 146e3], rel=0.02)


@settings(max_examples=6)
@given(st.integers(1, 600))
def test_any_profile_length_works(cells):
    profiles, features = np.ones((2, cells), "f"), np.ones((2, 3), "f")
    for network, args in (
        (generative.UNet(SMALL), (profiles, np.ones(2), features)),
        (generative.Upsampler(SMALL, cells), (KEY, features)),
    ):
        assert jax.eval_shape(network.init_with_output, KEY, *args)[0].shape == (2, cells)


@given(st.floats(0, 360), st.sampled_from(generative.CONDITIONS))
def test_aspect_is_periodic_and_a_condition_that_is_off_is_ignored(aspect_deg, off):
    used = tuple(name for name in generative.CONDITIONS if name != off)
    encoding = Encoding(used, ("a", "b") * (off != "class_name"), (5, 50), (1, 9))
    rows = np.array([[aspect_deg, 20, 3, 0]] * 6, "f")
    rows[1, 0] -= 360
    rows[2:] += np.eye(4)
    first, turned, *changed = generative.encode(encoding, Conditions(*rows.T))
    np.testing.assert_allclose(turned, first, atol=1e-4)
    assert [np.allclose(x, first) for x in changed] == [x == off for x in generative.CONDITIONS]


@pytest.mark.parametrize("model", RECIPES)
def test_a_generator_learns_every_condition_and_reopens_to_the_same_samples(tmp_path, model):
    generator = fitted(model).generator
    made = draw(generator)
    np.testing.assert_allclose(made.profiles.mean(0), shape(20, 359, 1)[0], atol=9)
    assert (made.class_names[made.labels[0]], made.length_m[0], made.range_spacing_m) == (
        "1",
        20,
        3,
    )
    spread = made.profiles.std(0).mean()
    assert spread == pytest.approx(5, rel=0.35)
    assert set(made.domain) == {"generated"}

    generative.save_generator(tmp_path / "model", generator)
    reopened = generative.load_generator(tmp_path / "model")
    np.testing.assert_array_equal(draw(reopened).profiles, made.profiles)
    assert (draw(reopened, key=jax.random.key(1)).profiles != made.profiles).any()


def test_the_pure_core_has_the_gradient_of_its_finite_differences():
    @jax.jit
    def area(generator, length_m):
        conditions = Conditions(np.zeros(1), length_m, np.ones(1), np.zeros(1, int))
        return generative.generate(KEY, generator, conditions).sum()

    generator, length_m = fitted("gan").generator, np.array([18.0])
    step = (area(generator, length_m + 0.05) - area(generator, length_m - 0.05)) / 0.1
    assert float(step) == pytest.approx(80, rel=0.3)  # the ramp's height
    np.testing.assert_allclose(jax.grad(area, 1)(generator, length_m)[0], step, rtol=0.02)


def test_guidance_runs_from_the_whole_data_set_to_beyond_the_condition():
    generator = fitted("ddpm").generator
    free, plain, guided = (draw(generator, Sampler(guidance=w)).profiles[:, :4] for w in (0, 1, 3))
    assert free.mean() == pytest.approx(toy().profiles[:, :4].mean(), abs=6)
    assert free.mean() + 15 < plain.mean() < guided.mean()


def test_each_player_of_the_gan_moves_only_itself_and_the_discriminator_is_clipped(tmp_path):
    recipe, data = (
        RECIPES["gan"].replace(steps=20, clip=0.05, mse_weight=100, energy_weight=0),
        toy(),
    )
    generative.fit(KEY, data, USED, recipe, checkpoint_dir=tmp_path)
    params = training.load_params(tmp_path)
    largest = max(np.abs(x).max() for x in jax.tree.leaves(params["discriminator"]))
    assert largest == pytest.approx(0.05, abs=1e-6)

    def terms(params):
        total, outcome = recipe.loss(params, params["generator"], batch, KEY, 0)
        own = outcome.metrics
        return total, own["discriminator"], own["adversarial"] + 100 * own["mse"]

    width = params["generator"]["params"]["Embedding_0"]["Dense_0"]["kernel"].shape[0]
    batch = np.float32(data.profiles[:4] / 50), np.ones((4, width), "f")
    total, judging, making = jax.jit(jax.jacrev(terms))(params)
    chex.assert_trees_all_close(total["discriminator"], judging["discriminator"], atol=1e-6)
    chex.assert_trees_all_close(total["generator"], making["generator"], atol=1e-4)


def test_rows_streamed_from_a_file_give_the_same_generator(tmp_path, monkeypatch):
    np.save(tmp_path / "rows.npy", toy().profiles)
    mapped = dataclasses.replace(toy(), profiles=np.load(tmp_path / "rows.npy", mmap_mode="r"))
    monkeypatch.setattr(generative.fitting, "STREAMED_FROM_BYTES", 0)
    chex.assert_trees_all_equal(generative.fit(KEY, mapped, USED, RECIPES["gan"]), fitted("gan"))


@pytest.mark.parametrize("model", RECIPES)
def test_bfloat16_follows_the_losses_of_32_bits(model):
    half = generative.fit(KEY, toy(), USED, RECIPES[model].replace(dtype="bfloat16"))
    ours, plain = half.history["loss"], fitted(model).history["loss"]
    assert not np.array_equal(ours, plain)
    assert ours[-100:].mean() == pytest.approx(plain[-100:].mean(), rel=0.2)
    assert {leaf.dtype.name for leaf in jax.tree.leaves(half.generator)} == {"float32"}


def test_the_convolutions_own_gradient_is_that_of_finite_differences():
    x = np.random.default_rng(0).normal(size=(2, 5, 3)).astype(np.float32)
    inputs = jax.tree.map(np.float64, (Conv(4).init(KEY, x), x))
    with jax.enable_x64():
        check_grads(Conv(4).apply, inputs, 2)


def test_the_u_nets_jacobian_is_the_same_in_both_modes():
    network, rng = generative.UNet(generative.Size((4, 8), 1, 8)), np.random.default_rng(0)
    x, others = np.float32(rng.normal(size=(1, 8))), (np.array([40]), np.ones((1, 2), "f4"))
    shapes = jax.eval_shape(network.init, KEY, x, *others)
    weights = jax.tree.map(lambda w: np.float32(rng.normal(0, 0.3, w.shape)), shapes)
    forward, backward = (
        jax.jit(mode(network.apply, 1))(weights, x, *others) for mode in (jax.jacfwd, jax.jacrev)
    )
    assert np.abs(forward).max() > 0.01
    np.testing.assert_allclose(forward, backward, atol=1e-5)


def test_an_interrupted_fit_continues_to_the_same_generator(tmp_path):
    def interrupt(done):
        if done > 200:
            raise KeyboardInterrupt

    options = {"checkpoint_dir": tmp_path, "checkpoint_every": 200}
    with pytest.raises(KeyboardInterrupt):
        generative.fit(KEY, toy(), USED, RECIPES["gan"], progress=interrupt, **options)
    chex.assert_trees_all_equal(
        generative.fit(KEY, toy(), USED, RECIPES["gan"], **options), fitted("gan")
    )
    with pytest.raises(ValueError, match="another training"):
        generative.fit(KEY, toy(), USED[1:], RECIPES["gan"], **options)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"width_m": 4}, "this generator takes"),
        ({"class_name": "tank"}, "no class is called 'tank'"),
        ({"length_m": 0.4}, "far outside"),
        ({"aspect_deg": np.nan}, "must be finite"),
        ({"aspect_deg": np.ones((2, 2))}, "one for each row"),
        ({"aspect_deg": [1, 2], "count": 1}, "one for each row"),
        ({"count": 0}, "one for each row"),
    ],
)
def test_conditions_that_cannot_be_met_are_refused(changes, message):
    given = {"length_m": 20, "aspect_deg": 0, "class_name": "low"} | changes
    with pytest.raises(ValueError, match=message):
        generative.sample(KEY, fitted("gan").generator, **given)


@pytest.mark.parametrize(
    ("data", "used", "recipe", "message"),
    [
        (toy(), ["width_m"], Gan(), "width_m is a condition, and is not known"),
        (toy(), "aspect_deg", Gan(), "a sequence of any of"),
        (ProfileSet(np.eye(3)), ["aspect_deg"], Gan(), "aspect_deg is a condition"),
        (ProfileSet(np.ones((3, 8))), [], Gan(), "all the same"),
        (ProfileSet(np.full((3, 8), np.nan)), [], Gan(), "finite"),
        (ProfileSet(np.eye(2), np.arange(2), "ab"), ["class_name"], Gan(), "would only copy"),
        (toy(), ["class_name"], generative.PaperGan(), "take no class_name"),
        (toy(), [], generative.PaperGan(Size((12,))), "size cannot be"),
        (toy(), [], Diffusion(averaging=1), "averaging cannot be 1"),
    ],
)
def test_what_cannot_be_learnt_is_refused(data, used, recipe, message):
    with pytest.raises(ValueError, match=message):
        generative.fit(KEY, data, used, recipe)


def test_a_newer_damaged_or_foreign_file_is_named(tmp_path, monkeypatch):
    path = tmp_path / "model.npz"
    with monkeypatch.context() as patch:
        patch.setattr(storage, "FORMAT_VERSION", 3)
        generative.save_generator(path, fitted("gan").generator)
    with pytest.raises(ValueError, match="upgrade"):
        generative.load_generator(path)
    path.write_bytes(path.read_bytes()[:300])
    with pytest.raises(ValueError, match=r"model\.npz as a generator"):
        generative.load_generator(path)
    np.savez(path, profiles=np.eye(2))
    with pytest.raises(ValueError, match="holds something else"):
        generative.load_generator(path)


@pytest.mark.parametrize("model", RECIPES)
def test_a_generator_stored_in_format_1_draws_what_it_drew_then(model):
    folder = Path(__file__).with_name("format_1")
    generator = generative.load_generator(folder / f"{model}.npz")
    made = generative.sample(KEY, generator, sampler=Sampler(steps=4), length_m=8, aspect_deg=30)
    expected = json.loads((folder / "profiles.json").read_text())[model]
    np.testing.assert_allclose(made.profiles[0], expected, atol=5e-3)


def test_the_mse_term_draws_the_gan_to_the_mean():
    recipe = RECIPES["gan"].replace(mse_weight=100.0, energy_weight=0.0)
    assert draw(generative.fit(KEY, toy(), USED, recipe).generator).profiles.std(0).mean() < 2.5


def test_a_distilled_generator_draws_what_its_teacher_draws(tmp_path):
    teacher, recipe = fitted("ddpm").generator, generative.Distillation(3000, 16, 900, 32, 1e-2)
    student = generative.distil(KEY, teacher, toy(), recipe).generator
    generative.save_generator(tmp_path / "fast", student)
    ours, theirs = (
        draw(x).profiles for x in (generative.load_generator(tmp_path / "fast"), teacher)
    )
    np.testing.assert_allclose(ours.mean(0), theirs.mean(0), atol=4)
    assert ours.std(0).mean() == pytest.approx(theirs.std(0).mean(), rel=0.15)
    with pytest.raises(ValueError, match="only a ddpm"):
        generative.distil(KEY, student, toy())


def test_a_restored_run_is_near_the_truth_at_any_gain_and_place_and_the_rest_stays():
    real, hidden = toy(1, 24), np.zeros((24, CELLS), bool)
    hidden[:, 1:6] = True
    clean = np.abs(real.profiles)
    profiles, mask = (np.roll(x, 9, 1) for x in (np.where(hidden, np.nan, 1e-30 * clean), hidden))
    found = generative.restore(KEY, fitted("ddpm").generator, profiles, mask)
    np.testing.assert_allclose(found.mean[~mask], profiles[~mask], rtol=1e-12)
    assert not found.spread[~mask].any()
    errors = 1e30 * (found.mean - np.roll(1e-30 * clean, 9, 1))[mask]
    assert np.median(np.abs(errors)) < 10  # The truth is about 65, with noise of 5.
    assert 3 < np.median(1e30 * found.spread[mask]) < 30


def test_restoring_removes_noise():
    real, rng = toy(1, 24), np.random.default_rng(0)
    clean = np.abs(real.profiles)
    noisy = clean + rng.normal(0, 30 / np.sqrt(2), (24, CELLS, 2)) @ [1, 1j]
    given = generative.conditions_of(real, USED)
    found = generative.restore(KEY, fitted("ddpm").generator, noisy, noise=30, **given)
    assert np.linalg.norm(found.mean - clean) < 0.6 * np.linalg.norm(np.abs(noisy) - clean)


@pytest.mark.parametrize(
    ("model", "profiles", "options", "message"),
    [
        ("gan", np.ones((1, CELLS)), {}, "needs a ddpm"),
        ("ddpm", np.ones((1, 5)), {}, "must be .rows, 31"),
        ("ddpm", np.ones((1, CELLS)), {"hidden": True}, "all zero"),
        ("ddpm", np.ones((1, CELLS)), {"noise": -1}, "0 or more"),
        ("ddpm", -np.ones((1, CELLS)), {}, "negative"),
    ],
)
def test_what_cannot_be_restored_is_refused(model, profiles, options, message):
    with pytest.raises(ValueError, match=message):
        generative.restore(KEY, fitted(model).generator, profiles, **options)


def test_run_backward_it_finds_the_length_and_the_aspect():
    rows, looks = (toy(*x) for x in ((0, 3000), (1, 200)))
    rows, looks = (x.take(x.labels == 0) for x in (rows, looks))
    generator = generative.fit(KEY, rows, USED[:2], RECIPES["ddpm"]).generator
    looks = dataclasses.replace(looks, profiles=np.abs(looks.profiles))
    found = generative.estimate(KEY, generator, looks)
    assert np.abs(found.length_m - looks.length_m).mean() < 0.6
    errors_deg = found.keel_angle_deg - generative.keel_angle_deg(looks.aspect_deg)
    assert np.abs(errors_deg).mean() < 12  # A guess is 22° off.
    with pytest.raises(ValueError, match="without classes"):
        generative.estimate(KEY, fitted("ddpm").generator, looks)
