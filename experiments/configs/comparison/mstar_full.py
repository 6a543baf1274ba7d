"""The same recognisers, trained on all measured MSTAR profiles at 17° and tested at 15°.

python -m experiments.run --config=comparison/mstar_full --workdir=runs/comparison_full
"""

from ml_collections import ConfigDict

from experiments.configs import recognition


def get_config() -> ConfigDict:
    """The experiment at the `cpu` budget."""
    config = recognition.get_config("rivals")
    config.title = "Recognisers on measured MSTAR profiles: 17° to 15°"
    config.protocol = "full"
    config.trainings = ("measured",)
    config.shots = ()
    config.episodes = 1
    config.methods = ("kernel", "crofnet", "svm", "knn", "template", "cnn", "resnet", "vit")
    config.methods += ("protonet", "maml", "dann", "cnn-plain")
    config.steps = 1200  # the least of each stage, for every network. With 0, each has its own.
    config.budgets.smoke.steps = 4
    config.hidden_aspect = True  # whether the kernel learns from the training rows' aspects
    config.svm_gamma = 0.0  # With 0, it follows the data.
    config.conditions = ("clean", "moved", "occluded", "noisy")
    config.open_set_episodes = 0
    config.measures_cost = False
    config.recipe.epochs = 120
    config.recipe.matching.update(recognition.LEAN_ON_SHOTS)
    return config
