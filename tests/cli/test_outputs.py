import argparse
import os
import shutil
import signal
import stat
import subprocess
import sys
from pathlib import Path

import matplotlib.image
import numpy as np
import pytest

from hrrpjax import recognition
from hrrpjax.cli import outputs
from hrrpjax.data import replacing
from tests.cli.shell import run

STORED = Path(__file__).parents[1]
KINDS = {name: x for name, x in vars(outputs).items() if isinstance(x, outputs.Kind)}
COMMANDS = {
    "convert mine.csv --out saved.csv": "SAVED_SET",
    "convert mine.csv --out saved.npz": "SAVED_SET",
    "inspect mine.csv --out plot.png": "PLOT",
    "inspect mine.csv --out plot.pdf": "PLOT",
    "inspect mine.csv --out plot.svg": "PLOT",
    "fit mine.csv --out fitted.npz": "MODEL",
    "export model --out export.npz": "EXPORT",
    "predict model mine.csv --out labels.csv": "LABELS",
    "predict model mine.csv --false-rejection 0.2 --out open.csv": "LABELS",
    "predict model mine.csv --per-track --tracks 1 --out tracks.csv": "LABELS",
    "evaluate model known.csv --out report.html": "REPORT",
    "evaluate model known.csv --out report.json": "SCORES",
    "scatterers mine.npz --profile 1 --most 2 --out scatterers.csv": "SCATTERERS",
    "library mine.npz --pulses 4 --out library.npz": "LIBRARY",
    "match library.npz mine.npz --out matches.csv": "MATCHES",
}


@pytest.fixture(autouse=True)
def _with_a_users_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(STORED / "recognition/format_1/model.npz", "model")
    rng, cells = np.random.default_rng(0), recognition.load_recogniser("model").window.cells
    header = ",".join(["label", *(f"r{cell}" for cell in range(cells))])
    values = np.c_[np.arange(12) % 2, rng.rayleigh(size=(12, cells))]
    np.savetxt("mine.csv", values, "%.4g", ",", header=header, comments="")
    Path("known.csv").write_text(Path("mine.csv").read_text().replace("\n0,", "\nshort,"))
    profiles = rng.normal(0, 0.01, (4, 16, 2)) @ [1, 1j] + np.eye(16)[5]
    np.savez("mine.npz", profiles=profiles, labels=["a"] * 4)


def test_each_output_is_replaced_by_its_own_kind_and_by_no_other():
    kinds = dict.fromkeys(["mine.csv", "mine.npz", "chip.png", "truth.csv", "noted.csv"])
    matplotlib.image.imsave("chip.png", np.eye(8), cmap="gray")
    Path("truth.csv").write_text("label\ntank\n")
    Path("noted.csv").write_text("label,confidence,checked\ntank,0.9,yes\n")
    Path("sizes.csv").write_text("track,length_m,keel_angle_deg\n1,120.0,30.0\n")
    kinds["sizes.csv"] = "GEOMETRY"
    for line, kind in COMMANDS.items():
        assert run(line) == run(line) == 0, line
        kinds[line.split()[-1]] = kind
    for stored, kind in {
        "recognition/format_1/model.npz": "MODEL",
        "io/format_1/set.csv": "SAVED_SET",
        "io/format_1/set.npz": "SAVED_SET",
        **{x.relative_to(STORED): "GENERATOR" for x in STORED.glob("generative/format_1/*.npz")},
    }.items():
        kinds[STORED / stored] = kind
    assert set(kinds.values()) == {None, *KINDS}

    for path, own in kinds.items():
        for name, kind in KINDS.items():
            arguments = Path(shutil.copy(path, f"copy{Path(path).suffix}")), kind
            if name == own:
                outputs.check(*arguments, argparse.Namespace(force=False))
                continue
            with pytest.raises(ValueError, match=r"`force`|must end in"):
                outputs.check(*arguments, argparse.Namespace(force=False))


@pytest.mark.parametrize("name", ["other.hrrp", "train.csv"])
def test_only_force_turns_a_model_or_a_training_set_into_labels(capsys, name):
    before = Path(shutil.copy("model" if "hrrp" in name else "mine.csv", name)).read_bytes()
    assert run(f"predict model mine.csv --out {name}") == 1
    assert "--force" in capsys.readouterr().err
    assert Path(name).read_bytes() == before
    assert run(f"predict model mine.csv --out {name} --force") == 0
    assert Path(name).read_text().startswith("label,confidence")


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_replaced_file_keeps_its_permissions_and_a_link_to_it_stays(mode):
    Path("saved.npz").touch()
    Path("saved.npz").chmod(mode)
    Path("link.npz").symlink_to("saved.npz")
    assert run("convert mine.csv --out link.npz") == 0
    assert Path("link.npz").is_symlink()
    assert len(np.load("saved.npz")["profiles"]) == 12
    assert stat.S_IMODE(Path("saved.npz").stat().st_mode) == mode


def test_a_killed_writer_spoils_nothing_and_the_next_one_clears_up():
    Path("out").mkdir()
    Path("out/a").write_text("earlier")
    code = (
        "import os, pathlib; from hrrpjax.data import replacing\n"
        "with replacing(pathlib.Path('out/a')) as file: file.write(b'x'); os.kill(os.getpid(), 9)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == -signal.SIGKILL
    assert (Path("out/a").read_text(), len([*Path("out").iterdir()])) == ("earlier", 2)
    (living := Path(f"out/.a.{os.getppid()}.partial")).touch()
    with replacing(Path("out/a")) as file:
        file.write(b"later")
    assert sorted(Path("out").iterdir()) == [living, Path("out/a")]


def test_a_command_whose_reader_has_left_still_writes_its_output(tmp_path):
    (tmp_path / "rows.csv").write_text("label,c0,c1,c2,c3\na,1,2,3,4\nb,4,3,2,1\n")
    command = [sys.executable, "-m", "hrrpjax", "inspect", tmp_path / "rows.csv"]
    with subprocess.Popen(
        [*command, "--out", tmp_path / "rows.png"], stdout=subprocess.PIPE
    ) as run:
        run.stdout.close()
    assert (run.returncode, (tmp_path / "rows.png").exists()) == (0, True)
