import dataclasses
import functools
import json

import chex
import jax
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hrrpjax import matching, sim
from hrrpjax.signal import to_profile, to_spectrum

BAND, ASPECTS = sim.WIDE_BAND, np.arange(30.0, 42.0)
VEHICLES = sim.pad_alike({name: sim.vehicle(name) for name in ("T72", "BMP2", "BTR70")})
OFFSETS = np.arange(BAND.samples) - BAND.samples // 2


@functools.cache
def bursts(name, offset_deg=0.0):
    echoes = sim.bursts(VEHICLES[name], ASPECTS + offset_deg, 1.0)
    return np.asarray(
        to_profile(sim.add_noise(jax.random.key(int(100 * offset_deg)), echoes, 20.0))
    )


@functools.cache
def library():
    both = np.concatenate([bursts("T72"), bursts("BMP2")])
    return matching.build_library(both, ["T72"] * 12 + ["BMP2"] * 12, np.tile(ASPECTS, 2))


def moved(profiles, cells):
    shift = np.exp(-2j * np.pi * np.multiply.outer(cells, OFFSETS) / BAND.samples)
    return np.asarray(to_profile(to_spectrum(profiles) * shift))


@pytest.mark.parametrize("vectors", ["pooled", "separate", "pulse"])
def test_an_asymmetric_target_is_not_mirrored(vectors):
    x_m, amplitudes = np.array([3.0, 1.93, -2.5]), np.array([1, 0.6, 0.3])  # x is toward the radar
    target = sim.join(*(sim.point([x, 0, 0], a**2) for x, a in zip(x_m, amplitudes, strict=True)))
    waves = sim.echo(target, BAND.frequencies_hz, 0, 0, 0) * np.exp(1j * np.arange(10))[:, None]
    found = matching.signature(to_profile(waves), matching.Extraction(vectors=vectors))
    behind_first_m = (found.ranges[0, :3] - found.ranges[0, 0]) * BAND.resolution_m
    np.testing.assert_allclose(behind_first_m, x_m[0] - x_m, atol=0.002)
    expected = np.pad(amplitudes / np.linalg.norm(amplitudes), (0, 21))
    np.testing.assert_allclose(found.intensities[0], expected, atol=0.02)


def test_the_svd_keeps_eta_of_the_values_and_forgets_pulse_phases():
    spectra = np.asarray(to_spectrum(bursts("T72")[0]))
    values = np.linalg.svdvals(spectra)
    parts = matching.decompose(spectra, 0.7)
    assert parts.rank == np.searchsorted(values.cumsum() / values.sum(), 0.7) + 1
    rebuilt = parts.left.T @ (parts.values[:, None] * parts.right)
    np.testing.assert_allclose(np.abs(rebuilt), np.abs(spectra), atol=1e-3)
    turned = matching.decompose(spectra * np.exp(1j * np.arange(10) ** 2)[:, None], 0.7)
    np.testing.assert_allclose(np.abs((parts.left.conj() * turned.left).sum(1))[:4], 1, atol=1e-3)


def test_range_alignment_undoes_any_walk():
    walks = np.random.default_rng(0).uniform(-8, 8, (12, 10))
    spectra = to_spectrum(bursts("BMP2"))
    aligned = jax.jit(jax.vmap(matching.align_range))(to_spectrum(moved(bursts("BMP2"), walks)))
    change = np.asarray(aligned / spectra)
    left = (
        np.angle((change[..., 1:] * change[..., :-1].conj()).sum(-1)) * BAND.samples / (2 * np.pi)
    )
    assert left.std(1).mean() < 0.15


def test_a_match_ranks_types_with_their_aspects():
    for name in ("T72", "BMP2"):
        found = [matching.match(library(), burst) for burst in bursts(name, 0.3)]
        assert all(match.types[0] == name and len(match.types) == 2 for match in found)
        assert all(1 >= match.scores[0] > match.scores[1] > 0 for match in found)
        assert np.median(np.abs([match.aspect_deg[0] for match in found] - ASPECTS)) <= 1
        assert found[0].is_known is None


