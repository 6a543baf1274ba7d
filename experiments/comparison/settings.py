"""The settings that comparisons share."""

from ml_collections import ConfigDict

from experiments.crofnet.settings import base_config


def comparison_config(title: str, protocol: str) -> ConfigDict:
    """The built-in methods on the target view. `recipe` holds CROF-Net's settings."""
    config = base_config(title, protocol)
    for unused in ("trainings", "repeats", "keep_all_checkpoints"):
        del config[unused]
    for budget in config.budgets.values():
        del budget["repeats"]
    config.task = "comparison"
    config.methods = ("kernel", "crofnet", "svm", "knn", "template")
    config.conditions = ("clean", "moved", "occluded", "noisy")
    config.open_set_episodes = 5  # at the last of the shots
    config.seeds.corruption = 3
    return config
