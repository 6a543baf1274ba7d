import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hrrpjax import ProfileSet
from hrrpjax.data import draw_episode, split_groups, stratified_split

LABELS = np.random.default_rng(0).permutation(np.repeat([0, 1, 2], [10, 15, 21]))


@given(st.integers(0, 1000), st.integers(1, 8))
def test_an_episode_partitions_the_rows_and_grows_with_its_shots(seed, shots):
    split = draw_episode(jax.random.key(seed), LABELS, shots)
    assert np.bincount(LABELS[split.train]).tolist() == [shots] * 3
    assert sorted([*split.train, *split.test]) == list(range(len(LABELS)))
    assert set(split.train) < set(draw_episode(jax.random.key(seed), LABELS, shots + 1).train)


def test_a_stratified_split_takes_its_share_of_each_class():
    first, second = (stratified_split(jax.random.key(seed), LABELS) for seed in (0, 1))
    assert np.bincount(LABELS[first.train]).tolist() == [8, 12, 16]
    assert set(first.train) != set(second.train)


@pytest.mark.parametrize("shots", [0, 10])
def test_an_episode_needs_rows_on_both_sides(shots):
    with pytest.raises(ValueError, match="class 0 has 10 rows"):
        draw_episode(jax.random.key(0), LABELS, shots)


@given(st.integers(0, 1000))
def test_groups_are_held_out_whole(seed):
    groups = np.random.default_rng(seed).permutation(np.repeat(3 * np.arange(60), 4))
    parts = split_groups(jax.random.key(seed), groups)
    assert [len(set(groups[rows])) for rows in parts] == [54, 3, 3]
    assert sorted(np.concatenate(parts)) == list(range(240))


def test_take_keeps_rows_together():
    data = ProfileSet(np.eye(3), np.array([0, 1, 1]), ("a", "b"), np.array([5.0, 6, 7]), 0.2)
    taken = data.take([2, 0])
    assert taken.profiles.argmax(1).tolist() == [2, 0]
    assert (taken.labels.tolist(), taken.aspect_deg.tolist()) == ([1, 0], [7, 5])
    assert (taken.class_names, taken.range_spacing_m) == (("a", "b"), 0.2)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"profiles": np.ones(3)}, "rows, cells"),
        ({"aspect_deg": np.ones(2)}, "aspect_deg has shape"),
        ({"labels": np.array([1, 2, 2]), "class_names": ("a", "b")}, "index class_names"),
        ({"labels": np.array([0.0, 1, 1]), "class_names": ("a", "b")}, "integers"),
    ],
)
def test_fields_that_disagree_are_refused(fields, message):
    with pytest.raises(ValueError, match=message):
        ProfileSet(**{"profiles": np.eye(3), **fields})
