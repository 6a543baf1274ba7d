import json

from experiments.run import main


def records(workdir, name, *options):
    command = [f"--config={name}", f"--workdir={workdir}", "--config.budget=smoke", *options]
    assert main(command) == 0
    return json.loads((workdir / "results.json").read_text())["records"]


def test_each_cad_model_is_paired_with_none(tmp_path):
    found = records(tmp_path, "crofnet/meshes", "--config.methods=knn")
    assert [(x["model"], x["data"]) for x in found] == [
        ("none", "simulated"),
        ("coarse 3", "simulated"),
    ]
    assert "Gain from a CAD model" in (tmp_path / "report.html").read_text()


def test_edges_bring_the_plate_nearer_to_the_full_wave_table(tmp_path, data_dir):
    found = records(tmp_path, "simulator/full_wave", "--config.bodies=plate", "--config.every=6")
    errors = {x["method"]: x["error_db"] for x in found if x["polarisation"] == "VV"}
    assert errors["ours"] < 1 < errors["no edges"]
