import jax
import numpy as np
import pytest

from hrrpjax.fewshot import Domain, Matching, draw_partners, match_moments


def domain(seed, per_class, aspect_deg=None):
    profiles = np.random.default_rng(seed).gamma(3, size=(2 * per_class, 6))
    profiles /= np.linalg.norm(profiles, axis=1, keepdims=True)
    return Domain(profiles, np.repeat([0, 1], per_class), aspect_deg)


def eq_1_and_2(x, mean, deviation):
    moved = np.maximum((x - x.mean(0)) / (x.std(0, ddof=1) + 1e-8) * deviation + mean, 0)
    return moved / np.linalg.norm(moved, axis=1, keepdims=True)


def test_with_no_prior_it_is_eq_1_and_2_class_by_class():
    simulated, shots = domain(0, 20), domain(1, 5)
    matched = match_moments(simulated, shots, Matching(1.3, prior_shots=0.0))
    for label in (0, 1):
        x, seen = (
            simulated.profiles[simulated.labels == label],
            shots.profiles[shots.labels == label],
        )
        expected = eq_1_and_2(x, seen.mean(0), 1.3 * seen.std(0, ddof=1))
        np.testing.assert_allclose(matched.profiles[matched.labels == label], expected, atol=1e-4)


def test_one_shot_is_shrunk_to_the_prior_and_does_not_collapse_the_class():
    simulated, shots = domain(0, 20), domain(1, 1)
    matched = match_moments(simulated, shots, Matching(1.0, prior_shots=1.0)).profiles[:20]
    x = simulated.profiles[:20]
    prior = x.mean(0) + 2 / 3 * (shots.profiles.mean(0) - simulated.profiles.mean(0))
    pooled_ratio = (1 + shots.profiles.var(0, ddof=1) / simulated.profiles.var(0, ddof=1)) / 2
    deviation = x.std(0, ddof=1) * np.sqrt(pooled_ratio)
    expected = eq_1_and_2(x, (shots.profiles[0] + prior) / 2, deviation)
    np.testing.assert_allclose(matched, expected, atol=1e-4)
    assert matched.std(0).mean() > 0.5 * x.std(0).mean()


def test_rows_are_matched_to_the_shots_near_their_aspect_across_north():
    simulated = domain(0, 30, np.tile(np.repeat([359.0, 90.0, 180.0], 10), 2))
    shots = domain(1, 2, np.tile([1.0, 90.0], 2))
    matched = match_moments(simulated, shots, Matching(0.0, 1e-6, 5.0)).profiles  # the means alone
    np.testing.assert_allclose(matched[:20], np.repeat(shots.profiles[:2], 10, 0), atol=1e-4)
    far_from_any_shot = match_moments(simulated, shots, Matching(1.0, 1.0, 5.0)).profiles[20:30]
    np.testing.assert_allclose(far_from_any_shot, simulated.profiles[20:30], atol=1e-4)


def test_with_aspects_on_one_side_only_matching_is_by_class():
    simulated, shots = domain(0, 8), domain(1, 3)
    matched = match_moments(simulated._replace(aspect_deg=np.arange(16.0) * 20), shots)
    np.testing.assert_allclose(
        matched.profiles, match_moments(simulated, shots).profiles, atol=1e-6
    )
    assert matched.aspect_deg is not None


@pytest.mark.parametrize("rows", [np.zeros((4, 6)), np.eye(6)[[0, 0, 1, 1]]])
def test_cells_that_never_vary_stay_finite(rows):
    flat = Domain(rows, np.array([0, 0, 1, 1]))
    np.testing.assert_allclose(match_moments(flat, flat).profiles, rows, atol=1e-5)


def test_a_partner_is_of_the_same_class_and_nearest_in_aspect():
    simulated = domain(0, 3, np.array([10.0, 100, 350, 10, 100, 350]))
    shots = domain(1, 2, np.array([90.0, 358, 20, 300]))
    assert draw_partners(jax.random.key(0), shots, simulated).tolist() == [1, 2, 3, 5]


def test_without_aspects_any_row_of_the_class_may_be_the_partner():
    partners = draw_partners(jax.random.key(0), domain(1, 40), domain(0, 3)).tolist()
    assert (set(partners[:40]), set(partners[40:])) == ({0, 1, 2}, {3, 4, 5})
