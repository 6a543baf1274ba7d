import dataclasses

import jax
import numpy as np
import pytest
import trimesh

import hrrpjax
from hrrpjax import signal, sim
from tests.sim.shapes import C, made, trihedral

KEY = jax.random.key(0)
WEDGE = sim.Mesh(np.array([[4.0, 0, 0], [0, 2, 0], [0, 0, 1], [0, 0, 0]]), trihedral().faces)
OBJ = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nv 0 0 1\n{0} hull\nf 1 2 3 4\n{0} radome\nf 1 2 5\n"


def corners(mesh):
    return np.unique(mesh.vertices_m[mesh.faces].reshape(-1, 3).round(5) + 0, axis=0)


@pytest.mark.parametrize("suffix", ["stl", "STL", "obj", "ply", "glb"])
def test_each_format_gives_the_mesh_in_its_place(tmp_path, suffix):
    sim.save_mesh(path := tmp_path / f"wedge.{suffix}", WEDGE.moved([1, 2, 3]))
    np.testing.assert_allclose(corners(sim.load_mesh(path)), corners(WEDGE.moved([1, 2, 3])))


def test_a_gltf_scene_places_each_instance(tmp_path):
    scene, part = trimesh.Scene(), trimesh.Trimesh(*WEDGE[:2])
    scene.add_geometry(part, geom_name="wheel")
    moved = trimesh.transformations.translation_matrix([0, 0, 5])
    scene.graph.update("second", matrix=moved, geometry="wheel")
    for name, content in scene.export(file_type="gltf").items():
        (tmp_path / name).write_bytes(content)
    assert sim.load_mesh(tmp_path / "model.gltf").size_m.tolist() == [4, 2, 6]


@pytest.mark.parametrize("options", [{"units": "MM"}, {"length_m": 4}])
def test_units_and_axes_are_undone_without_mirroring(tmp_path, options):
    theirs = WEDGE.vertices_m @ [[0, 0, -1000], [-1000, 0, 0], [0, 1000, 0]]
    sim.save_mesh(path := tmp_path / "wedge.stl", WEDGE._replace(vertices_m=theirs))
    found = sim.load_mesh(path, nose="-Z", up="y", **options)
    np.testing.assert_allclose(corners(found), corners(WEDGE))


@pytest.mark.parametrize("word", ["o", "g"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252"])
def test_a_part_takes_its_coefficient_by_name(tmp_path, word, encoding):
    text = "# modèle d'été, exporté à la main\n" + OBJ.format(word)
    (path := tmp_path / "boat.obj").write_text(text, encoding, newline="\r\n")
    mesh = sim.load_mesh(path, reflection={"radome": 0.1j})
    assert sorted(mesh.reflection.tolist(), key=abs) == [0.1j, -1, -1]
    with pytest.raises(ValueError, match=r"names 'mast', and its parts are .*hull"):
        sim.load_mesh(path, reflection={"mast": 0})


@pytest.mark.parametrize("suffix", ["stl", "ply", "glb"])
@pytest.mark.parametrize("share", [0, 0.1, 0.6])
def test_a_file_that_is_cut_short_is_refused(tmp_path, suffix, share):
    sim.save_mesh(path := tmp_path / f"ball.{suffix}", made("icosphere", 2))
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(ValueError, match="ball"):
        sim.load_mesh(path)


@pytest.mark.parametrize("name", sim.AIRCRAFT)
def test_an_aircraft_is_symmetric_and_its_quick_model_is_near_it(name):
    mesh, quick = sim.aircraft(name), sim.aircraft(name, is_detailed=False, error=0.03)
    mirrored = mesh._replace(vertices_m=mesh.vertices_m * [1, -1, 1])
    np.testing.assert_allclose(corners(mirrored), corners(mesh), atol=1e-4)
    assert len(quick.faces) < len(mesh.faces) / 2
    assert 0 < np.abs(quick.size_m / mesh.size_m - 1).max() < 0.2


@pytest.mark.parametrize(
    ("samples", "sidelobe_db", "pulses", "snr_db"),
    [(128, None, 1, 10.0), (102, 35.0, 1, 25.0), (64, 35.0, 1, 18.0), (128, 35.0, 4, 15.0)],
)
def test_a_sensor_is_recovered_from_its_profiles(samples, sidelobe_db, pulses, snr_db):
    band = signal.Band(10e9, samples * 5e6, samples)
    sensor = sim.Sensor(band, 128, sidelobe_db, pulses=pulses, snr_db=snr_db)
    data = sim.simulate(KEY, {"T72": sim.vehicle("T72")}, np.arange(15, 75, 2), sensor=sensor)
    found = sim.sensor_like(data)
    assert found.range_spacing_m == pytest.approx(sensor.range_spacing_m)
    assert found.band.samples == pytest.approx(samples, rel=0.21)
    assert (found.sidelobe_db, found.pulses) == (
        sidelobe_db,
        pytest.approx(pulses, abs=pulses // 4),
    )
    assert found.snr_db == pytest.approx(snr_db, abs=2)


def test_sweeps_of_another_band_and_step_give_what_the_sensor_would_have_seen():
    sensor = sim.MESH_SENSOR._replace(snr_db=100.0)
    ranges_m, strengths = np.array([-2.2, 0.1, 1.9]), np.array([1, 2j, 1])

    def echoes(band):
        return (np.exp(-4j * np.pi * np.outer(band.frequencies_hz, ranges_m) / C) @ strengths)[None]

    wide = signal.Band(9.6e9, 1.5e9, 201)
    sweeps = hrrpjax.ProfileSet(np.asarray(signal.to_profile(echoes(wide))), aspect_deg=[7.0])
    found = sim.simulate_sweeps(
        KEY, dataclasses.replace(sweeps, range_spacing_m=wide.resolution_m), sensor
    )
    direct = sim.record(KEY, echoes(sensor.band)[None], "a", [7.0], sensor)
    np.testing.assert_allclose(found.profiles, direct.profiles, atol=0.02)
    assert found.aspect_deg.tolist() == [7]
    with pytest.raises(ValueError, match=r"spans 149\.9 MHz"):
        sim.simulate_sweeps(KEY, dataclasses.replace(sweeps, range_spacing_m=1.0), sensor)
