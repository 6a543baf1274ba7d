import csv

import jax
import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.numpy_rays import numpy_trace
from hrrpjax import signal, sim
from hrrpjax.sim import delays, optics
from hrrpjax.sim.scene import make_scene
from tests.sim.shapes import WAVELENGTH, C, dbsm, dihedral, made, plate, quad, trihedral

ALL = ("HH", "VV", "HV", "VH")
BAND = signal.Band(10e9, 1e9, 64)
AXIS = (45.0, 35.264)
SHAPES = {
    "plate": (plate(), (0, 0), 4 * np.pi * 0.2**2 / WAVELENGTH**2, 0.0),
    "sphere": (made("icosphere", 5, 0.3), (17, 9), np.pi * 0.3**2, -0.3),
    "dihedral": (dihedral(), (0, 0), 8 * np.pi * 0.5**4 / WAVELENGTH**2, 0.0),
    "trihedral": (trihedral(), AXIS, 4 * np.pi * 0.6**4 / 3 / WAVELENGTH**2, 0.0),
}


def at_10_ghz(mesh, aspect_deg=0, depression_deg=0, polarisation=ALL, **options):
    return sim.trace(mesh, [10e9], [aspect_deg], depression_deg, polarisation, **options)[..., 0, 0]


def apart(a, b):
    return np.linalg.norm(a - b) / np.linalg.norm(b)


@pytest.mark.parametrize("name", SHAPES)
def test_a_canonical_shape_has_its_cross_section_polarisation_and_range(name):
    mesh, look, rcs_m2, range_m = SHAPES[name]
    offset_m = np.array([-1.7, 0.4, 0.3])
    echoes = sim.trace(mesh.moved(offset_m), BAND.frequencies_hz, [look[0]], look[1], ALL)[:, 0]
    hh, vv, hv, vh = echoes[:, 32]
    np.testing.assert_allclose(dbsm([hh, vv]), 10 * np.log10(rcs_m2), atol=0.5)
    assert max(abs(hv), abs(vh)) < 0.02 * abs(vv)
    assert hh / vv == pytest.approx(-1 if name == "dihedral" else 1, abs=0.06)
    peak = int(abs(signal.to_profile(echoes[1], 4096)).argmax()) - 2048
    range_m -= offset_m @ np.asarray(sim.line_of_sight(*look))
    assert peak * BAND.range_spacing_m(4096) == pytest.approx(range_m, abs=0.01)


def test_a_dihedral_turned_by_45_degrees_is_cross_polar():
    mesh, turn = dihedral(), np.array([[2**0.5, 0, 0], [0, 1, 1], [0, -1, 1]]) / 2**0.5
    found = dbsm(at_10_ghz(mesh._replace(vertices_m=mesh.vertices_m @ turn)))
    np.testing.assert_allclose(found[2:], 10 * np.log10(SHAPES["dihedral"][2]), atol=0.5)
    assert found[:2].max() < found[2] - 25


@pytest.mark.parametrize("spacing_m", [None, 0.03])
def test_a_plates_edges_follow_keller_however_coarse_the_rays(spacing_m):
    aspects = np.radians([20.0, 35.0, 50.0, 65.0])
    found = sim.trace(
        plate(1, 2), BAND.frequencies_hz, np.degrees(aspects), 0, ALL[:2], spacing_m=spacing_m
    )
    phases = np.exp(2j * np.pi * np.outer(np.sin(aspects), BAND.frequencies_hz) / C)
    for own, sign in zip(found, (1, -1), strict=True):
        poles = 1 / np.sin(aspects)[:, None]
        keller = ((sign - poles) * phases + (sign + poles) / phases) / np.sqrt(np.pi)
        assert apart(own, keller) < 0.1


def test_a_curved_face_spreads_the_rays_as_a_top_hat_shows():
    pole = made("cylinder", 0.3, 0.4, 128).moved([0, 0, 0.2])
    hat = sim.join_meshes(pole, quad([-1.2, -1.2, 0], [2.4, 0, 0], [0, 2.4, 0]))
    rcs_m2 = 8 * np.pi * 0.3 * 0.4**2 / WAVELENGTH * np.cos(np.radians(35))
    for mesh, ground in ((hat, None), (pole, sim.GROUNDS["metal"])):
        found = dbsm(at_10_ghz(mesh, 20, 35, "HH", ground=ground))
        assert found == pytest.approx(10 * np.log10(rcs_m2), abs=0.7)


