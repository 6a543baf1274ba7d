"""One look and several, with hidden and known aspect, on measured MSTAR profiles, beside the peer.

    python -m experiments.run --config=comparison/mstar_tracks --workdir=runs/tracks

The peer runs if the extra `peers` is installed. --config.protocols=tuning picks the tuning sector.
"""

from ml_collections import ConfigDict


def get_config() -> ConfigDict:
    """The experiment at the `cpu` budget."""
    config = ConfigDict({"task": "crofnet", "study": "tracks", "budget": "cpu"})
    config.title = "Tracks and aspect on measured MSTAR profiles"
    config.protocols = ("full", "sector")
    config.views = ("target",)
    config.shots = (10,)  # of every protocol but `full`
    config.episodes = 10
    config.open_set_episodes = 5
    # After `+aspect`, a method is joined with the aspect model as the kernel is.
    config.methods = ("kernel", "multirocket-hydra", "multirocket-hydra+aspect")
    config.folds = 10  # of each method's calibration
    config.looks = (1, 5, 10)
    config.aspect_error_deg = 5.0
    config.snrs_db = (30.0, 20.0, 10.0, 5.0, 0.0, -60.0)
    config.false_rejection = 0.05
    config.seeds = {"split": 0, "training": 1, "simulator": 2, "corruption": 3}
    config.simulator = {"rows_per_class": 1, "field_rows_per_class": 56}
    config.files = {"measured": "", "simulated": "", "test": ""}  # of the protocol `files`
    smoke = {"episodes": 1, "open_set_episodes": 0, "shots": (3,), "folds": 2, "looks": (1, 5)}
    smoke |= {"methods": ("knn",), "snrs_db": (0.0,), "simulator": {"field_rows_per_class": 12}}
    config.budgets = {"smoke": smoke, "paper": {}}
    return config
