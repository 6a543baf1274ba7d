import dataclasses

import jax
import numpy as np
import pytest

from hrrpjax import ProfileSet, generative, metrics

KEY = jax.random.key(0)
USED = ("aspect_deg", "length_m", "width_m")


def ships(seed, lengths_m, noise=1.0):
    """Boxes of the projected length, in white noise."""
    rng, labels = np.random.default_rng(seed), np.repeat(np.arange(len(lengths_m)), 360)
    length_m, aspect_deg = np.array(lengths_m, float)[labels], np.arange(len(labels)) % 360.0
    turn = np.radians(aspect_deg)
    cells = length_m * (np.abs(np.cos(turn)) + np.abs(np.sin(turn)) / 2)
    profiles = 10 * np.clip(cells[:, None] - np.arange(64), 0, 1) + rng.normal(
        0, noise, (len(labels), 64)
    )
    names = tuple(map(str, lengths_m))
    return ProfileSet(profiles, labels, names, aspect_deg, 1.0, length_m, length_m / 2)


def test_the_controls_take_the_most_like_training_rows():
    training, queries = ships(0, (20, 30, 50)), ships(1, (29, 52)).take([45, 360])
    nearest = generative.nearest_profiles(KEY, training, queries, USED)
    np.testing.assert_array_equal(nearest[0], training.profiles[[405, 720]])
    assert any((nearest[1, 1] == training.profiles[row]).all() for row in (721, 1079))
    means = generative.mean_profiles(training, queries, ())
    np.testing.assert_allclose(means, [training.profiles.mean(0)] * 2, atol=1e-3)


def test_the_mean_wins_the_papers_scores_and_a_copy_is_caught_by_ours():
    real = generative.reference(KEY, ships(0, (20, 30, 50)), ships(1, (30, 50)), queries=400)
    mean, nearest, copied, same = generative.evaluate_controls(KEY, real, USED).values()
    assert mean.mse_f < same.mse_f
    assert mean.psnr > same.psnr + 1  # and the real profile is not its own best match
    assert mean.distance > 2 * nearest.distance
    assert mean.energy_score > 1.2 * same.energy_score
    assert (mean.diversity, same.diversity) == pytest.approx((0, np.sqrt(2 * 64)), rel=0.15)
    assert (copied.copies, same.copies, mean.copies) == pytest.approx((1, 0, 0))
    assert (copied.novelty, same.novelty) == pytest.approx((0, 1), abs=0.05)
    assert nearest.diversity == 0  # so it cannot earn the energy score of draws that vary
    assert same.lrp_correlation > 0.98
    assert generative.lrp_correlation(np.ones((400, 64)), real.queries) is None


def test_profiles_in_db_below_zero_are_refused():
    data = ships(0, (20,))
    in_db = dataclasses.replace(data, profiles=data.profiles - 40)
    with pytest.raises(ValueError, match="lift those in dB"):
        generative.reference(KEY, in_db, in_db)


def test_the_two_nearest_rows_score_better_than_the_truth_could_so_no_control_is_scored_so():
    """A profile that wanders with aspect is a Brownian bridge between its two neighbours."""
    walk = np.random.default_rng(0).normal(size=(359, 400)).cumsum(0)
    whole = ProfileSet(walk, aspect_deg=np.arange(359.0))
    training, queries = whole.take(range(0, 359, 2)), whole.take(range(1, 359, 2))
    truth = np.sqrt(400) / 2  # half the distance between two draws of the bridge
    pair = generative.nearest_profiles(KEY, training, queries, ["aspect_deg"])
    assert metrics.energy_score(pair, queries.profiles).mean() < 0.7 * truth
    for draws in generative.control_draws(KEY, training, queries, ["aspect_deg"]).values():
        assert metrics.energy_score(draws, queries.profiles).mean() > truth


def test_a_copy_of_a_row_that_is_repeated_is_still_a_copy():
    rows = np.random.default_rng(0).normal(size=(20, 33))
    found = metrics.novelty(rows + 0.01, np.tile(rows, (3, 1)), -rows)
    assert found.copies == 1
