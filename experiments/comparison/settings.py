"""The settings that comparisons share."""

from ml_collections import ConfigDict

from experiments.crofnet.settings import halve_network, mstar_config

BASELINES = ("svm", "knn", "template", "cnn", "resnet", "vit", "protonet", "maml", "dann")


def study_config(title: str, study: str, protocol: str = "sector") -> ConfigDict:
    """One of the comparison's studies, on clean rows of the target view."""
    config = mstar_config(title, protocol)
    for unused in ("paper_data", "repeats", "keep_all_checkpoints", "checkpoint_every", "together"):
        del config[unused]
    for budget in config.budgets.values():
        del budget["repeats"]
    config.update({"task": "comparison", "study": study, "views": ("target",)})
    config.trainings = ("measured", "sim+measured")
    config.conditions = ("clean",)
    config.seeds.corruption = 3
    config.effort = 1.0  # multiplies the steps of the neural baselines
    config.budgets.smoke.effort = 0.005
    return config


def comparison_config(title: str, protocol: str) -> ConfigDict:
    """All built-in methods, under every condition. `recipe` holds CROF-Net's settings."""
    config = study_config(title, "rivals", protocol)
    config.methods = ("kernel", "crofnet", *BASELINES)
    config.conditions = ("clean", "moved", "occluded", "noisy")
    config.open_set_episodes = 5  # at the last of the shots
    config.measures_cost = True
    return config


def crofnet_config(title: str, study: str) -> ConfigDict:
    """A study of CROF-Net with simulated help. The `cpu` budget halves the network's width."""
    config = study_config(title, study)
    config.update({"trainings": ("sim+measured",), "episodes": 4})
    halve_network(config)
    return config


def fault_config(title: str, condition: str) -> ConfigDict:
    """Tables 7 and 8. `repeats` are the runs of their bounds."""
    config = crofnet_config(title, "faults")
    config.trainings = ("simulated", "measured", "faulty", "sim+measured", "sim+faulty")
    config.update({"conditions": (condition,), "repeats": 1})
    config.budgets.paper.repeats = 10
    return config
