"""All three systems on the built-in simulator, in one report. It needs no data.

python -m experiments.run --config=tour/simulated --workdir=runs/tour
"""

from ml_collections import ConfigDict

from experiments.configs.comparison import mstar_tracks
from experiments.configs.crofnet import demo, meshes
from experiments.configs.generation import conditioning
from experiments.configs.ssm import extraction, snr_sweep


def get_config() -> ConfigDict:
    """The experiment at the `cpu` budget."""
    config = ConfigDict({"task": "tour", "title": "A tour of hrrpjax", "budget": "cpu"})
    config.crofnet = demo.get_config()
    config.crofnet.update({"shots": (1, 5), "repeats": 0})
    config.tracks = mstar_tracks.get_config()
    config.tracks.update({"title": "Tracks and aspect", "protocols": ("field",), "episodes": 1})
    config.tracks.update({"methods": ("kernel",), "open_set_episodes": 0, "looks": (1, 2, 3, 5)})
    config.tracks.shots = (5,)
    config.meshes = meshes.get_config()
    config.meshes.update(
        {"methods": ("kernel",), "models": ("exact",), "shots": (3,), "episodes": 2}
    )
    config.meshes.aircraft = ("trainer", "bizjet", "drone")
    config.meshes.simulator.update({"rows_per_class": 40, "field_rows_per_class": 30})

    config.extraction = extraction.get_config()
    config.extraction.trials = 30
    config.matching = snr_sweep.get_config()
    config.matching.update({"cpis": (10,), "snrs_db": (0.0, 10.0, 20.0), "trials": 40})
    config.matching.methods = ("speckle", "ssm-anm", "ssm-omp", "correlation")
    config.generation = conditioning.get_config()
    config.generation.update({"conditionings": ("both",), "queries": 500})
    config.generation.ships.update({"count": 200, "training_rows": 30, "held_out_rows": 360})
    config.generation.ddpm.steps, config.generation.gan.steps = 3000, 1000

    config.budgets = {"smoke": {}, "paper": {}}
    for name in ("crofnet", "tracks", "meshes", "extraction", "matching", "generation"):
        for budget, changes in config[name].budgets.items():
            config.budgets[budget][name] = {**changes.to_dict(), "budget": budget}
        del config[name]["budgets"]
    return config
