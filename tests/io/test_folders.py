import numpy as np
import pytest
import scipy.io

import hrrpjax

NAMES = ["BMP 2"] * 4 + ["T_62"] * 4 + ["T_72"] * 4


def put(path, values):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".mat":
        scipy.io.savemat(path, {"CoHH": values})
    else:
        (np.save if path.suffix == ".npy" else np.savetxt)(path, values)


@pytest.mark.parametrize("suffix", [".npy", ".TXT", ".mat"])
@pytest.mark.parametrize("pattern", ["{name}/{row}", "{name}_{row}"])
def test_a_file_for_each_profile(tmp_path, check, x, suffix, pattern):
    for row, name in enumerate(NAMES):
        put(tmp_path / (pattern.format(name=name, row=row) + suffix), x[row])
    for stray in ("README.txt", ".DS_Store", "._1.npy", "plot.png", "notes.docx"):
        (tmp_path / stray).write_text("no data")
    assert check(tmp_path, x, NAMES).source[-1].endswith(f"11{suffix}")


def test_a_file_for_each_class(tmp_path, check, refused, x):
    for first in (0, 4, 8):
        put(tmp_path / f"{NAMES[first]}.txt", x[first : first + 4])
    check(tmp_path, x, NAMES)
    put(tmp_path / "T_72.txt", x[8:, 1:])
    refused(tmp_path, "T_72.txt has 19 cells, where BMP 2.txt has 20")


def test_numbered_files_have_no_classes_and_take_aspects_from_a_table(tmp_path, check, refused, x):
    for row in range(12):
        put(tmp_path / f"scan_{row}.npy", x[row])
    check(tmp_path, x)
    table = tmp_path / "azimuths.csv"
    lines = ["File;Azimuth", *(f"D:\\Radar\\SCAN_{row}.npy;{row},5" for row in range(11, -1, -1))]
    table.write_text("\n".join(lines))
    refused(tmp_path, "give it as `aspect_table`")
    assert check(tmp_path, x, aspect_table=table).aspect_deg.tolist() == [*np.arange(12) + 0.5]
    table.write_text("\n".join(lines[:-1]))
    refused(tmp_path, "no aspects for scan_0.npy", aspect_table=table)


def test_labels_within_the_files_win(tmp_path, check, refused, x):
    for label in range(3):
        put(tmp_path / f"day{label}.txt", np.c_[x[4 * label : 4 * label + 4], [label] * 4])
    refused(tmp_path, "day1.txt seems to hold labels, and day0.txt does not")
    check(tmp_path, x, np.repeat(range(3), 4), label_column="last")


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (["train/a.npy", "test/a.npy"], "a training set and a test set"),
        (["x/a/1.npy", "y/a/1.npy"], "the folder that holds the classes"),
        (["X.npy", "y.npy"], "`label_file`"),
        ([], "no files"),
    ],
)
def test_a_folder_that_is_not_one_set_is_refused(tmp_path, refused, x, files, cause):
    for name in files:
        put(tmp_path / name, x)
    refused(tmp_path, cause)


def test_a_missing_path_is_not_found(tmp_path):
    with pytest.raises(FileNotFoundError):
        hrrpjax.load(tmp_path / "nothing")


def test_a_label_at_the_end_of_each_vector_is_no_cell(tmp_path, check, refused, x, y):
    for row in range(12):
        put(tmp_path / f"{row}.npy", np.append(x[row], y[row]))
    refused(tmp_path, "column 20.*`label_column`")
    check(tmp_path, x, y, label_column="last")
