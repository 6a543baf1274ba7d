import io
import struct
import zipfile
from pathlib import Path

import h5py
import hdf5storage
import numpy as np
import pytest
import scipy.io
from hypothesis import given
from hypothesis import strategies as st

import hrrpjax

NAMES = np.array(["tank", "truck 2", "bateau é"])
FORMATS = ["npz", "h5", "v5.mat", "v7.mat", "v73.mat"]


def write(folder, kind, **arrays):
    path = folder / f"data.{kind}"
    if kind == "npz":
        np.savez(path, **arrays)
    elif kind == "h5":
        with h5py.File(path, "w") as file:
            for name, x in arrays.items():
                is_text = np.asarray(x).dtype.kind == "U"
                file[name] = np.asarray(x).astype(h5py.string_dtype()) if is_text else x
    else:
        cells = {k: x.astype(object) for k, x in arrays.items() if np.asarray(x).dtype.kind == "U"}
        if kind == "v73.mat":
            hdf5storage.savemat(str(path), arrays | cells, store_python_metadata=False)
        else:
            scipy.io.savemat(path, arrays | cells, do_compression=kind == "v7.mat")
    return path


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("turn", [np.asarray, np.transpose])
def test_a_matrix_with_its_labels_reads_alike_either_way_up(tmp_path, check, x, y, kind, turn):
    z, hot = x * np.exp(1j * x), np.eye(3)[y]
    check(write(tmp_path, kind, hrrp=turn(z), trainLabels=NAMES[y]), z, NAMES[y])
    (tmp_path / f"data.{kind}").unlink()
    check(write(tmp_path, kind, X=turn(x), Y=y[:, None] + 1.0), x, y + 1)
    (tmp_path / f"data.{kind}").unlink()
    path = write(tmp_path, kind, a=turn(x), target=turn(hot), class_names=NAMES, azimuth=x[:, 0])
    data = check(path, x, NAMES[y])
    assert (data.labels.tolist(), data.aspect_deg.tolist()) == (y.tolist(), x[:, 0].tolist())


@pytest.mark.parametrize("kind", FORMATS)
def test_an_unlabelled_matrix_keeps_its_rows(tmp_path, check, x, kind):
    path = write(tmp_path, kind, anything=x, range_spacing_m=0.3, fs=1e9)
    assert check(path, x).range_spacing_m == 0.3
    check(path, x.T, axis="columns")


def test_a_file_that_matlab_itself_wrote_as_hdf5(check):
    path = Path(scipy.io.matlab.__file__).parent / "tests/data/testhdf5_7.4_GLNX86.mat"
    check(path, [np.arange(9) * np.pi / 4])


def test_structs_cells_and_padded_text(tmp_path, check, x, y):
    path = tmp_path / "a.mat"
    scipy.io.savemat(path, {"set": {"data": x, "label": NAMES[y]}})
    check(path, x, NAMES[y], variable="set.data")
    rows = np.array(list(zip(x, NAMES[y], strict=True)), [("hrrp", "O"), ("class", "O")])
    scipy.io.savemat(path, {"rows": rows})
    check(path, x, NAMES[y])


@pytest.mark.parametrize("turn", [np.asarray, np.transpose])
@pytest.mark.parametrize("side", [1, -1])
@pytest.mark.parametrize("padding", [0, 5])
@pytest.mark.parametrize("coding", ["from 0", "from 1", "sparse", "one-hot"])
def test_a_label_column_never_becomes_a_cell(tmp_path, check, x, y, turn, side, padding, coding):
    x = np.pad(x, ((0, 0), (padding, padding)))
    names = {"from 1": y + 1, "sparse": 60 + 6 * y}.get(coding, y)
    block = np.eye(3)[y] if coding == "one-hot" else names[:, None]
    np.save(tmp_path / "a.npy", turn(np.hstack([block, x][::side])))
    check(tmp_path / "a.npy", x, names)


def test_zeros_and_counts_at_the_edge_stay_cells(tmp_path, check, x):
    path = tmp_path / "a.npy"
    for profiles in (np.pad(x, ((0, 0), (3, 3))), (50 * x + 20).astype(np.uint8), x[0][None]):
        np.save(path, profiles)
        check(path, profiles)


