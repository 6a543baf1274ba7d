import dataclasses
import functools

import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from sklearn.decomposition import PCA
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import rbf_kernel

from hrrpjax import ProfileSet, kernel, signal
from hrrpjax.kernel import frame, ridge, texture

DESIGN = kernel.Design(filters=8, dilations=(1,))
SMALL = kernel.KernelRecipe(DESIGN, (1.0,), copies=2, one_shot_design=DESIGN)


@given(st.integers(0, 99))
def test_the_ridge_and_its_left_out_groups_are_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    x, y, noise = rng.normal(size=(20, 3)), rng.normal(size=(20, 2)), rng.uniform(0.1, 1, 20)
    groups, gram = np.r_[np.arange(8), rng.integers(8, size=12)], rbf_kernel(x)

    def peer(kept):
        return KernelRidge(1, kernel="rbf").fit(x[kept], y[kept], 1 / noise[kept]).predict(x)

    solved = ridge.solve(ridge.RidgeProblem(gram.__getitem__, gram[:20], y, noise, groups), folds=5)
    np.testing.assert_allclose(gram @ solved.weights[0], peer(groups >= 0), atol=1e-3)
    np.testing.assert_allclose(
        solved.left_out[:5], [peer(groups != g)[g] for g in range(5)], atol=1e-3
    )
    np.testing.assert_allclose(gram @ solved.weights[3], peer(groups != 2), atol=1e-3)


def test_few_centres_fit_many_rows():
    x = np.random.default_rng(0).uniform(-3, 3, (2500, 1))
    gram = rbf_kernel(x, x[:30])
    solved = ridge.solve(
        ridge.RidgeProblem(
            gram.__getitem__, gram[:30], np.sin(x), np.full(2500, 0.01), np.arange(2500)
        )
    )
    np.testing.assert_allclose(gram @ solved.weights[0], np.sin(x), atol=0.02)


@given(st.integers(0, 99))
def test_a_fold_taken_out_of_nystroms_equations_is_a_fit_without_it(seed):
    rng = np.random.default_rng(seed)
    x, y, noise = rng.normal(size=(40, 4)), rng.normal(size=(40, 2)), rng.uniform(0.1, 1, 40)
    folds, gram = np.arange(40) % 4 - 1, rbf_kernel(x, x[:12])
    solved = ridge.solve(ridge.RidgeProblem(gram.__getitem__, gram[:12], y, noise, folds), folds=3)
    for fold in range(3):
        weighted = gram.T * (folds != fold) / noise
        expected = gram @ np.linalg.solve(weighted @ gram + gram[:12], weighted @ y)
        np.testing.assert_allclose(gram @ solved.weights[fold + 1], expected, atol=2e-3)
        np.testing.assert_allclose(
            solved.left_out[folds == fold], expected[folds == fold], atol=2e-3
        )


def test_the_energies_slopes_and_curvatures_are_scipys():
    row = np.random.default_rng(0).random(24)
    expected = [
        scale**order * ndimage.gaussian_filter1d(row, scale, order=order)
        for scale in (0.6, 2.1)
        for order in (1, 2)
    ]
    np.testing.assert_allclose(
        row @ texture._derivatives((0.6, 2.1), 24), np.ravel(expected), atol=1e-6
    )


def test_looking_and_blurring_follow_closed_forms():
    wave, offsets = 2 + np.sin(np.arange(64) * np.pi / 16), np.arange(-9, 9) * 1.3
    expected = 2 + np.sin((60.4 + offsets) * np.pi / 16)
    seen = frame.look(wave, np.array(60.4), offsets)
    np.testing.assert_allclose(seen, expected / np.linalg.norm(expected), atol=1e-4)
    np.testing.assert_allclose(
        frame.blur(wave, 2.0), ndimage.gaussian_filter1d(wave, 2.0, mode="wrap", radius=5)
    )


