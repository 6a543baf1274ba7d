import csv
import dataclasses
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import jax
import numpy as np
import pytest
from PIL import Image

import hrrpjax
from hrrpjax import io, matching, signal, sim
from hrrpjax.cli.parser import build_parser
from tests.cli.shell import rows, run

NAMES = np.array(["007", "=2+2", "bateau, é\x1b[2J"])
STORED = Path(__file__).parents[1]


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(STORED / "recognition/format_1/model.npz", "stored")


def write_blocks(path, seed, in_db=False):
    """Targets 3, 9 and 18 cells long."""
    rng, labels = np.random.default_rng(seed), np.arange(24) % 3
    blocks = (np.arange(48) < np.array([3, 9, 18])[labels, None]) + rng.uniform(0.01, 0.1, (24, 48))
    profiles = np.array([np.roll(row, rng.integers(48)) for row in blocks])
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        values = 20 * np.log10(profiles) + 60 if in_db else profiles
        csv.writer(file, delimiter=";").writerows(np.c_[values, NAMES[labels]])
    return NAMES[labels].tolist()


def test_help_imports_no_numerical_library():
    code = "import sys; sys.modules.update(jax=None, numpy=None); import hrrpjax.cli as c; c.main()"
    text = subprocess.run(
        [sys.executable, "-c", code, "--help"], capture_output=True, text=True, check=True
    )
    assert "hrrpjax fit train.csv" in text.stdout


def test_every_example_in_the_help_and_the_manual_parses():
    parser = build_parser()
    commands = parser._subparsers._group_actions[0].choices.values()
    pages = [
        path.read_text("utf-8")
        for path in [STORED.parent / "README.md", *STORED.parent.glob("docs/*.md")]
    ]
    assert all("examples:\n  hrrpjax" in command.epilog for command in commands)
    for text in pages + [command.epilog for command in commands]:
        for line in re.findall(r"^(?:  |)hrrpjax ([a-z-]+ \S*[./-].*)$", text, re.MULTILINE):
            args = parser.parse_args(shlex.split(line, comments=True))
            assert "file" not in args or {f.name for f in dataclasses.fields(io.Options)} <= set(
                vars(args)
            )


