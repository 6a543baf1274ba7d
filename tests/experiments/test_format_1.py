import json
import tarfile
from pathlib import Path

import pytest

from experiments import configuration, migration, workdir
from experiments.run import main

SMALL = ["simulator.rows_per_class=2", "simulator.field_rows_per_class=6"]
RIVALS = [*SMALL, "protocol=field", "methods=svm,knn,crofnet", "shots=2", "trainings=measured"]
RIVALS += ["open_set_episodes=0", "measures_cost=false", "episodes=2"]
GENERATORS = ["conditionings=both", "ddpm.steps=6", "gan.steps=6", "checkpoint_every=3"]
GENERATORS += ["ddpm.learning_rate=0.1", "gan.learning_rate=0.1", "ships.count=20"]


@pytest.mark.parametrize(
    ("folder", "name", "options", "done"),
    [
        ("shots", "crofnet/demo", [*SMALL, "shots=1", "repeats=0"], "1 of 2"),
        ("rivals", "comparison/mstar_sector", RIVALS, "3 of 6"),
        ("generators", "generation/conditioning", GENERATORS, "1 of 3"),
    ],
)
def test_an_unfinished_folder_continues_to_the_records_of_its_release(
    tmp_path, capsys, folder, name, options, done
):
    """Each lacks its last trials. Its results.json is that of the unbroken run."""
    with tarfile.open(Path(__file__).with_name("format_1") / "unfinished.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    results = tmp_path / folder / "results.json"
    released = json.loads(results.read_text())["records"]
    command = [f"--config={name}", f"--workdir={results.parent}"]
    command += [f"--config.{option}" for option in ("budget=smoke", *options)]
    assert main(command) == 0
    assert f"{done} parts are done" in capsys.readouterr().out
    records = json.loads(results.read_text())["records"]
    for ours, theirs in zip(records, released, strict=True):
        assert ours == {
            k: pytest.approx(x, 1e-3) if type(x) is float else x for k, x in theirs.items()
        }
    assert main([*command, "--config.seeds.training=5"]) == 2


def test_a_released_comparison_keeps_its_methods_and_a_tour_its_alignment(tmp_path):
    def begun(name, stored):
        (tmp_path / "config.json").write_text(json.dumps({"format_version": 1, "config": stored}))
        return migration.as_begun(configuration.load(name, {}), tmp_path)

    config = begun("comparison/mstar_sector", {"task": "comparison", "methods": []})
    assert (len(config.methods), config.steps, config.svm_gamma) == (11, 0, 20)
    tour = begun("tour/simulated", {"task": "tour", "crofnet": {"task": "crofnet"}})
    assert tour.crofnet.alignment == "none"
    assert ("tracks" in tour, config.hidden_aspect) == (False, False)


@pytest.mark.parametrize("budget", ["smoke", "cpu", "paper"])
def test_a_released_tour_continues_at_its_own_sizes(tmp_path, budget):
    released = json.loads((Path(__file__).with_name("format_1") / "tours.json").read_text())[budget]
    (tmp_path / "config.json").write_text(json.dumps(released))
    config = migration.as_begun(configuration.load("tour/simulated", {"budget": budget}), tmp_path)
    with workdir.claim(tmp_path, config.to_dict()):
        assert config.generation.ships.to_dict() == released["config"]["generation"]["ships"]