def test_what_could_be_read_two_ways_names_the_option(tmp_path, check, refused, x, y):
    path, counts = tmp_path / "a.npy", np.round(50 * x)
    np.save(path, np.c_[counts, y])
    refused(path, "could be labels: set `label_column`")
    check(path, counts, y, label_column="last")
    check(path, np.c_[counts, y], label_column="none")

    np.save(path, np.c_[y, x, 15 + y])
    refused(path, "first and its last column")
    refused(path, "column 21.*`cell_columns`", label_column=0)
    check(path, x, y, label_column=0, cell_columns=range(1, 21))

    np.save(path, np.c_[np.eye(4)[y], x])
    refused(path, "absent classes")
    assert len(check(path, x, y, label_column=range(4)).class_names) == 4

    path = write(tmp_path, "npz", x_train=x, y_train=y, x_test=2 * x, y_test=y[::-1])
    refused(path, r"x_train \(12, 20\), x_test \(12, 20\).*`variable`")
    check(path, 2 * x, y[::-1], variable="x_test")

    path = write(tmp_path, "npz", data=x[:, :12], y=y)
    refused(path, "square.*`axis`")
    check(path, x[:, :12].T, y, axis="columns")

    path = write(tmp_path, "npz", data=x, kind_of_thing=y)
    refused(path, "kind_of_thing could be.*`label_column`")
    check(path, x, y, label_column="kind_of_thing")


def test_unnamed_arrays_a_copy_of_the_labels_and_a_label_file(tmp_path, check, x, y):
    np.savez(tmp_path / "a.npz", np.c_[x, y], y)
    check(tmp_path / "a.npz", x, y)
    np.save(tmp_path / "x.npy", x)
    np.save(tmp_path / "y.npy", NAMES[y])
    (tmp_path / "y.csv").write_text("\n".join(["Label", *NAMES[y]]), "utf-8")
    np.savetxt(tmp_path / "y.txt", y)
    for name, names in (("y.npy", NAMES[y]), ("y.csv", NAMES[y]), ("y.txt", y)):
        check(tmp_path / "x.npy", x, names, label_file=tmp_path / name)


@pytest.mark.parametrize("first", [0, 1])
def test_numbers_index_the_class_names_from_either_start(tmp_path, check, x, y, first):
    check(write(tmp_path, "npz", x=x, y=y + first, class_names=NAMES), x, NAMES[y])
    assert check(write(tmp_path, "npz", x=x, y=4 * y + 2), x, 4 * y + 2).class_names == (
        "2",
        "6",
        "10",
    )


def test_scales_become_magnitudes_only_when_asked(tmp_path, check, refused, x):
    x[0, 3] = 0
    with np.errstate(divide="ignore"):
        for scale, values in (("amplitude", -x), ("power", x**2), ("dB", 20 * np.log10(x))):
            np.save(tmp_path / "a.npy", values)
            check(tmp_path / "a.npy", x, scale=scale)
    refused(tmp_path / "a.npy", "profile 1, value 4: '-inf'")


def test_complex_bursts_keep_their_pulses_together(tmp_path, x):
    bursts = (x * np.exp(1j * x)).reshape(4, 3, 20)
    data = hrrpjax.load(
        write(tmp_path, "npz", hrrp=bursts, labels=[1, 1, 2, 2], aspect=[5, 6, 7, 8])
    )
    found = hrrpjax.data.as_bursts(data)
    np.testing.assert_array_equal(found.profiles, bursts)
    assert found.middles.aspect_deg.tolist() == [5, 6, 7, 8]
    assert found.middles.row_names().tolist() == ["1", "1", "2", "2"]


