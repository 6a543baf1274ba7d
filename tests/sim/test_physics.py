import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.constants import c
from scipy.signal import find_peaks

from benchmarks.simulator import numpy_echo
from hrrpjax import sim
from hrrpjax.signal import Band, to_profile
from hrrpjax.sim.sensor import dwell

BAND = Band(10e9, 500e6, 64)
CELLS = 2048
RANGES_M = (np.arange(CELLS) - CELLS // 2) * c / (2 * 500e6) * 64 / CELLS
echo = jax.jit(sim.echo)


def free_space_profile(target, aspect_deg=0.0, depression_deg=0.0):
    spectrum = echo(target, BAND.frequencies_hz, aspect_deg, depression_deg, 0.0)
    return np.abs(to_profile(spectrum, CELLS))


def rcs(target, aspects_deg=(0.0,), depression_deg=0.0, frequency_hz=10e9, ground=0.0):
    def look(aspect_deg):
        return sim.echo(target, np.array([frequency_hz]), aspect_deg, depression_deg, ground)[0]

    return np.abs(jax.jit(jax.vmap(look))(np.array(aspects_deg, float))) ** 2


@given(st.tuples(*[st.floats(-4, 4)] * 3), st.floats(0, 360), st.floats(0, 60))
def test_a_point_appears_at_its_range_with_its_amplitude(position, aspect_deg, depression_deg):
    a, d = np.radians([aspect_deg, depression_deg])
    radar = 1e6 * np.array([np.cos(d) * np.cos(a), np.cos(d) * np.sin(a), np.sin(d)])
    profile = free_space_profile(sim.point(position, 9.0), aspect_deg, depression_deg)
    expected_m = np.linalg.norm(radar - position) - 1e6
    assert RANGES_M[profile.argmax()] == pytest.approx(expected_m, abs=0.006)
    assert profile.max() == pytest.approx(3, rel=1e-3)


@pytest.mark.parametrize(("separation", "peaks"), [(1.0, 2), (0.7, 1)])
def test_two_points_resolve_at_c_over_2b(separation, peaks):
    # Rayleigh's criterion is for powers that add, so average over the pair's relative phase.
    gaps_m = separation * c / (2 * 500e6) + np.arange(-2, 2) * c / 10e9 / 8
    pairs = [sim.join(sim.point([0, 0, 0]), sim.point([-gap, 0, 0])) for gap in gaps_m]
    power = np.mean([free_space_profile(pair) ** 2 for pair in pairs], 0)
    assert len(find_peaks(power, height=power.max() / 2)[0]) == peaks


@pytest.mark.parametrize("frequency_hz", [3e9, 10e9, 35e9])
def test_a_plate_has_its_textbook_peak_lobe_and_sidelobe(frequency_hz):
    wavelength, width, height = c / frequency_hz, 1.5, 0.5
    sines = np.linspace(0, 0.9, 901) * wavelength / width
    plate = sim.plate([0, 0, 0], [0, width, 0], [0, 0, height])
    pattern = rcs(plate, np.degrees(np.arcsin(sines)), frequency_hz=frequency_hz)
    assert pattern[0] == pytest.approx(4 * np.pi * (width * height / wavelength) ** 2, rel=1e-4)
    half_power_width = 2 * sines[np.argmax(pattern < pattern[0] / 2)]
    assert half_power_width == pytest.approx(0.443 * wavelength / width, rel=0.01)
    assert pattern.argmin() == 500  # the null at wavelength / 2 width
    assert 10 * np.log10(pattern[500:].max() / pattern[0]) == pytest.approx(-13.26, abs=0.05)
    assert rcs(plate, [180], frequency_hz=frequency_hz) < 1e-9


@pytest.mark.parametrize("frequency_hz", [5e9, 20e9])
def test_other_shapes_have_their_textbook_cross_sections(frequency_hz):
    wavelength, origin = c / frequency_hz, [0, 0, 0]
    expected = [
        (sim.cylinder(origin, [0, 2, 0], 0.1), 2 * np.pi * 0.1 * 4 / wavelength),
        (sim.dihedral(origin, [0, 2, 0], [1, 0, 0], 0.1), 8 * np.pi * (0.2 / wavelength) ** 2),
        (sim.dome(origin, 0.5), np.pi / 4),
    ]
    for shape, rcs_m2 in expected:
        assert rcs(shape, frequency_hz=frequency_hz)[0] == pytest.approx(rcs_m2, rel=1e-4)


def test_lobes_are_wide_around_a_cylinder_across_a_dihedral_and_in_a_corner():
    upright, origin = [0, 0, 1], [0, 0, 0]
    for shape, aspect_deg, share in [
        (sim.cylinder(origin, upright, 0.1), 130, 1.0),
        (sim.dihedral(origin, upright, [1, 0, 0], 0.1), 22.5, 0.5),
        (sim.corner(origin, [1, 0, 0], 1.0, lobe_deg=80), 40, 0.5),
    ]:
        ahead, aside = rcs(shape, [0, aspect_deg])
        assert aside / ahead == pytest.approx(share, rel=1e-3)


def test_an_oblique_cylinder_shows_its_two_ends():
    profile = free_space_profile(sim.cylinder([0, 0, 0], [6, 0, 0], 0.1), 60.0)
    ends_m = RANGES_M[find_peaks(profile, height=profile.max() / 2)[0]]
    np.testing.assert_allclose(ends_m, [-1.6, 1.4], atol=0.02)


def test_a_solid_hides_only_what_is_behind_it():
    scene = sim.join(sim.point([-2, 0, 0.5]), sim.solid([-1, -1, 0], [1, 1, 1]))
    behind, beside, before = rcs(scene, [0, 90, 180])
    assert behind < 1e-9
    assert (beside, before, *rcs(scene, depression_deg=45.0)) == pytest.approx((1, 1, 1), rel=1e-5)


@pytest.mark.parametrize("height_m", [0.01, 0.4, 1.37])
def test_ground_bounce_follows_the_two_ray_model(height_m):
    phase = 4 * np.pi * 10e9 / c * height_m * np.sin(np.radians(17))
    expected = np.abs(1 - 0.7 * np.exp(-1j * phase)) ** 4
    seen = rcs(sim.point([0, 0, height_m]), depression_deg=17.0, ground=-0.7)[0]
    assert seen == pytest.approx(expected, rel=2e-3)


def test_a_wall_and_the_ground_make_a_dihedral_at_the_walls_foot():
    wall, d = sim.plate([2, 0, 1], [0, 1, 0], [0, 0, 1]), np.radians(20)
    profile = np.abs(to_profile(echo(wall, BAND.frequencies_hz, 0.0, 20.0, -1.0), CELLS))
    assert RANGES_M[profile.argmax()] == pytest.approx(-2 * np.cos(d), abs=0.01)


@pytest.mark.parametrize("aspect_deg", [0.3, 37.0, 89.9, 200.0])
def test_a_vehicles_echo_agrees_with_double_precision_numpy(aspect_deg):
    tank = sim.vehicle("T72")
    expected = numpy_echo(tank, BAND.frequencies_hz, aspect_deg, 17.0)
    for target in (tank, sim.pad(tank, 400, 8)):
        error = echo(target, BAND.frequencies_hz, aspect_deg, 17.0) - expected
        assert np.linalg.norm(error) < 2e-3 * np.linalg.norm(expected)


def test_so_does_each_pulse_of_a_compiled_dwell():
    tank, sensor = sim.vehicle("T72"), sim.Sensor()
    found = jax.jit(dwell)(tank, 37.0, 17.0)
    for pulse, turn_deg in zip(found, sensor.turns_deg, strict=True):
        expected = numpy_echo(tank, sensor.band.frequencies_hz, 37.0 + turn_deg, 17.0)
        assert np.linalg.norm(pulse - expected) < 2e-3 * np.linalg.norm(expected)
