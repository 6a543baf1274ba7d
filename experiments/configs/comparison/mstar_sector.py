"""The CROF-Net paper's Tables 10 to 12 on MSTAR: our kernel, CROF-Net and nine baselines.

    python -m experiments.run --config=comparison/mstar_sector --workdir=runs/mstar_sector

With the extra `peers`, config.methods may hold multirocket-hydra too. --config.protocol picks
another data set: see docs/experiments.md.
"""

from ml_collections import ConfigDict

from experiments.configs import recognition


def get_config() -> ConfigDict:
    """The experiment at the `cpu` budget."""
    config = recognition.get_config("rivals")
    config.title = "Recognisers side by side: few shots"
    config.methods = ("kernel", "crofnet", "svm", "knn", "template", "cnn", "resnet", "vit")
    config.methods += ("protonet", "maml", "dann", "cnn-plain")
    config.steps = 1200  # the least of each stage, for every network. With 0, each has its own.
    config.budgets.smoke.steps = 4
    config.hidden_aspect = True  # whether the kernel learns from the training rows' aspects
    config.svm_gamma = 0.0  # With 0, it follows the data.
    config.conditions = ("clean", "moved", "occluded", "noisy")
    config.open_set_episodes = 5  # at the last of the shots
    config.measures_cost = True
    config.recipe.matching.update(recognition.LEAN_ON_SHOTS)
    return config
