"""The SSM-ANM paper's methods on its own kind of target, by the number of scatterers.

python -m experiments.run --config=ssm/scatterer_count --workdir=runs/scatterer_count
"""

from ml_collections import ConfigDict

from experiments.configs import matching
from experiments.ssm.settings import CONTROL, PAPERS, VECTORS


def get_config() -> ConfigDict:
    """The experiment at the `cpu` budget."""
    config = matching.get_config()
    config.title = "Recognition against the number of scatterers"
    config.study = "scatterer_count"
    config.methods = ("speckle", "ssm-anm", *PAPERS, VECTORS, CONTROL)
    del config.types
    config.type_count = 4
    config.scatterers = (4, 8, 16, 64)
    config.cpi = 10
    config.snrs_db = (0.0, 20.0)
    config.trials = 100
    config.budgets.smoke.update({"scatterers": (2,), "snrs_db": (20.0,)})
    config.budgets.smoke.methods = ("ssm-anm", VECTORS)
    config.budgets.paper.trials = 200
    return config
