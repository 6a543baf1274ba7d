import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from hrrpjax import metrics


@given(st.integers(0, 200), st.integers(1, 9))
def test_the_interval_of_a_share_is_wilsons_however_often_each_row_is_repeated(right, times):
    groups = np.repeat(np.arange(200), times)
    found = metrics.share_interval(groups < right, groups)
    assert found[1:] == pytest.approx(
        stats.binomtest(right, 200).proportion_ci(method="wilson"), abs=1e-3
    )


def test_it_covers_the_truth_on_correlated_tracks_where_the_plain_one_does_not():
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(40), 20)
    draws = rng.random((400, 800)) < rng.beta(1.5, 0.5, (400, 40))[:, groups]
    plain, ours = (
        np.array([metrics.share_interval(x, own) for x in draws]) for own in (None, groups)
    )
    assert np.mean((plain[:, 1] < 0.75) & (plain[:, 2] > 0.75)) < 0.7
    assert np.mean((ours[:, 1] < 0.75) & (ours[:, 2] > 0.75)) == pytest.approx(0.95, abs=0.03)


def test_the_interval_of_a_mean_is_students_on_the_groups_means():
    values = np.random.default_rng(0).normal(size=(12, 5))
    found = metrics.mean_interval(values.ravel(), np.repeat(range(12), 5))
    assert found[1:] == pytest.approx(stats.ttest_1samp(values.mean(1), 0).confidence_interval())