def test_from_a_table_to_labels_in_three_commands(capsys):
    write_blocks("train.csv", 0, in_db=True)
    names = write_blocks("new.csv", 1, in_db=True)
    assert run("inspect train.csv") == 0
    assert Image.open("train.csv.inspect.png").format == "PNG"
    assert run("fit train.csv --scale dB --out models/m") == 0
    assert run("predict models/m new.csv --out labels.csv") == 0
    assert [row["label"] for row in rows("labels.csv")] == [x.replace("=", "'=") for x in names]
    assert all(1 / 3 < float(row["confidence"]) <= 1 for row in rows("labels.csv"))
    assert run("evaluate models/m new.csv --out confusion.svg") == 0
    printed = capsys.readouterr().out
    assert "accuracy: 100.0%" in printed
    assert "\x1b" not in printed

    assert run("convert new.csv --scale db --out new.npz") == 0
    assert run("convert new.csv --scale db --out plain.csv") == 0
    for converted in ("new.npz", "new.npz --scale amplitude", "plain.csv"):
        assert run(f"predict models/m {converted} --out again.csv") == 0
        assert rows("again.csv") == rows("labels.csv")
    np.save("strange.npy", np.tile(np.arange(48) % 12 < 4, (2, 1)) + 0.1)
    assert run("predict models/m strange.npy --out u.csv") == 1
    assert "give the --scale of this one" in capsys.readouterr().err
    assert (
        run("predict models/m strange.npy --scale amplitude --false-rejection 0.1 --out u.csv") == 0
    )
    assert {(row["label"], row["is_known"]) for row in rows("u.csv")} == {("unknown", "False")}
    assert run("export models/m") == 0
    program = jax.export.deserialize(bytearray(Path("models/m.jax").read_bytes()))
    assert program.in_avals[0].shape[1] == 48


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("fit one.csv --out old.csv", "one.csv: it holds only the class 'a'"),
        ("fit bare.npy --out old.csv", "bare.npy: it has no labels.*--label-column"),
        ("predict stored nan.csv --out old.csv", "nan.csv: line 2, value 3: 'NaN'"),
        (
            "predict stored one.csv --out old.csv",
            "one.csv: its profiles have 4 cells.*--range-spacing-m",
        ),
        ("predict stored missing.csv --out old.csv", "missing.csv: No such file"),
        ("predict one.csv one.csv --out old.csv", "cannot open one.csv as a recogniser"),
        ("predict stored old.csv --out ./old.csv", "old.csv: it is an input"),
        ("predict stored . --out old.csv", "old.csv: it would be read as data"),
        ("fit one.csv --out old.csv/model", "cannot write in"),
        ("fit one.csv --scale decibel --out m", "--scale is one of amplitude, power, db"),
        ("evaluate stored one.csv", r"none of its classes \(a\) is among"),
        ("match stored one.csv --out old.csv", "as a library: it holds something else"),
        ("scatterers one.csv --out old.csv", "one.csv: its profiles are real"),
        ("simulate --classes T99 --out old.csv", "no vehicle is called 'T99'"),
        ("simulate --count 900000 --out old.csv", "over the limit of 1,000,000"),
        ("simulate ships --field --out old.csv", "--field does not apply to ships"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_earlier_output_whole(capsys, line, cause):
    Path("one.csv").write_text("a,0.1,0.2,0.7,0.3\na,0.3,0.9,0.2,0.1\n")
    Path("nan.csv").write_text("a,0.1,0.2,0.7,0.3\nb,0.3,NaN,0.2,0.1\n")
    Path("old.csv").write_text("earlier")
    np.save("bare.npy", np.random.default_rng(0).random((4, 9)))
    before = sorted(Path().iterdir())
    assert run(f"{line} --force") == 1
    (message,) = capsys.readouterr().err.splitlines()
    assert re.search(cause, message)
    assert (Path("old.csv").read_text(), sorted(Path().iterdir())) == ("earlier", before)


def test_what_is_assumed_is_printed_and_each_answer_names_its_row_if_some_are_skipped(capsys):
    names = write_blocks("train.csv", 0)
    assert run("fit train.csv --range-spacing-m 0.25 --out m") == 0
    assert "assuming that its values are amplitudes" in capsys.readouterr().out
    lines = Path("train.csv").read_text("utf-8").splitlines()
    Path("new.csv").write_text("\n".join([*lines[:2], ";" * 48, *lines[3:6]]), "utf-8")
    assert run("predict m new.csv --out labels.csv") == 0
    assert "assuming that its range spacing is the model's, 0.25 m" in capsys.readouterr().out
    answers = {int(row["row"]) - 1: row["label"].lstrip("'") for row in rows("labels.csv")}
    assert answers == {row: names[row] for row in (0, 1, 3, 4, 5)}
    assert run("predict m train.csv --range-spacing-m 0.25 --scale amplitude --out labels.csv") == 0
    assert "assuming" not in capsys.readouterr().out
    assert list(rows("labels.csv")[0]) == ["label", "confidence"]


def test_decibels_are_not_taken_for_the_signed_amplitudes_of_training(capsys):
    write_blocks("train.csv", 0)
    assert run("fit train.csv --scale amplitude --out m") == 0
    profiles = hrrpjax.load("train.csv").profiles
    np.save("signed.npy", profiles * np.random.default_rng(0).choice([-1, 1], profiles.shape))
    np.save("db.npy", 20 * np.log10(profiles / profiles.max()))
    assert run("predict m signed.npy --out labels.csv") == 0
    assert run("predict m db.npy --out labels.csv") == 1
    assert "set --scale to db" in capsys.readouterr().err


def write_sweeps(folder, seed, looks=6):
    """A network analyser's files of three targets, each of two points at another distance."""
    rng, frequencies_hz = np.random.default_rng(seed), np.linspace(8e9, 12e9, 64)
    for name, length_m in {"short": 0.15, "middling": 0.4, "long": 0.8}.items():
        Path(folder, name).mkdir(parents=True)
        for look in range(looks):
            ranges_m = rng.uniform(-0.2, 0.2) + np.array([0, length_m])
            echo = np.exp(-4j * np.pi * np.outer(frequencies_hz, ranges_m) / 299792458) @ [1, 0.7]
            values = np.c_[frequencies_hz, rng.normal(0, 0.03, (64, 8))]
            values[:, 3:5] += np.c_[echo.real, echo.imag]
            path = Path(folder, name, f"{look}.s2p")
            np.savetxt(path, values, header="Hz S RI R 50")


def test_folders_of_sweeps_are_fitted_and_labelled(capsys):
    write_sweeps("train", 0, 16)
    write_sweeps("new", 1)
    assert run("fit train --out m") == 1
    assert "--variable" in capsys.readouterr().err
    assert run("fit train --variable S21 --out m") == 0
    assert run("predict m new --variable S21 --out labels.csv") == 0
    assert len(found := rows("labels.csv")) == 18
    assert all(row["source"].startswith(row["label"]) for row in found)


@pytest.mark.parametrize("axis", ["rows", "columns"])
def test_inspect_says_when_a_bare_matrix_looks_like_sweeps(capsys, axis):
    rng = np.random.default_rng(0)
    gains, noise = (rng.normal(size=(20, cells, 2)) @ [1, 1j] for cells in (2, 48))
    sweeps = gains @ np.exp(-2j * np.pi * np.outer([3.3, -9], np.arange(48)) / 48) + 0.2 * noise
    np.save("a.npy", sweeps if axis == "rows" else sweeps.T)
    assert run("inspect a.npy") == 0
    assert f"give --sweeps --axis {axis}" in capsys.readouterr().out
    assert run(f"convert a.npy --sweeps --axis {axis} --out b.npz") == 0
    np.save("offset.npy", 2048 + 2048j + noise + 500 * np.exp(-np.square(np.arange(48) - 20) / 9))
    assert run("convert b.npz --out c.npz") == run("convert offset.npy --out c.npz") == 0
    assert "sweeps" not in capsys.readouterr().out


def points(ranges_cells, seed):
    """Six noisy pulses of 32 cells."""
    rng = np.random.default_rng(seed)
    tones = np.exp(-2j * np.pi * np.outer(ranges_cells, np.arange(32)) / 32)
    noise = rng.normal(0, 0.003, (6, 32, 2)) @ [1, 1j]
    return np.asarray(signal.to_profile(np.array([1.0, 0.6]) @ tones + noise))


def test_scatterers_are_listed_in_metres():
    np.savez("a.npz", hrrp=points([2.3, -4.6], 0), range_spacing_m=0.5)
    assert run("scatterers a.npz --profile 2 --most 8 --out s.csv --plot s.png") == 0
    found = [
        [float(row[key]) for key in ("profile", "range_m", "magnitude")] for row in rows("s.csv")
    ]
    np.testing.assert_allclose(found, [[2, 1.15, 1], [2, -2.3, 0.6]], atol=0.01)


def test_a_library_is_built_extended_and_matched(capsys):
    np.savez(
        "a.npz", hrrp=[points([1, -3], 0), points([1, -3.3], 1)], aspect=[10, 20], spacing_m=0.5
    )
    np.savez("b.npz", hrrp=points([4, -4], 2), label="wide")
    np.savez("q.npz", hrrp=np.r_[points([6, -2], 3), points([0, -4.3], 4)])
    assert run("library a.npz --class-name narrow --out lib") == 0
    assert run("library b.npz --extend lib --out lib") == 0
    assert run("match lib q.npz --out m.csv") == 0
    assert [(row["label"], row["aspect_deg"]) for row in rows("m.csv")] == [
        ("wide", "nan"),
        ("narrow", "20.0"),
    ]
    assert matching.load_library("lib").range_spacing_m == 0.5
    assert run("library b.npz --extend lib --range-spacing-m 0.8 --out lib") == 1
    assert "the library's 0.5 m. Coarser" in capsys.readouterr().err


def test_match_takes_tracks_and_another_radar_and_can_answer_unknown(capsys):
    def record(path, names, aspects_deg, band, **facts):
        echoes = np.concatenate(
            [sim.bursts(sim.vehicle(x), aspects_deg, 1.0, band=band) for x in names]
        )
        profiles = signal.to_profile(sim.add_noise(jax.random.key(len(path)), echoes, 20.0))
        facts["label"] = np.repeat(names, 10 * len(aspects_deg))
        np.savez(path, hrrp=np.concatenate(profiles), range_spacing_m=band.resolution_m, **facts)

    record("t.npz", ["T72", "BMP2"], np.arange(30.0, 42), sim.WIDE_BAND)
    wider, aspects_deg = signal.Band(10e9, 1.2e9, 150), np.arange(33.3, 36)
    record("ask.npz", ["BMP2", "ZIL131", "T72"], aspects_deg, wider, track=np.repeat([7, 3, 5], 30))
    assert run("library t.npz --pulses 10 --out lib") == 0
    for _ in range(2):  # The second run replaces the first's table.
        assert run("match lib ask.npz --per-track --false-rejection 0.1 --out m.csv") == 0
    assert [(x["track"], x["label"], x["bursts"]) for x in rows("m.csv")] == [
        ("7", "BMP2", "3"),
        ("3", "unknown", "3"),
        ("5", "T72", "3"),
    ]
    assert "dropped" not in capsys.readouterr().out
    assert run("match lib ask.npz --pulses 8") == 0
    assert "dropped 18 of 90 pulses" in capsys.readouterr().out
    assert run("match lib ask.npz --held-out t.npz --false-rejection 0.1 --out t.npz") == 1


def test_scatterers_takes_a_window_and_a_gate_and_says_why_it_found_none(capsys):
    spectra = signal.to_spectrum(points([2.3, -4.6], 0))
    np.save("w.npy", signal.to_profile(spectra * np.hamming(spectra.shape[1])))
    assert run("scatterers w.npy") == 1
    assert "Give --window" in capsys.readouterr().err
    assert run("scatterers w.npy --window Hamming --gate -6 0 --pulses 4 --out s.csv") == 0
    found = [float(row["range_cells"]) for row in rows("s.csv")]
    np.testing.assert_allclose(found, [-4.6] * len(spectra), atol=0.03)
    assert run("scatterers w.npy --window hamming --noise-rms 5") == 0
    assert "no scatterer that stands clear of the noise" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("words", "shape"),
    [("ships --ships 2", (4, 200)), ("bursts --classes T72 --pulses 3", (6, 128))],
)
def test_ships_and_bursts_are_simulated(words, shape):
    assert run(f"simulate {words} --count 2 --out a.npz") == 0
    data = hrrpjax.load("a.npz")
    assert (data.profiles.shape, set(data.aspect_deg)) == (shape, {0, 180})
    assert (data.burst is None) == np.isrealobj(data.profiles) == (data.length_m is not None)


def test_another_method_is_fitted_used_and_exported(capsys):
    write_blocks("train.csv", 0)
    write_blocks("new.csv", 1)
    assert run("fit train.csv --method SVM --out m") == run("export m") == 0
    assert run("evaluate m new.csv") == 0
    assert "accuracy: 100.0%" in capsys.readouterr().out
    assert run("fit train.csv --method forest --out m") == 1
    assert "--method is one of kernel, crofnet" in capsys.readouterr().err