@given(st.lists(st.text("aB_ é<1=\n", min_size=1, max_size=4), min_size=1, max_size=8))
def test_a_saved_set_comes_back_exactly(tmp_path_factory, names):
    path, rows = tmp_path_factory.mktemp("load") / "set.npz", np.arange(len(names))
    labels, class_names = hrrpjax.data.number_classes(names)
    data = hrrpjax.ProfileSet(
        np.eye(len(rows)) * 1j, labels, class_names, rows / 2, 0.3, burst=rows
    )
    hrrpjax.save(path, data)
    np.testing.assert_equal(vars(hrrpjax.load(path)), vars(data))


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_pickles_are_never_opened(tmp_path, check, refused, x):
    trap = np.array([Trap(tmp_path / "sprung")] * 12)
    np.save(tmp_path / "a.npy", trap)
    refused(tmp_path / "a.npy", "never opened")
    refused(write(tmp_path, "npz", x=x, labels=trap), "never opened")
    check(write(tmp_path, "npz", x=x, notes=trap), x)
    assert not (tmp_path / "sprung").exists()


def test_claimed_sizes_are_refused_before_they_are_allocated(tmp_path, refused, x):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        header, {"descr": "<f8", "fortran_order": False, "shape": (10**9, 999)}
    )
    (tmp_path / "a.npy").write_bytes(header.getvalue())
    refused(tmp_path / "a.npy", "claims 7,992,000,000,000 bytes")
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive:
        archive.writestr("x.npy", header.getvalue())
    refused(tmp_path / "a.npz", "claims 7,992,000,000,000 bytes")
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("x", (10**9, 999), "f8", chunks=True)
    refused(tmp_path / "a.h5", "over the limit of 2,147,483,648")

    path = tmp_path / "a.mat"
    scipy.io.savemat(path, {"outer": {"cells": np.full((3, 7), 1.0, object)}})
    path.write_bytes(
        path.read_bytes().replace(struct.pack("<2i", 3, 7), struct.pack("<2i", 10**6, 10**6))
    )
    refused(path, "claims 1,000,000,000,000 values")
    for kind in FORMATS:
        refused(write(tmp_path, kind, x=np.zeros((99, 999))), "over the limit", max_bytes=500_000)


def test_hdf5_does_not_reach_into_other_files(tmp_path, refused):
    (tmp_path / "secret").write_bytes(bytes(range(64)))
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("x", (4, 16), "u1", external=[(str(tmp_path / "secret"), 0, 64)])
    refused(tmp_path / "a.h5", "other files")


@pytest.mark.parametrize("kind", FORMATS)
def test_faults_are_named(tmp_path, refused, x, y, kind):
    x[4, 7] = np.nan
    path = write(tmp_path, kind, x=x, y=y)
    refused(path, "profile 5, value 8: 'nan' is not a finite number")
    content = path.read_bytes()
    for kept in (0, 5, 130, len(content) // 2):
        path.write_bytes(content[:kept])
        refused(path, r"data\.")
    path.unlink()
    refused(write(tmp_path, kind, x=np.abs(np.nan_to_num(x)), y=y[:9]), "9 labels for 12 profiles")


@pytest.mark.parametrize("padding", [0, 4])
@pytest.mark.parametrize("codes", [[0, 2, 5], [3, 3, 3], [227006760, 227006761, 2]])
def test_any_codes_beside_counts_are_a_question_and_beside_fractions_labels(
    tmp_path, check, refused, x, y, codes, padding
):
    x, names = np.pad(x, ((0, 0), (padding, padding))), np.array(codes)[y]
    np.save(tmp_path / "a.npy", np.c_[names, np.round(500 * x)])
    refused(tmp_path / "a.npy", "`label_column`")
    np.save(tmp_path / "a.npy", np.c_[names, x])
    check(tmp_path / "a.npy", x, names)


@pytest.mark.parametrize("name", ["mstar/target_15deg", "mstar/clutter_17deg", "ships/demo_512"])
def test_real_profiles_as_a_bare_matrix(data_dir, tmp_path, check, refused, name):
    profiles = np.abs(np.load(data_dir / f"{name}.npz")["profiles"])
    np.save(tmp_path / "a.npy", profiles)
    check(tmp_path / "a.npy", profiles)
    if "clutter" not in name:
        np.save(tmp_path / "a.npy", profiles.T)
        refused(tmp_path / "a.npy", "`axis`")
