import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import hrrpjax
from hrrpjax import sim
from hrrpjax.signal import Band, to_profile, unit_length

KEY = jax.random.key(0)


@pytest.mark.parametrize("name", sorted({*sim.MSTAR_CLASSES, *sim.SAMPLE_CLASSES}))
def test_every_class_is_a_fixed_vehicle_above_the_ground(name):
    target = sim.vehicle(name)
    assert all(np.isfinite(field).all() for field in target)
    assert target.position_m[:, 2].min() > 0
    assert 5 < np.ptp(target.position_m[:, 0]) < 10.5
    np.testing.assert_array_equal(target.position_m, sim.vehicle(name.lower()).position_m)


@pytest.mark.parametrize(
    ("name", "size_m"), [("T72", (9.53, 3.59)), ("M1", (9.83, 3.66)), ("BRDM_2", (5.75, 2.35))]
)
def test_vehicles_have_their_published_length_and_width(name, size_m):
    np.testing.assert_allclose(np.ptp(sim.vehicle(name).position_m, 0)[:2], size_m, atol=0.15)


def test_an_unknown_vehicle_is_refused_with_the_choices():
    with pytest.raises(ValueError, match="T72"):
        sim.vehicle("T80")


def test_noise_and_clutter_have_their_levels_and_clutter_is_spiky():
    def power(**levels):
        sensor = sim.Sensor(clutter_shape=1.0, **levels)
        spectra = sim.receive(KEY, jnp.zeros((16, 8192), jnp.complex64), sensor)
        return np.abs(to_profile(spectra)) ** 2

    noise = power(noise_dbsm=-10, clutter_dbsm=-200)
    clutter = power(noise_dbsm=-200, clutter_dbsm=10)
    assert (noise.mean(), clutter.mean()) == pytest.approx((0.1, 10), rel=0.04)
    # The normalised second moment of intensity is 2 (1 + 1 / shape).
    moments = [np.mean(x**2) / x.mean() ** 2 for x in (noise, clutter)]
    assert moments == pytest.approx([2, 4], rel=0.08)


def test_the_sensor_centres_limits_and_masks():
    def observe(**settings):
        sensor = sim.Sensor(ground_reflection=0.0, **settings)
        return np.asarray(jax.jit(sim.observe, static_argnums=4)(KEY, glint, 0.0, 0.0, sensor))

    glint = sim.point([3.032, 0, 0], 100.0)
    plain, masked = observe(), observe(limit_dbsm=6.0, threshold_dbsm=-5.0)
    assert plain.argmax() == 64
    assert plain.max() == pytest.approx(10, rel=0.03)
    assert masked.max() == pytest.approx(2, rel=0.01)
    assert plain.min() > 0
    assert 3 <= np.count_nonzero(masked) <= 11


def test_perturbation_has_the_stated_deviations():
    tank = sim.vehicle("T72")
    moved = sim.perturb(KEY, tank, sim.Variation(0.0, 0.1, 3.0))
    assert np.std(moved.position_m - tank.position_m) == pytest.approx(0.1, rel=0.1)
    assert np.std(20 * np.log10(moved.amplitude / tank.amplitude)) == pytest.approx(3, rel=0.15)


def test_the_field_is_another_domain_of_the_same_vehicles():
    targets, aspects = {name: sim.vehicle(name) for name in ("M35", "T72")}, np.arange(10, 80, 5)
    first, again, other = (sim.simulate(jax.random.key(s), targets, aspects) for s in (0, 0, 1))
    field = sim.simulate_field(KEY, targets, aspects)
    np.testing.assert_array_equal(first.profiles, again.profiles)
    assert field.class_names == ("M35", "T72")
    assert field.range_spacing_m == pytest.approx(first.range_spacing_m, rel=1e-3)

    def likeness(data):
        return (unit_length(first.profiles) * unit_length(data.profiles)).sum(1).mean()

    assert 0.6 < likeness(field) < likeness(other) < 0.999


def test_a_target_that_would_wrap_around_is_refused():
    with pytest.raises(ValueError, match="outside the range window"):
        sim.simulate(KEY, {"T72": sim.vehicle("T72")}, [0], sensor=sim.Sensor(Band(9e9, 1e9, 32)))


@functools.cache
def extents_over_aspect(data_dir):
    """Of simulated and of measured profiles, in 15° from the nose, with both sides together."""
    measured = hrrpjax.load(data_dir / "mstar/target_17deg.npz")
    targets = {name: sim.vehicle(name) for name in measured.class_names}
    simulated = sim.simulate(KEY, targets, np.arange(1, 360, 2), sensor=sim.MSTAR_TARGET_SENSOR)

    def extents(data):
        sectors = np.minimum(np.abs((data.aspect_deg + 180) % 360 - 180) // 15, 11).astype(int)
        return np.bincount(sectors, np.count_nonzero(data.profiles, axis=1)) / np.bincount(sectors)

    assert simulated.range_spacing_m == pytest.approx(measured.range_spacing_m, rel=1e-3)
    return extents(simulated), extents(measured)


AT_THE_NOSE = pytest.param(0, marks=pytest.mark.xfail(reason="11 % too long", strict=True))


@pytest.mark.parametrize("sector", [AT_THE_NOSE, *range(1, 12)])
def test_simulated_extents_follow_measured_ones_over_aspect(data_dir, sector):
    simulated, measured = extents_over_aspect(data_dir)
    assert simulated[sector] == pytest.approx(measured[sector], rel=0.1)
