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
    config.crofnet.update({"shots": (5,), "episodes": 1, "repeats": 0})
    config.crofnet.simulator.rows_per_class = 70
    config.tracks = mstar_tracks.get_config()
    config.tracks.update({"title": "Tracks and aspect", "protocols": ("field",), "episodes": 1})
    config.tracks.update({"methods": ("kernel",), "open_set_episodes": 0, "looks": (1, 2, 3, 5)})
    config.tracks.shots = (5,)
    config.meshes = meshes.get_config()
    config.meshes.update(
        {"methods": ("kernel",), "models": ("exact",), "shots": (2,), "episodes": 3}
    )
    config.meshes.aircraft = ("trainer", "bizjet", "drone")
    config.meshes.simulator.update({"rows_per_class": 18, "field_rows_per_class": 10})

    config.extraction = extraction.get_config()
    config.extraction.update({"trials": 30, "oversamplings": (4,)})
    config.matching = snr_sweep.get_config()
    config.matching.update({"cpis": (10,), "snrs_db": (0.0, 10.0, 20.0), "trials": 25})
    config.matching.templates.aspects = 46
    config.matching.methods = ("speckle", "ssm-anm", "correlation")
    config.generation = conditioning.get_config()
    config.generation.update({"conditionings": ("both",), "queries": 250})
    config.generation.ships.update({"count": 100, "training_rows": 40, "held_out_rows": 240})
    # They end long before they could copy, so nothing is held out.
    small = {"size": {"channels": (24, 40)}, "held_out_share": 0.0}
    config.generation.ddpm.update(small | {"steps": 1500, "loose_share": 0.0})
    config.generation.gan.update(small | {"steps": 500, "discriminator": {"channels": (8, 16)}})

    config.budgets = {"smoke": {}, "paper": {}}
    for name in ("crofnet", "tracks", "meshes", "extraction", "matching", "generation"):
        for budget, changes in config[name].budgets.items():
            config.budgets[budget][name] = {**changes.to_dict(), "budget": budget}
        del config[name]["budgets"]
    return config
