import functools

import jax
import numpy as np
import pytest

from hrrpjax import metrics, signal, sim

ROWS = 24


@functools.cache
def fleet():
    return sim.fleet(0, 30)


@functools.cache
def seen():
    twins = {
        name: sim.ship(np.random.default_rng(n), "cargo", 250, 38) for n, name in enumerate("ab")
    }
    aspects_deg = np.random.default_rng(0).uniform(0, 360, (33, ROWS))
    aspects_deg[30:] = 30
    ships = {**fleet(), **twins, "a again": twins["a"]}
    return sim.simulate_ships(jax.random.key(0), ships, aspects_deg)


def test_a_fleet_has_every_kind_in_its_proportions_and_each_ship_is_fixed():
    assert {ship.kind for ship in fleet().values()} == set(sim.SHIP_KINDS)
    for ship in fleet().values():
        low, high = {"tug": (2, 3.6), "fishing": (2.3, 5.5)}.get(ship.kind, (3.5, 9.2))
        assert low < ship.length_m / ship.width_m < high
        extent_m = np.ptp(ship.target.position_m[:, :2], 0)
        np.testing.assert_allclose(extent_m, (ship.length_m, ship.width_m), atol=0.2)
    for name, ship in sim.fleet(0, 2).items():
        np.testing.assert_array_equal(ship.target.amplitude, fleet()[name].target.amplitude)


def test_profiles_follow_the_projected_length_at_the_papers_snr():
    data = seen().take(range(30 * ROWS))
    projected = metrics.tlop(data.length_m, data.width_m, data.aspect_deg) / data.range_spacing_m
    lengths, snr_db = np.asarray(metrics.lrp(data.profiles)), metrics.snr_db(data.profiles)
    assert np.corrcoef(lengths, projected)[0, 1] > 0.95
    assert np.median((lengths / projected)[projected > 30]) == pytest.approx(1, abs=0.1)
    assert np.mean((snr_db >= 10) & (snr_db <= 31)) > 0.99
    assert snr_db.mean() == pytest.approx(13, abs=0.5)


def test_amplitudes_are_on_the_scale_of_the_authors_rows(data_dir):
    theirs = np.load(data_dir / "ships/demo_200.npz")["profiles"]
    assert 0 <= seen().profiles.min() <= seen().profiles.max() <= 145
    peaks = [np.percentile(x.max(1), (50, 90)) for x in (seen().profiles, theirs)]
    np.testing.assert_allclose(*peaks, rtol=0.15)


def test_size_does_not_fix_the_profile():
    a, b, again = seen().profiles[30 * ROWS :, 10:75].reshape(3, ROWS, -1).mean(1)
    assert np.linalg.norm(a - b) > 2 * np.linalg.norm(a - again)


def test_the_field_keeps_a_ships_extent_and_the_cells_but_not_its_detail():
    ships, aspects = {"a": sim.ship(np.random.default_rng(0), "cargo", 250, 38)}, np.full(8, 30.0)
    own, again = (sim.simulate_ships(jax.random.key(k), ships, aspects) for k in (0, 1))
    field = sim.simulate_ship_field(jax.random.key(0), ships, aspects)
    assert field.range_spacing_m == pytest.approx(own.range_spacing_m)
    first, stop = jax.vmap(signal.target_span)(field.profiles)
    assert np.median(stop - first) * 3 == pytest.approx(250 * np.cos(np.pi / 6) + 19, rel=0.15)
    a, b, c = (x.profiles[:, 10:75].mean(0) for x in (own, again, field))
    assert np.linalg.norm(a - c) > 1.5 * np.linalg.norm(a - b)


def test_a_tankers_bridge_shadows_its_deck_from_astern():
    target = sim.ship(np.random.default_rng(0), "tanker", 250, 42).target
    on_deck = (target.directivity == 0) & (target.position_m[:, 0] > -50)
    astern, abeam = (
        sim.visibility(target, sim.line_of_sight(aspect, 0.5))[on_deck].mean()
        for aspect in (180, 90)
    )
    assert astern < 0.6 * abeam


def test_what_cannot_be_simulated_is_refused():
    rng = np.random.default_rng(0)
    with pytest.raises(ValueError, match="choose from cargo"):
        sim.ship(rng, "yacht", 20, 5)
    with pytest.raises(ValueError, match="cannot be 5 m long"):
        sim.ship(rng, "tug", 5, 20)
    with pytest.raises(ValueError, match="outside the range window"):
        sim.simulate_ships(jax.random.key(0), {"long": sim.ship(rng, "cargo", 700, 90)}, [0])
