import json

import numpy as np
import pytest

from experiments import configuration
from experiments.run import main
from experiments.ssm import measured, settings, tables, turntable
from hrrpjax.signal import Band, Pulses

FIELDS = {
    "extraction": {"snr_db", "range_error_cells", "bound_cells"},
    "score_matrix": {"template_type", "query_type", "relative_score"},
    "snr_sweep": {"snr_db", "cpi", "accuracy", "extraction_s", "matching_s"},
    "field": {"accuracy"},
    "open_set": {"left_out", "auroc", "false_rejection"},
    "occlusion": {"hidden_share", "accuracy"},
    "measured": {"source", "error_db"},
    "robustness": {"hardship", "accuracy", "auroc"},
    "meshes": {"hardship", "accuracy", "auroc"},
    "scatterer_count": {"scatterers", "accuracy", "top_three_share"},
    "mstar": {"templates_per_type", "accuracy", "auroc"},
}
TABLES_ONLY = ("score_matrix", "robustness", "meshes", "mstar")


def command(study, folder, *options):
    changes = [f"--config.{option}" for option in ("budget=smoke", *options)]
    return [f"--config=ssm/{study}", f"--workdir={folder}", *changes]


def records(folder):
    return json.loads((folder / "results.json").read_text())["records"]


@pytest.mark.parametrize("study", FIELDS)
def test_every_study_runs_at_the_smoke_budget(request, tmp_path, study):
    if is_measured := study in ("measured", "mstar"):
        request.getfixturevalue("data_dir")
    assert main(command(study, tmp_path)) == 0
    found = records(tmp_path)
    assert {"anm", "ssm-anm", "speckle"} & {record["method"] for record in found}
    for record in found:
        assert FIELDS[study] <= set(record)
        assert record["data"] == ("measured" if is_measured else "simulated")
    assert ("<img" in (tmp_path / "report.html").read_text()) == (study not in TABLES_ONLY)


@pytest.mark.parametrize("solver", ["anm", "admm"])
def test_table_2_is_placed_within_a_twentieth_of_a_cell_by_either_solver(tmp_path, solver):
    assert main(command("extraction", tmp_path, f"solver={solver}")) == 0
    by_method = {record["method"]: record for record in records(tmp_path)}
    ours = by_method["anm"]
    assert ours["found_share"] == 1
    assert ours["bound_cells"] / 2 < ours["range_error_cells"] < 0.05
    assert ours["range_error_cells"] < by_method["omp-4x"]["range_error_cells"] / 4


def test_vehicles_are_recognised_in_the_field_and_not_under_heavy_noise(tmp_path):
    options = ["band.samples=128", "extraction.capacity=24", "extraction.max_rank=8", "sequences=8"]
    options += ["train_every=2", "aspects_deg=45", "methods=ssm-anm,correlation"]
    for snr_db, least, most in ((30, 0.85, 1), (-30, 0, 0.6)):
        assert main(command("field", tmp_path / str(snr_db), *options, f"snr_db={snr_db}")) == 0
        for record in records(tmp_path / str(snr_db)):
            assert least <= record["accuracy"] <= most


def test_a_run_continues_to_the_same_records(tmp_path, capsys):
    assert main(command("occlusion", tmp_path)) == 0
    whole = records(tmp_path)
    (tmp_path / "trials/hidden0.3.npz").unlink()
    assert main(command("occlusion", tmp_path)) == 0
    assert "1 of 2 parts are done" in capsys.readouterr().out
    assert records(tmp_path) == whole


def test_queries_are_paired_across_snrs_and_apart_from_the_calibration_draw():
    config = configuration.load("ssm/open_set", {"budget": "smoke"})
    low, high, other = (
        turntable.queries(config, 10, *x) for x in ((0.0,), (20.0,), (20.0, 0.0, 2))
    )
    np.testing.assert_array_equal(low.aspect_deg, high.aspect_deg)
    assert not np.isin(other.aspect_deg, high.aspect_deg).any()


def test_held_out_samples_reach_neither_the_fit_nor_the_choice(monkeypatch):
    def errors_db(pulses, given, asked, *method):
        calls.append((given, asked))
        return np.zeros(2)

    calls, config = [], configuration.load("ssm/measured", {"oversamplings": "1", "weights": "0.1"})
    monkeypatch.setattr(measured, "_errors_db", errors_db)
    measured._measure(config, "mstar", {"file": Pulses(np.ones((9, 100)), Band(1, 1, 100))}, 1)
    assert len(calls) == 2 * len(settings.sparse_methods(config))
    for (trial, validating), (given, held_out) in zip(calls[::2], calls[1::2], strict=True):
        assert held_out.sum() == 20
        assert not (held_out & (trial | validating | given)).any()
        assert not (trial & validating).any()


def test_the_order_holds_or_fails_only_beyond_the_noise():
    def verdict(*accuracies):
        rows = [
            {"method": m, "accuracy": a, "queries": 400}
            for m, a in zip("ab", accuracies, strict=True)
        ]
        return tables.order(rows, ("a", "b"))

    assert verdict(0.9, 0.8).endswith("holds.")
    assert verdict(0.8, 0.9).endswith("fails.")
    assert verdict(0.91, 0.9).endswith("is not shown.")
    assert verdict(1.0, 1.0).endswith("is not shown.")


@pytest.mark.parametrize(
    ("study", "option", "advice"),
    [
        ("snr_sweep", "solver=scs", "choose from anm, admm"),
        ("snr_sweep", "methods=ssm", "choose from speckle, ssm-anm"),
        ("snr_sweep", "types=T72,T99", "no vehicle is called 'T99'"),
        ("snr_sweep", "cpis=1", "at least 2"),
        ("snr_sweep", "snrs_db=()", "must hold something"),
        ("snr_sweep", "extraction.eta=2", "eta must be"),
        ("field", "band.samples=100000", "at most 1024"),
        ("open_set", "false_rejection=0.001", "at least 999"),
        ("occlusion", "hidden_shares=1.5", "from 0 to 0.9"),
        ("extraction", "band.samples=32", "window is too short"),
        ("measured", "sources=gotcha", "HRRPJAX_DATA is not set"),
    ],
)
def test_a_mistake_gets_one_line_and_writes_nothing(
    tmp_path, monkeypatch, capsys, study, option, advice
):
    monkeypatch.delenv("HRRPJAX_DATA", raising=False)
    assert main(command(study, tmp_path / "run", option)) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert advice in line
    assert not (tmp_path / "run").exists()


def test_every_method_resolves_a_pair_two_cells_apart(tmp_path):
    assert main(["--config=ssm/resolution", f"--workdir={tmp_path}", "--config.budget=smoke"]) == 0
    found = json.loads((tmp_path / "results.json").read_text())["records"]
    assert [x["resolved"] for x in found if x["separation_cells"] == 2] == [1] * 5
