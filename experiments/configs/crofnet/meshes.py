"""What a CAD model is worth to a few-shot recogniser, as the model gets worse. It needs no data.

    python -m experiments.run --config=crofnet/meshes --workdir=runs/meshes

Both domains are simulated by rays. The field, which stands in for measurements, is the full trace
of detailed aircraft through a noisy sensor.
"""

from ml_collections import ConfigDict

from experiments.configs import recognition


def get_config() -> ConfigDict:
    """The experiment at the `cpu` budget."""
    config = recognition.get_config("meshes")
    config.title = "What a CAD model is worth"
    for unused in (
        "protocol",
        "views",
        "alignment",
        "trainings",
        "files",
        "conditions",
        "realigns",
    ):
        del config[unused]
    del config["effort"], config.budgets.smoke["effort"], config.seeds["corruption"]
    config.aircraft = ("fighter", "trainer", "bizjet", "transport", "drone")
    config.methods = ("kernel", "crofnet")
    # The number is the error of the model's sizes, in percent. A coarse one has one bounce too.
    config.models = ("exact", "detailed 3", "detailed 10", "one-bounce 0")
    config.models += ("coarse 0", "coarse 3", "coarse 10")
    config.depression_deg = -5.0
    config.snr_db = 20.0  # of the field
    config.episodes = 4
    config.simulator.update({"rows_per_class": 105, "field_rows_per_class": 100})
    config.recipe.update({"simulated_epochs": 14, "epochs": 120})
    config.recipe.backbone.update(recognition.HALF_WIDTH)
    smoke = {"aircraft": ("trainer", "drone"), "models": ("coarse 3",), "shots": (1,)}
    config.budgets.smoke.update(
        smoke | {"simulator": {"rows_per_class": 3, "field_rows_per_class": 3}}
    )
    return config
