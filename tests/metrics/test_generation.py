import numpy as np
import pytest
import scipy.linalg
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from hrrpjax import ProfileSet, metrics


def box(first, stop, height=1.0):
    return height * ((first <= np.arange(64)) & (np.arange(64) < stop))


def test_the_scores_are_the_authors_on_their_rows(data_dir):
    profiles = np.load(data_dir / "ships/demo_512.npz")["profiles"]
    a, b, mse_f, cos_f = np.loadtxt(
        data_dir / "ships/demo_512_metrics.csv", delimiter=",", skiprows=1
    ).T
    ours = metrics.fidelity(profiles[a.astype(int)], profiles[b.astype(int)], profiles.max())
    np.testing.assert_allclose(ours.mse_f, mse_f, rtol=1e-4)
    np.testing.assert_allclose(ours.cos_f, cos_f, atol=0.005)


def test_the_authors_rows_at_the_windows_edge_follow_their_projected_length(data_dir):
    short = np.load(data_dir / "ships/demo_200.npz")
    lengths = metrics.lrp(short["profiles"])
    assert lengths.min() >= 10
    sizes = 400 * short["relative_length"], 60 * short["relative_width"]
    assert np.corrcoef(lengths, metrics.tlop(*sizes, short["aspect_deg"]))[0, 1] > 0.98


@given(st.integers(0, 44))
def test_a_box_has_its_closed_form_scores_anywhere_in_the_window(first):
    target = box(first, first + 20)
    assert metrics.lrp(target) == 20
    assert metrics.fidelity(3 * target, 2 * target, 10.0).psnr == pytest.approx(20, abs=1e-3)
    assert metrics.snr_db(0.1 + 0.9 * target) == pytest.approx(20, abs=1.5)


@given(st.integers(0, 2**31), st.floats(0.01, 100))
def test_scores_are_symmetric_and_only_mse_f_feels_the_unit(seed, gain):
    a, b = np.random.default_rng(seed).random((2, 64)) + np.stack([box(2, 30, 5), box(20, 64, 5)])
    psnr, mse_f, cos_f = metrics.fidelity(a, b, 6.0)
    scaled = metrics.fidelity(gain * b, gain * a, gain * 6.0)
    np.testing.assert_allclose(scaled, (psnr, gain**2 * mse_f, cos_f), rtol=1e-3, atol=1e-5)


def test_an_empty_profile_is_scored_over_the_others_span():
    empty, target = np.zeros(64), box(30, 50)
    psnr, mse_f, cos_f = metrics.fidelity(empty, target, 10.0)
    assert (psnr, mse_f, cos_f) == pytest.approx((20, 1 / 64, 0), rel=0.03)
    assert metrics.fidelity(empty, empty, 10.0) == pytest.approx((120, 0, 0))
    assert (metrics.lrp(empty), metrics.snr_db(empty)) == (0, -np.inf)


def test_the_best_match_is_of_the_same_ship_within_two_degrees_across_north():
    profiles = np.stack([box(9, 40, height) for height in (2.0, 1.3, 1.0, 1.0)])
    real = ProfileSet(profiles, np.array([0, 0, 0, 1]), ("a", "b"), np.array([0.5, 359, 3, 0.5]))
    queries = ProfileSet(profiles[2:], np.array([0, 1]), ("a", "b"), np.array([0.5, 0]))
    neighbours = metrics.find_neighbours(queries, real)
    assert [rows[near].tolist() for rows, near in zip(*neighbours, strict=True)] == [[0, 1], [3]]
    found = metrics.best_match(queries.profiles, profiles, neighbours, 2.0)
    np.testing.assert_allclose(
        found, metrics.fidelity(profiles[2:], profiles[[1, 3]], 2.0), 1e-5, 1e-9
    )
    with pytest.raises(ValueError, match="query 1 has no real row"):
        metrics.find_neighbours(queries, real, window_deg=0.1)


def test_the_frechet_distance_is_the_textbook_formula():
    rng = np.random.default_rng(0)
    x, y = (rng.normal(size=(rows, 6)) @ rng.normal(size=(6, 6)) + rows / 50 for rows in (40, 90))
    a, b = np.cov(x.T), np.cov(y.T)
    spread = np.trace(a + b - 2 * scipy.linalg.sqrtm(a @ b).real)
    expected = np.sqrt(np.square(x.mean(0) - y.mean(0)).sum() + spread)
    assert metrics.frechet_distance(x, y) == pytest.approx(expected)
    assert metrics.frechet_distance(x[:3], x[:3]) == pytest.approx(0, abs=1e-5)


def test_the_energy_score_is_least_for_the_true_spread():
    real, *draws = np.random.default_rng(0).normal(size=(4, 20000, 1))
    scores = [metrics.energy_score(k * np.stack(draws), real).mean() for k in (0, 0.5, 1, 2)]
    assert np.argmin(scores) == 2
    assert scores[2] == pytest.approx(1 / np.sqrt(np.pi), rel=0.03)


def test_copies_are_found_even_with_noise_on_a_large_offset():
    training, fresh, held_out = 1000 + np.random.default_rng(0).normal(size=(3, 200, 30))
    nearest, distances = metrics.nearest_rows(fresh, training), cdist(fresh, training)
    np.testing.assert_array_equal(nearest.row, distances.argmin(1))
    np.testing.assert_allclose(np.transpose(nearest[1:]), np.sort(distances)[:, :2], rtol=1e-3)
    assert metrics.novelty(fresh, training, held_out) == pytest.approx((1, 0), abs=0.05)
    copied = metrics.novelty(0.9 * training + 0.1 * fresh, training, held_out)
    assert copied.ratio < 0.2
    assert copied.copies == pytest.approx(1)


def test_eight_bit_profiles_do_not_wrap_around():
    draws = np.array([[0, 4], [3, 0]], np.uint8)
    assert metrics.diversity(draws) == 5
    assert metrics.energy_score(draws, np.array([3, 4], np.uint8)) == 1