@pytest.mark.parametrize("permittivity", [3.0, 55 - 37j])
def test_a_wall_on_the_ground_is_a_dihedral_with_fresnels_coefficients(permittivity):
    sine, cosine = np.sin(np.radians(20)), np.cos(np.radians(20))
    root = np.sqrt(permittivity - cosine**2 + 0j)
    fresnel = np.array([(x - root) / (x + root) for x in (sine, permittivity * sine)])
    expected = 4 * np.sqrt(np.pi) * 2 * cosine * np.abs(fresnel) / WAVELENGTH
    found = at_10_ghz(plate(1, 2), 0, 20, ALL[:2], ground=sim.Ground(permittivity))
    np.testing.assert_allclose(dbsm(found), dbsm(expected), atol=0.5)


def test_a_sphere_over_a_metal_ground_has_four_paths_and_what_is_under_it_is_hidden():
    ball, ground = (
        made("icosphere", 5, 0.25).moved([0, 0, 3]),
        sim.GROUNDS["metal"]._replace(height_m=0),
    )
    mesh = sim.join_meshes(ball, trihedral().moved([0, 0, -1]))
    found = sim.trace(mesh, BAND.frequencies_hz, [45], 10, ALL[:2], ground=ground)[:, 0]
    k, (sine, cosine) = (
        2 * np.pi * BAND.frequencies_hz / C,
        (f(np.radians(10)) for f in (np.sin, np.cos)),
    )
    for own, sign in zip(found, (-1, 1), strict=True):
        paths = 2 * np.cos(6 * k * sine) * np.exp(0.5j * k) + 2 * sign * np.exp(0.5j * k * cosine)
        assert apart(own, -np.sqrt(np.pi) * 0.25 * paths) < 0.15


def test_an_absorber_casts_a_shadow_and_a_coating_counts_at_each_bounce():
    cover = quad([1, 0, -1], [0, 1, 0], [0, 0, 2])._replace(reflection=0)
    half = at_10_ghz(sim.join_meshes(plate(), cover), polarisation="VV")
    assert half / at_10_ghz(plate(), polarisation="VV") == pytest.approx(0.5, abs=0.02)
    coated = at_10_ghz(dihedral()._replace(reflection=0.5j), polarisation="HH")
    assert coated / at_10_ghz(dihedral(), polarisation="HH") == pytest.approx(-0.25, abs=0.01)


@settings(max_examples=5)
@given(st.integers(0, 1000))
def test_flipped_repeated_loose_and_empty_faces_change_nothing(seed):
    rng = np.random.default_rng(seed)
    clean = sim.join_meshes(made("box", [0.6, 0.5, 0.4]), trihedral().moved([0.5, 0, 0]))
    faces = np.vstack([clean.faces, rng.permutation(clean.faces)[:6], [[0, 0, 1], [2, 2, 2]]])
    corners = clean.vertices_m[rng.permuted(rng.permutation(faces), axis=1)].reshape(-1, 3)
    dirty = sim.Mesh(corners, np.arange(len(corners)).reshape(-1, 3))
    job = BAND.frequencies_hz, [rng.uniform(0, 360)], 25
    assert apart(sim.trace(dirty, *job), sim.trace(clean, *job)) < 0.02


def test_an_edge_diffracts_though_its_faces_share_no_vertices():
    box = made("box", [0.6, 0.5, 0.4])
    is_cut = np.arange(12) % 4 < 2
    cut = sim.Mesh(*trimesh.remesh.subdivide(box.vertices_m, box.faces[is_cut]))
    cracked = sim.join_meshes(cut, box._replace(faces=box.faces[~is_cut]))
    job = BAND.frequencies_hz, [25, 115, 205, 295], 0
    whole = sim.trace(box, *job)
    assert (
        apart(sim.trace(cracked, *job), whole)
        < 0.05
        < 0.3
        < apart(sim.trace(box, *job, edges=False), whole)
    )


def test_wide_tubes_and_binned_paths_give_what_plain_dense_rays_do():
    mesh = sim.join_meshes(made("box", [0.5, 0.4, 0.3]), trihedral(0.4).moved([0.1, -0.3, 0.1]))
    plain = numpy_trace(make_scene(mesh), BAND.frequencies_hz, (31, 22), WAVELENGTH / 40)
    assert apart(sim.trace(mesh, BAND.frequencies_hz, [31], 22, edges=False)[0], plain) < 0.02


@pytest.mark.parametrize("band_hz", [(10e9, 10e9), (9e9, 10e9), (2e9, 18e9)])
@pytest.mark.parametrize("power", [0, 1])
def test_the_bins_give_the_direct_sum_at_any_frequencies(band_hz, power):
    rng = np.random.default_rng(0)
    k = 2 * np.pi * rng.uniform(*band_hz, 40) / C
    amplitude, path_m = rng.normal(size=(1, 500)) + 0j, rng.uniform(-9, 9, 500).astype("f")
    spread_m = 10 ** rng.uniform(-5, -1, (2, 500))
    plan = delays.plan_delays(k, -10, 10)
    echoes = optics.Echoes(amplitude, path_m, spread_m, power)
    found = delays.transform(plan, jax.jit(delays.deposit)(plan, plan.empty(1), echoes))
    each = np.sinc(spread_m[..., None] * k / np.pi).prod(0) * np.exp(-1j * np.outer(path_m, k))
    assert apart(found, amplitude @ each * (1j * k) ** power) < 0.005


