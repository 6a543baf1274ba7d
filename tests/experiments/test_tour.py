import json

from experiments import tour
from experiments.run import main


def test_the_tour_puts_every_stop_in_one_report(tmp_path):
    options = [
        "budget=smoke",
        "crofnet.shots=1",
        "matching.methods=ssm-anm",
        "generation.models=gan",
    ]
    command = ["--config=tour/simulated", f"--workdir={tmp_path}"]
    assert main(command + [f"--config.{option}" for option in options]) == 0
    records = json.loads((tmp_path / "results.json").read_text())["records"]
    assert {(record["stop"], record["data"]) for record in records} == {
        (x, "simulated") for x in tour.STOPS
    }
    page = (tmp_path / "report.html").read_text().replace("&#39;", "'")
    for name, (_, chosen) in tour.STOPS.items():
        assert "figures mean nothing" in (tmp_path / name / "report.html").read_text()
        assert all(f"<h2>{title}" in page for title in chosen)
