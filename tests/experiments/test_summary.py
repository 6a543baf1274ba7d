import numpy as np
import pytest
from scipy import stats

from experiments.summary import estimate, paired_difference


def test_the_standard_error_agrees_with_scipy_and_one_run_has_none():
    values = [0.2, 0.5, 0.4, 0.9]
    assert estimate(values) == pytest.approx((0.5, stats.sem(values), 4))
    assert estimate([0.5]).text(100, 1) == "50.0"


def test_a_paired_difference_matches_episodes_and_gives_the_paired_t():
    a, b = np.random.default_rng(0).random((2, 6))
    first, second = ([{"episode": e, "x": x} for e, x in enumerate(side)] for side in (a, b))
    gain = paired_difference(first, second[::-1], "x", "episode")
    assert gain.mean / gain.error == pytest.approx(stats.ttest_rel(a, b).statistic)