@pytest.mark.parametrize(("body", "most_db"), [("plate", 2.0), ("cobra_box", 3.0)])
def test_it_agrees_with_a_full_wave_solver(data_dir, body, most_db):
    with (data_dir / f"rcs/{body}.csv").open() as file:
        rows = [x for x in csv.DictReader(file) if x["source"] == "full-wave"]
    rows = [x for x in rows if float(x["frequency_hz"]) > 10e9 and float(x["aspect_deg"]) % 2 == 0]
    rows = [x for x in rows if body != "plate" or float(x["aspect_deg"]) <= 60]
    aspects, levels = (
        np.array([[float(x[name]) for x in rows if x["polarisation"] == p] for p in ALL[:2]])
        for name in ("aspect_deg", "rcs_dbsm")
    )
    mesh = plate(0.2667, 0.1524) if body == "plate" else sim.load_mesh(data_dir / f"rcs/{body}.ply")
    found = sim.trace(mesh, [float(rows[0]["frequency_hz"])], aspects[0], 0, ALL[:2])[..., 0]
    assert np.abs(dbsm(found) - levels).mean(1).max() < most_db


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"mesh": plate(5000, 10)}, "`units` or `length_m`"),
        ({"mesh": plate(0.005, 0.005)}, "`units` or `length_m`"),
        ({"mesh": plate(10, 10), "aspects_deg": np.arange(1e5)}, "rays, or about .* hours"),
        ({"mesh": plate(400, 90), "frequencies_hz": BAND.frequencies_hz}, "window of 9.7"),
        ({"mesh": plate(0, 1)}, "any area"),
        ({"mesh": plate()._replace(reflection=2)}, "at most 1"),
        ({"frequencies_hz": [0, 1e9]}, "positive"),
        ({"aspects_deg": [np.nan]}, "finite"),
        ({"polarisation": "RL"}, "one of HH"),
        ({"ground": sim.GROUNDS["sea"]}, "above 0"),
    ],
)
def test_a_job_that_makes_no_sense_is_refused(changes, cause):
    job = {"mesh": plate(), "frequencies_hz": [10e9], "aspects_deg": [0], "depression_deg": 0}
    with pytest.raises(ValueError, match=cause):
        sim.trace(**job | changes)


def test_the_map_finds_each_reflector_at_its_strength():
    places_m = {0.06: [-6, 1.5, 0], 0.1: [7, -2, 0.5]}
    mesh = sim.join_meshes(*(plate(side, side).moved(x) for side, x in places_m.items()))
    found = sim.locate_echoes(mesh, 10e9, 0, 0)
    for side, place_m in places_m.items():
        is_near = np.linalg.norm(found.position_m - place_m, axis=1) < 0.2
        share = found.rcs_m2[is_near].max() / (4 * np.pi * side**4 / WAVELENGTH**2)
        assert 0.75**6 <= share <= 1  # The least is that of a point midway between eight patches.


def test_scattering_centres_give_the_trace_between_its_aspects_and_have_gradients():
    parts = [trihedral(0.3).moved(x) for x in ([-1, 0.5, 0], [0.8, -0.6, 0.3], [0.2, 1, 0])]
    mesh, aspects = sim.join_meshes(*parts), np.array([40.37, 42.11, 44.93])
    target, explains = sim.to_centres(mesh, BAND, (40, 46), 30, centres_per_deg=15, spacing_m=0.004)

    def echo(aspect_deg):
        return sim.echo(target, BAND.frequencies_hz, aspect_deg, 30, 0)

    assert explains > 0.97
    assert apart(jax.vmap(echo)(aspects), sim.trace(mesh, BAND.frequencies_hz, aspects, 30)) < 0.2
    assert np.isfinite(jax.grad(lambda x: abs(echo(x)[0]))(42.0))


def test_a_bare_box_echoes_from_its_corners_and_not_from_the_grid():
    band, box = signal.Band(10e9, 600e6, 128), made("box", [8, 3, 2])
    echo = sim.trace(box, band.frequencies_hz, [38], 10)[0] * signal.taylor_window(128, 60)
    power, ranges_m = (
        np.abs(signal.to_profile(echo)) ** 2,
        (np.arange(128) - 64) * band.resolution_m,
    )
    corners_m = -box.vertices_m @ np.asarray(sim.line_of_sight(38, 10))
    is_between = np.abs(ranges_m[:, None] - corners_m).min(1) > 0.6
    assert is_between[np.abs(ranges_m) < 3].any()
    assert power[is_between].max() < 1e-3 * power.max()
