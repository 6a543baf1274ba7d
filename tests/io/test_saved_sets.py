import dataclasses
from pathlib import Path

import numpy as np
import pytest

import hrrpjax

STORED = Path(__file__).with_name("format_1")


@pytest.mark.parametrize("name", ["set.npz", "set.csv"])
def test_sets_of_format_1_open_whole(check, name):
    profiles = np.arange(1, 13).reshape(3, 4) * (0.5 + 0.25j)
    data = check(STORED / name, profiles, ["-ve", "tank", "tank"])
    facts = [getattr(data, name)[0] for name in hrrpjax.data.FACTS if name != "track"]
    assert facts == [1.5, 7, 3, 15, "measured", 0, "a.npy"]
    assert data.track is None
    if name == "set.npz":
        assert (data.class_names, data.range_spacing_m) == (("tank", "unused", "-ve"), 0.3)


@pytest.mark.parametrize("name", ["b.npz", "b.csv"])
@pytest.mark.parametrize("rows", [1, 12])
def test_a_saved_set_knows_its_scale_and_its_spacing(tmp_path, check, refused, x, y, name, rows):
    names, x = np.array(["-ve", "'=A1", "Total"])[y[:rows]], x[:rows]
    np.savez(tmp_path / "a.npz", x=20 * np.log10(x), y=names)
    assert check(tmp_path / "a.npz", x, names, default_scale="db").scale is None
    data = hrrpjax.load(tmp_path / "a.npz", scale="db", range_spacing_m=0.3)
    hrrpjax.save(tmp_path / name, data)
    again = check(tmp_path / name, x, names, default_scale="db")
    assert (again.scale, again.range_spacing_m) == ("amplitude", 0.3)
    refused(tmp_path / name, "says that its values are amplitude", scale="db")
    hrrpjax.save(tmp_path / name, dataclasses.replace(data, profiles=x**2, scale="power"))
    np.testing.assert_allclose(check(tmp_path / name, x**2, names).amplitudes().profiles, x)


def test_complex_values_have_no_scale(tmp_path, check, refused, z):
    np.save(tmp_path / "a.npy", z)
    refused(tmp_path / "a.npy", "complex, so their `scale` cannot be db", scale="db")
    check(tmp_path / "a.npy", z, default_scale="db")


@pytest.mark.parametrize("names", [None, ["a", "b", "c", "Total"]])
def test_whole_numbers_in_a_saved_table_stay_cells(tmp_path, check, names):
    profiles = np.eye(4) + 2 * np.eye(4, k=3)
    profiles[:, 0] = np.arange(4)
    data = hrrpjax.ProfileSet(profiles, names and np.arange(4), names)
    hrrpjax.save(tmp_path / "a.csv", data)
    check(tmp_path / "a.csv", profiles, names)
