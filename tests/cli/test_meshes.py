from pathlib import Path

import numpy as np
import pytest

import hrrpjax
from hrrpjax import io, sim
from tests.cli.shell import rows, run
from tests.sim.shapes import trihedral

LENGTHS_M = {"short": 2, "middle": 5, "long": 9}
QUICK = "--aspects-deg 35 55 --depression-deg 30 --spacing-m 0.01"


@pytest.fixture(autouse=True)
def _with_cad_files(tmp_path, monkeypatch):
    """Rows of three corner reflectors, in millimetres, with their noses toward -x."""
    monkeypatch.chdir(tmp_path)
    for name, length_m in LENGTHS_M.items():
        mesh = sim.join_meshes(*(trihedral(0.3).moved([x * length_m, 0, 0]) for x in (0, 0.4, 1)))
        sim.save_mesh(f"{name}.stl", mesh._replace(vertices_m=mesh.vertices_m * [-1e3, -1e3, 1e3]))


def test_from_three_files_and_a_few_rows_to_labels_in_three_commands():
    meshes = f"--meshes short.stl middle.stl long.stl --units mm --nose -x {QUICK}"
    radar = "--bandwidth-hz 4e8 --cells 80 --snr-db 18"
    assert run(f"simulate {meshes} {radar} --count 2 --out shots.csv") == 0
    assert run(f"simulate {meshes} {radar} --count 7 --seed 1 --out new.npz") == 0

    assert run(f"simulate {meshes} --like shots.csv --count 8 --out cad.npz") == 0
    assert run("fit shots.csv --simulated cad.npz --method knn --out model") == 0
    assert run("predict model new.npz --out labels.csv") == 0
    shots, cad = hrrpjax.load("shots.csv"), hrrpjax.load("cad.npz")
    assert (cad.profiles.shape, set(cad.class_names)) == ((24, 80), set(LENGTHS_M))
    assert set(shots.elevation_deg) == {30}
    assert cad.range_spacing_m == pytest.approx(shots.range_spacing_m)
    assert [x["label"] for x in rows("labels.csv")] == hrrpjax.load("new.npz").row_names().tolist()


def test_bursts_of_a_mesh_are_complex_and_marked():
    mesh = f"--meshes long.stl --length-m 4 {QUICK}"
    assert run(f"simulate bursts {mesh} --count 2 --pulses 3 --out b.npz") == 0
    data = hrrpjax.load("b.npz")
    assert (data.profiles.dtype.kind, data.burst.tolist()) == ("c", [0, 0, 0, 1, 1, 1])


@pytest.mark.parametrize(
    "targets", ["--classes T72", "ships --ships 1", "bursts --classes M35 --pulses 2"]
)
def test_built_in_targets_take_the_radars_options(targets):
    radar = (
        "--bandwidth-hz 6e7 --range-spacing-m 2 --cells 256 --polarisation hh --depression-deg 4"
    )
    assert run(f"simulate {targets} {radar} --snr-db 5 --count 2 --out a.npz") == 0
    data = hrrpjax.load("a.npz")
    assert (data.profiles.shape[1], data.range_spacing_m) == (256, pytest.approx(2))
    assert sim.sensor_like(data).snr_db == pytest.approx(5, abs=2.5)


def test_a_solvers_sweeps_become_a_class_in_the_users_cells(data_dir):
    path = sorted(data_dir.glob("feko/*.ffe"))[0]
    io.save(
        "mine.npz",
        hrrpjax.ProfileSet(np.random.default_rng(0).random((4, 100)), range_spacing_m=1.0),
    )
    assert run(f"simulate --echoes {path} --like mine.npz --out a.npz") == 0
    data = hrrpjax.load("a.npz")
    assert (data.profiles.shape, data.class_names) == ((3, 100), (path.stem,))


@pytest.mark.parametrize(
    ("options", "said"), [("--units mm", "9.3 m long"), ("", "no echo is drawn")]
)
def test_inspect_draws_a_mesh_even_in_the_wrong_units(capsys, options, said):
    assert run(f"inspect long.stl --nose -x --spacing-m 0.01 {options}") == 0
    assert said in capsys.readouterr().out
    assert Path("long.stl.inspect.png").stat().st_size > 10_000


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("--meshes short.stl long.stl", "short: it is 2300 m across"),
        ("--meshes long.stl", "give its --units (perhaps mm) or --length-m"),
        ("--meshes long.stl --units mm --count 900000", "hours on two cores, and --most-rays"),
        ("--meshes long.stl short.stl middle.stl --units mm m", "one for each of 3"),
        ("--meshes long.stl long.stl", "two meshes have one name"),
        ("--meshes long.stl --nose z", "different axes"),
        ("--meshes long.stl --reflection mast=0", "names 'mast'"),
        ("--classes T72 --units mm", "--units does not apply to vehicles"),
        ("--classes T72 --polarisation HV", "no cross-polar echo"),
        ("--classes T72 --range-spacing-m 1 --bandwidth-hz 1e9", "at most"),
    ],
)
def test_what_cannot_be_simulated_is_refused_with_its_remedy(capsys, line, cause):
    assert run(f"simulate {line} --out a.npz") == 1
    assert cause in capsys.readouterr().err
    assert not Path("a.npz").exists()
