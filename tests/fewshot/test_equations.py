"""Each equation against loops in double-precision NumPy."""

import itertools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

from hrrpjax import fewshot

RNG = np.random.default_rng(0)
FEATURES = RNG.normal(size=(7, 5))
LABELS = np.array([0, 0, 0, 0, 1, 1, 2])
CENTERS = RNG.normal(size=(3, 2, 5))


def unit(x):
    return x / np.linalg.norm(x, axis=-1, keepdims=True)


def test_eq_5_to_7_prototypes():
    plain = [FEATURES[k == LABELS].mean(0) for k in range(3)]
    weighted = [
        softmax([-np.linalg.norm(x - plain[k]) for x in FEATURES[k == LABELS]])
        @ FEATURES[k == LABELS]
        for k in range(3)
    ]
    empty = np.zeros(5)
    for function, expected in [
        (fewshot.mean_prototypes, plain),
        (fewshot.reliable_prototypes, weighted),
    ]:
        np.testing.assert_allclose(function(FEATURES, LABELS, 4), [*expected, empty], atol=1e-6)


def test_prototypes_survive_a_single_shot_and_large_features():
    def total(features):
        return fewshot.reliable_prototypes(features, LABELS, 3).sum()

    value, gradient = jax.value_and_grad(total)(1e4 * FEATURES)
    assert np.isfinite(value)
    assert np.isfinite(gradient).all()
    np.testing.assert_allclose(gradient[-1], 1)


@given(st.floats(1e-3, 1e3))
def test_eq_8_and_14_act_on_directions_alone(scale):
    prototypes, others = 0.5 * unit(CENTERS[:, 0]), FEATURES[::-1]
    eq_8 = np.mean(
        [np.sum((unit(x) - prototypes[y]) ** 2) for x, y in zip(FEATURES, LABELS, strict=True)]
    )
    eq_14 = np.mean([2 - 2 * unit(a) @ unit(b) for a, b in zip(FEATURES, others, strict=True)])
    assert fewshot.prototype_loss(scale * FEATURES, LABELS, prototypes) == pytest.approx(eq_8, 1e-5)
    assert fewshot.consistency_loss(scale * FEATURES, others) == pytest.approx(eq_14, 1e-5)


def test_eq_9_to_11_sub_center_arcface():
    losses = []
    for x, y in zip(FEATURES, LABELS, strict=True):
        cosines = [max(unit(x) @ unit(w) for w in centers) for centers in CENTERS]
        target = np.exp(64 * np.cos(np.arccos(cosines[y]) + 0.3))
        others = sum(np.exp(64 * cosines[j]) for j in range(3) if j != y)
        losses.append(-np.log(target / (target + others)))
    loss = fewshot.arcface_loss(fewshot.class_cosines(FEATURES, CENTERS), LABELS)
    assert loss == pytest.approx(np.mean(losses), rel=1e-5)


@pytest.mark.parametrize("margin", [0.0, 0.3, 1.0])
def test_the_target_logit_falls_without_a_jump_all_the_way_to_pi(margin):
    angles = np.linspace(0.01, np.pi, 1000)
    logits = np.asarray(fewshot.add_margin(jnp.cos(angles), margin))
    within = angles + margin <= np.pi
    np.testing.assert_allclose(logits[within], np.cos(angles + margin)[within], atol=1e-5)
    assert -0.004 < np.diff(logits).min() <= np.diff(logits).max() <= 0


@pytest.mark.parametrize("cosine", [-1.0000001, -1.0, 1.0, 1.0000001])
def test_the_gradient_is_finite_at_a_cosine_of_one(cosine):
    loss = jax.value_and_grad(fewshot.arcface_loss)
    value, gradient = loss(jnp.array([[cosine, 0.99]]), jnp.array([0]))
    assert np.isfinite(value)
    assert -1e3 < gradient[0, 0] < 0


@pytest.mark.parametrize("cosine", [-0.99, -0.9, -0.5, 0.0, 0.5, 0.99])
def test_moving_all_cosines_together_toward_a_collapse_is_not_rewarded(cosine):
    def loss(shared):
        return fewshot.arcface_loss(jnp.full((1, 10), shared), jnp.array([0]))

    assert jax.grad(loss)(cosine) == pytest.approx(0, abs=1e-3)


def test_eq_12_penalises_only_sub_centers_of_different_classes():
    flat = [(c, unit(w)) for c, centers in enumerate(CENTERS) for w in centers]
    terms = [max(0, u @ v - 0.1) for (a, u), (b, v) in itertools.product(flat, flat) if a != b]
    assert fewshot.orthogonal_loss(CENTERS, 0.1) == pytest.approx(np.mean(terms), rel=1e-5)
    assert fewshot.orthogonal_loss(np.repeat(np.eye(3)[:, None], 2, 1)) == 0


@pytest.mark.parametrize("seed", range(3))
def test_eq_3_and_4_shift_then_scale_then_pulse_then_mask(seed):
    profile = jnp.zeros(64).at[20:40].set(1.0)
    strength = fewshot.Augmentation(8, 3.0, 1.0, 0.3, 0.5, 1.0, 0.5)
    keys = jax.random.split(jax.random.key(seed), 50)
    rows = np.asarray(jax.vmap(fewshot.augment, (0, None, None))(keys, profile, strength))
    np.testing.assert_allclose(np.linalg.norm(rows, axis=1), 1, rtol=1e-5)
    for row in rows:
        lit = np.flatnonzero(row)
        assert 12 <= lit[0] <= lit[-1] < 48
        assert np.ptp(lit) < 20  # pulses follow the shifted span
        assert len(lit) >= 10
        assert np.count_nonzero(np.diff(lit) > 1) <= 1  # no pulse lands in the masked run
        assert row.max() <= row[lit].min() * (1 + 0.5 * 10 ** (3 / 20))
    assert len({np.flatnonzero(row)[0] for row in rows}) > 8
    assert np.count_nonzero(rows, axis=1).min() < 14
    assert max(np.ptp(row[row > 0]) for row in rows) > 0.05


def test_no_augmentation_only_normalises():
    profile, none = np.arange(16.0), fewshot.Augmentation(0, 0, 0, 0, 0, 0, 0)
    result = fewshot.augment(jax.random.key(0), jnp.asarray(profile), none)
    np.testing.assert_allclose(result, unit(profile), atol=1e-6)
