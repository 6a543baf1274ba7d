import dataclasses

import jax
import numpy as np
import pytest

from hrrpjax import ProfileSet, generative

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
    mean, copied, same = generative.evaluate_controls(KEY, real, USED).values()
    assert mean.mse_f < same.mse_f
    assert mean.psnr > same.psnr + 1  # and the real profile is not its own best match
    assert mean.distance > 2 * copied.distance
    assert mean.energy_score > 1.2 * same.energy_score
    assert (mean.diversity, same.diversity) == pytest.approx((0, np.sqrt(2 * 64)), rel=0.15)
    assert (copied.copies, same.copies, mean.copies) == pytest.approx((1, 0, 0))
    assert (copied.novelty, same.novelty) == pytest.approx((0, 1), abs=0.05)
    assert same.lrp_correlation > 0.98
    assert generative.lrp_correlation(np.ones((400, 64)), real.queries) is None


def test_profiles_in_db_below_zero_are_refused():
    data = ships(0, (20,))
    in_db = dataclasses.replace(data, profiles=data.profiles - 40)
    with pytest.raises(ValueError, match="lift those in dB"):
        generative.reference(KEY, in_db, in_db)
