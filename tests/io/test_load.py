import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hrrpjax


@given(st.lists(st.text("aB_ é<1", min_size=1, max_size=4), min_size=1, max_size=8))
def test_text_labels_and_values_come_back_as_written(tmp_path_factory, names):
    path = tmp_path_factory.mktemp("load") / "set.npz"
    profiles = np.arange(len(names) * 2).reshape(-1, 2) * (3 + 1j)
    np.savez(path, profiles=profiles, labels=names)
    data = hrrpjax.load(path)
    assert [data.class_names[label] for label in data.labels] == names
    np.testing.assert_array_equal(data.profiles, profiles)
    assert data.aspect_deg is None


def test_numbers_are_names_unless_class_names_is_given(tmp_path):
    np.savez(tmp_path / "a.npz", profiles=np.eye(3), labels=[10, 2, 10])
    np.savez(tmp_path / "b.npz", profiles=np.eye(3), labels=[1, 0, 1], class_names=["z", "y"])
    a, b = hrrpjax.load(tmp_path / "a.npz"), hrrpjax.load(tmp_path / "b.npz")
    assert (a.labels.tolist(), a.class_names) == ([1, 0, 1], ("2", "10"))
    assert (b.labels.tolist(), b.class_names) == ([1, 0, 1], ("z", "y"))


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"x": np.eye(2)}, r"only \['x'\]"),
        ({"profiles": np.eye(2), "labels": [0]}, "labels has shape"),
        ({"profiles": np.eye(2), "labels": np.array([{}, {}])}, "allow_pickle"),
    ],
)
def test_a_wrong_archive_is_refused_with_its_name_and_the_cause(tmp_path, arrays, cause):
    np.savez(tmp_path / "bad.npz", **arrays)
    with pytest.raises(ValueError, match=f"bad.npz.*{cause}"):
        hrrpjax.load(tmp_path / "bad.npz")


def test_a_truncated_archive_is_refused(tmp_path):
    path = tmp_path / "cut.npz"
    np.savez(path, profiles=np.eye(20))
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(ValueError, match=r"cut\.npz"):
        hrrpjax.load(path)


def test_mstar_loads_with_its_published_sizes(data_dir):
    train = hrrpjax.load(data_dir / "mstar/target_17deg.npz")
    test = hrrpjax.load(data_dir / "mstar/target_15deg.npz")
    assert (train.profiles.shape, test.profiles.shape) == ((2746, 128), (2425, 128))
    assert len(train.class_names) == 10
    assert train.range_spacing_m == pytest.approx(0.202, abs=1e-3)
    assert test.aspect_deg is None