def test_the_frame_scales_with_the_target_and_not_with_the_window():
    def fitted(cells, length):
        return kernel.fit_frame(0.05 + (np.abs(np.arange(cells) - cells // 2) < length / 2)[None])

    coarse, fine = fitted(256, 60), fitted(1024, 240)
    assert (fine.width, fine.step) == (coarse.width, pytest.approx(4 * coarse.step, rel=0.05))
    assert 240 < fine.width * fine.step < 400
    assert fitted(512, 60).step == pytest.approx(coarse.step, rel=0.1)


def test_the_damper_divides_each_principal_change_as_stated():
    rng = np.random.default_rng(0)
    changes = rng.normal(size=(12, 8, 40)) * 0.8 ** np.arange(40)
    changes -= changes.mean(1, keepdims=True)
    peer = PCA(3).fit(changes.reshape(-1, 40))
    damper = texture.fit_damper(changes + 9 * rng.normal(size=(12, 1, 40)), 3.0)
    divisors = np.sqrt(1 + 3 * peer.explained_variance_ / peer.explained_variance_[0])
    found = texture.damp(damper, peer.components_)
    np.testing.assert_allclose(found, peer.components_ / divisors[:, None], atol=1e-3)


def glints(seed, each, gaps=(4, 7, 10, 13)):
    rng, labels = np.random.default_rng(seed), np.repeat(range(4), each)
    cells = np.arange(48) - 16 - rng.uniform(-1, 1, (len(labels), 1))
    profiles = np.exp(-(cells**2) / 3) + 0.7 * np.exp(
        -((cells - np.array(gaps)[labels, None]) ** 2) / 3
    )
    return ProfileSet(profiles + rng.rayleigh(0.08, profiles.shape), labels, tuple("abcd"))


@functools.cache
def fitted():
    return kernel.fit(jax.random.key(0), glints(0, 4), recipe=SMALL)


def test_the_similarity_is_positive_definite_with_ones_on_its_diagonal():
    model = fitted().model
    gram = np.asarray(kernel.similarities(model.kernel, model.centres, model.profiles), float)
    np.testing.assert_allclose(gram, gram.T, atol=1e-5)
    np.testing.assert_allclose(gram.diagonal(), 1, atol=1e-5)
    assert np.linalg.eigvalsh(gram).min() > 0


def test_scores_have_the_gradient_of_their_finite_differences():
    profile, direction = glints(2, 1).profiles[:1], np.random.default_rng(0).normal(size=(1, 48))

    model = fitted().model

    def score(step):
        return kernel.scores(model, profile + step * direction)[0, 0]

    slope = jax.grad(score)(0.0)
    with jax.enable_x64():
        np.testing.assert_allclose(slope, (score(1e-7) - score(-1e-7)) / 2e-7, rtol=0.01)


def test_faulty_profiles_go_to_the_robust_head():
    model, clean = fitted().model, glints(3, 4).profiles
    keys = jax.random.split(jax.random.key(1), len(clean))
    noisy = jax.jit(jax.vmap(signal.pulse_noise, (0, 0, None)))(keys, clean, 0.0)
    seen = [kernel.similarities(model.kernel, model.centres, x) for x in (clean, np.asarray(noisy))]
    assert np.median(seen[0] @ model.weights.corruption) + 0.2 < np.median(
        seen[1] @ model.weights.corruption
    )
    sure = np.asarray(seen[1] @ model.weights.corruption)[:, 0] > 0.8
    assert sure.any()
    robust = seen[1] @ model.weights.robust
    np.testing.assert_allclose(
        kernel.scores(model, np.asarray(noisy))[sure], robust[sure], atol=1e-5
    )


def test_repeated_rows_on_a_high_floor_are_still_told_apart():
    data = glints(0, 2).take(np.tile(range(8), 2))
    data = ProfileSet(data.profiles + 300, data.labels, data.class_names)
    model = kernel.fit(jax.random.key(0), data, recipe=SMALL).model
    assert kernel.scores(model, data.profiles).argmax(1).tolist() == data.labels.tolist()


def test_a_simulator_is_trusted_as_far_as_it_is_right():
    test = glints(3, 16)
    for gaps, trust in (((4, 7, 10, 13), 0.9), ((13, 10, 7, 4), 0.0)):
        found = kernel.fit(jax.random.key(0), glints(0, 4), glints(1, 12, gaps), SMALL)
        assert found.trust == pytest.approx(trust, abs=0.15)
        assert (kernel.scores(found.model, test.profiles).argmax(1) == test.labels).mean() > 0.9


def test_many_rows_lose_their_stretches_and_are_not_all_centres():
    recipe, test = dataclasses.replace(SMALL, most_centres=300), glints(3, 16)
    found = kernel.fit(jax.random.key(0), data := glints(0, 70), recipe=recipe)
    assert found.model.centres.templates.shape[:2] == (280 + 100, 3)
    assert (found.left_out.argmax(1) == found.labels).mean() > 0.95
    assert (kernel.scores(found.model, test.profiles).argmax(1) == test.labels).mean() > 0.95
    np.testing.assert_allclose(found.features, found.model(data.profiles).features, atol=1e-4)
