import dataclasses

import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hrrpjax import ProfileSet
from hrrpjax.data import assign_folds, find_groups, with_tracks


def labelled(rows, labels):
    return ProfileSet(rows / np.linalg.norm(rows, axis=1, keepdims=True), labels, ("a", "b"))


def together(groups):
    return groups[:, None] == groups


@given(st.integers(0, 99), st.integers(1, 9))
def test_shuffled_and_shifted_near_copies_are_found_and_nothing_else(seed, most):
    rng = np.random.default_rng(seed)
    owners = rng.permutation(np.repeat(np.arange(24), rng.integers(1, most + 1, 24)))
    rows = rng.rayleigh(size=(24, 64))[owners] * rng.normal(1, 0.02, (len(owners), 64))
    rows = np.array([np.roll(row, rng.integers(64)) for row in rows])
    np.testing.assert_array_equal(
        together(find_groups(labelled(rows, owners % 2))), together(owners)
    )


def test_marks_count_only_where_they_leave_something_to_train_on():
    data = labelled(np.random.default_rng(0).rayleigh(size=(24, 64)), np.arange(24) // 12)
    marked = dataclasses.replace(data, track=np.r_[np.arange(12) // 4, [9] * 12])
    assert np.bincount(find_groups(marked)).tolist() == [4, 4, 4] + [1] * 12


@given(st.lists(st.integers(0, 30), min_size=1, max_size=80), st.integers(2, 6))
def test_folds_keep_groups_whole_and_spread_each_class(groups, count):
    groups = np.array(groups)
    folds = assign_folds(jax.random.key(0), groups % 3, groups, count)
    assert together(folds)[together(groups)].all()
    for label in range(3):
        sizes = [len(set(groups[(groups % 3 == label) & (folds == x)])) for x in range(count)]
        assert np.ptp(sizes) <= 1


@pytest.mark.parametrize(
    ("by", "expected"),
    [(2, [1, 1, 2, 3, 3, 4]), ("file", list("xxxyyy")), ("burst", [1, 1, 2, 3, 4, 4])],
)
def test_a_run_a_file_or_a_burst_can_stand_for_a_track(by, expected):
    data = ProfileSet(np.ones((6, 4)), source=list("xxxyyy"), burst=[0, 0, 1, 0, 1, 1])
    assert with_tracks(data, by).track.tolist() == expected