@settings(max_examples=15)
@given(st.integers(0, 11), st.floats(-200, 200), st.integers(-60, 60), st.integers(0, 2**32 - 1))
def test_range_gain_and_pulse_phases_do_not_change_the_winner(row, cells, decades, seed):
    burst = bursts("BMP2", 0.3)[row]
    phases = np.exp(2j * np.pi * np.random.default_rng(seed).uniform(size=(10, 1)))
    before = matching.match(library(), burst)
    after = matching.match(library(), moved(burst, cells) * phases * 10.0**decades)
    assert (after.types, after.templates[0]) == (before.types, before.templates[0])
    np.testing.assert_allclose(after.scores, before.scores, atol=0.03)


def test_a_calibrated_library_rejects_a_stranger():
    held_out = np.concatenate([bursts("T72", 0.6), bursts("BMP2", 0.6)])
    calibrated = matching.calibrate(library(), held_out, 0.1)
    known, strange = (
        [matching.match(calibrated, b).is_known for b in bursts(n, 0.3)] for n in ("T72", "BTR70")
    )
    assert sum(known) >= 10
    assert sum(strange) <= 2


def test_a_saved_library_reopens_whole_and_extends_as_if_built_at_once(tmp_path):
    name = "T-72 «=1+1»"
    first = matching.build_library(bursts("T72"), name, ASPECTS)._replace(threshold=0.5)
    matching.save_library(tmp_path / "library", first)
    reopened = matching.load_library(tmp_path / "library")
    np.testing.assert_equal(jax.device_get(tuple(reopened)), jax.device_get(tuple(first)))
    assert [path.name for path in tmp_path.iterdir()] == ["library"]

    extended = matching.extend_library(reopened, bursts("BMP2"), "BMP2", ASPECTS)
    chex.assert_trees_all_equal(extended.templates, library().templates)
    assert extended.labels.tolist() == library().labels.tolist()
    assert (extended.class_names, extended.errors) == ((name, "BMP2"), library().errors)
    assert extended.threshold is None


def test_format_1_opens_and_a_newer_or_damaged_file_is_named(tmp_path):
    def write(version):
        extraction = {
            "solver": "omp",
            "vectors": "pooled",
            "eta": 0.9,
            "max_rank": 8,
            "capacity": 2,
        }
        extraction |= {"dynamic_range_db": 20.0, "oversampling": 4, "align": True}
        header = {"format_version": version, "class_names": ["a"], "extraction": extraction}
        header |= {"scoring": {"left_vectors": True, "occluded": False}, "threshold": 0.5}
        header |= {"errors": {"range": 0.2, "intensity": 0.1}}
        shapes = {
            "ranges": (1, 1, 2),
            "intensities": (1, 1, 2),
            "weights": (1, 1),
            "left": (1, 1, 2),
        }
        arrays = {name: np.ones(shape) for name, shape in {**shapes, "envelope": (1, 8)}.items()}
        np.savez(path, library=json.dumps(header), labels=[0], aspect_deg=[5.0], **arrays)

    path = tmp_path / "old.npz"
    write(1)
    old = matching.load_library(path)
    assert (old.extraction.solver, old.errors, old.threshold) == ("omp", (0.2, 0.1), 0.5)
    write(2)
    with pytest.raises(ValueError, match=r"old\.npz.*upgrade"):
        matching.load_library(path)
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(ValueError, match=r"old\.npz as a library"):
        matching.load_library(path)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (np.abs, "needs complex profiles"),
        (lambda x: np.abs(x) + 0j, "needs complex profiles"),
        (lambda x: x[0], "2 or more pulses"),
        (lambda x: np.tile(x, 100), "8 to 2048 cells"),
        (lambda x: x * np.nan, "NaN"),
        (lambda x: x * 0, "all zero"),
        (lambda x: x[:5], "5 pulses and the templates 10"),
    ],
)
def test_a_burst_that_cannot_be_matched_is_refused(spoil, message):
    with pytest.raises(ValueError, match=message):
        matching.match(library(), spoil(bursts("T72")[0]))


def test_wrong_settings_and_descriptions_are_refused():
    with pytest.raises(ValueError, match="choose from anm, admm"):
        dataclasses.replace(library().extraction, solver="music")
    with pytest.raises(ValueError, match="each of the 12 bursts"):
        matching.build_library(bursts("T72"), ["T72"], ASPECTS)
    with pytest.raises(ValueError, match="needs complex profiles"):
        matching.signature(np.abs(bursts("T72")[0]))
