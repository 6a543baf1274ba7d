import dataclasses
import functools
import json
import subprocess
import sys
from pathlib import Path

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
def library(method=None):
    if method:
        return library()._replace(method=method)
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


either = pytest.mark.parametrize("method", ["speckle", "ssm-anm"])


@either
def test_a_match_ranks_types_with_their_aspects(method):
    for name in ("T72", "BMP2"):
        found = [matching.match(library(method), burst) for burst in bursts(name, 0.3)]
        assert all(match.types[0] == name and len(match.types) == 2 for match in found)
        assert all(1 >= match.scores[0] > match.scores[1] > 0 for match in found)
        assert np.median(np.abs([match.aspect_deg[0] for match in found] - ASPECTS)) <= 1
        assert found[0].is_known is None


@either
@settings(max_examples=15)
@given(st.integers(0, 11), st.floats(-200, 200), st.integers(-60, 60), st.integers(0, 2**32 - 1))
def test_range_gain_and_pulse_phases_do_not_change_the_winner(method, row, cells, decades, seed):
    burst = bursts("BMP2", 0.3)[row]
    phases = np.exp(2j * np.pi * np.random.default_rng(seed).uniform(size=(10, 1)))
    before = matching.match(library(method), burst)
    after = matching.match(library(method), moved(burst, cells) * phases * 10.0**decades)
    assert (after.types, after.templates[0]) == (before.types, before.templates[0])
    np.testing.assert_allclose(after.scores, before.scores, atol=0.03)


@either
def test_a_calibrated_library_rejects_a_stranger(method):
    def known(seed):
        aspects_deg = np.random.default_rng(seed).uniform(30, 41, 60)
        echoes = np.concatenate(
            [sim.bursts(VEHICLES[x], aspects_deg, 1.0) for x in ("T72", "BMP2")]
        )
        return to_profile(sim.add_noise(jax.random.key(seed), echoes, 20.0))

    calibrated = matching.calibrate(library(method), known(1), 0.1)
    kept, strange = (
        np.mean([x.is_known for x in matching.match(calibrated, some)])
        for some in (known(2), bursts("BTR70", 0.3))
    )
    assert kept >= 10 / 12
    assert strange <= 2 / 12
    assert 0 < matching.calibrate(library(method), None, 0.1).threshold < calibrated.threshold


@either
def test_a_batch_its_signatures_and_a_track_agree_with_single_bursts(method):
    some = bursts("BMP2", 0.3)[:5]
    singly = [matching.match(library(method), burst) for burst in some]
    for together in (
        matching.match(library(method), some),
        matching.match_signatures(library(method), matching.signatures(some)),
    ):
        np.testing.assert_allclose([x.scores for x in together], [x.scores for x in singly], 1e-3)
    track = matching.join_track(library(method), singly)
    assert (track.types, track.templates[0]) == (("BMP2", "T72"), singly[-1].templates[0])
    np.testing.assert_allclose(track.scores, np.prod([x.scores for x in singly], 0) ** 0.2, 1e-5)


def test_a_setting_that_only_ssm_anm_has_chooses_it():
    assert library().matcher == "speckle"
    assert library()._replace(extraction=matching.Extraction(align=False)).matcher == "speckle"
    assert library()._replace(extraction=matching.Extraction("omp")).matcher == "ssm-anm"
    assert library()._replace(scoring=matching.Scoring(occluded=True)).matcher == "ssm-anm"
    with pytest.raises(ValueError, match="5 pulses and the templates 10"):
        matching.match(library("ssm-anm"), bursts("T72")[0, :5])
    assert matching.match(library(), bursts("T72", 0.3)[0, :5]).types[0] == "T72"


@either
@pytest.mark.parametrize(("bandwidth_hz", "cells"), [(0.7e9, 96), (1e9, 200), (1.5e9, 160)])
def test_bursts_of_another_radar_are_matched_by_their_spacing(method, bandwidth_hz, cells):
    band = BAND._replace(bandwidth_hz=bandwidth_hz, samples=cells)
    known = library(method)._replace(range_spacing_m=BAND.resolution_m)
    echoes = [sim.bursts(VEHICLES[x], ASPECTS + 0.3, 1.0, band=band) for x in known.class_names]
    queries = to_profile(sim.add_noise(jax.random.key(1), np.concatenate(echoes), 20.0))
    found = matching.match(known, queries, band.resolution_m)
    assert sum(np.repeat(known.class_names, 12) == [x.types[0] for x in found]) >= 22
    if bandwidth_hz < 1e9:
        with pytest.raises(ValueError, match="Coarser templates cannot join"):
            matching.extend_library(known, queries, "new", np.arange(24), band.resolution_m)
    else:
        more = matching.extend_library(known, queries, "new", np.arange(24), band.resolution_m)
        places = [
            x.templates[x.types.index("new")] for x in matching.match(more, bursts("T72", 0.3))
        ]
        assert np.median(np.abs(np.subtract(places, 24 + np.arange(12)))) == 0


def test_the_accelerators_batch_gives_the_cpus_matches(monkeypatch):
    expected = matching.match(library(), bursts("T72", 0.3))
    monkeypatch.setattr(jax, "default_backend", lambda: "gpu")
    found = matching.match(library(), bursts("T72", 0.3))
    np.testing.assert_allclose([x.scores for x in found], [x.scores for x in expected], atol=2e-3)


def test_a_released_library_gives_its_released_scores_and_can_match_by_speckle():
    folder = Path(__file__).with_name("format_1")
    old, stored = matching.load_library(folder / "library.npz"), np.load(folder / "matches.npz")
    found = matching.match(old, stored["bursts"])
    np.testing.assert_allclose([x.scores for x in found], stored["scores"], atol=0.01)
    upgraded = matching.match(old._replace(method="speckle"), stored["bursts"])
    assert [x.types[0] for x in upgraded] == ["T72", "BMP2"]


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
    assert old.matcher == "ssm-anm"
    write(3)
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
        (lambda x: x[:, :64], "give `range_spacing_m` for the library"),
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


def test_a_batch_of_large_bursts_against_many_types_does_not_hang():
    code = """
import numpy as np
from hrrpjax import matching
rng = np.random.default_rng(0)
bursts = rng.normal(size=(8, 40, 512, 2)) @ [1, 1j] * (0.05 + (rng.random((8, 1, 512)) < 0.02))
made = matching.build_library(bursts, list("abcdefgh"), range(8), method="speckle")
many = made._replace(templates=type(made.templates)(*(np.tile(x.T, 5).T for x in made.templates)))
many = many._replace(labels=np.tile(made.labels, 5), aspect_deg=np.zeros(40))
found = matching.match(many, np.tile(bursts, (5, 1, 1)))
assert [x.types[0] for x in found] == list("abcdefgh") * 5
"""
    subprocess.run([sys.executable, "-c", code], check=True, timeout=600)
