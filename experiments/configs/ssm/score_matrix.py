"""How each simulated vehicle scores against the others, with and without left vectors.

The SSM-ANM paper's Table 4.

    python -m experiments.run --config=ssm/score_matrix --workdir=runs/score_matrix
"""

from ml_collections import ConfigDict

from experiments.ssm.settings import turntable_config


def get_config() -> ConfigDict:
    """The experiment at the `cpu` budget."""
    methods = ("rsm-anm-separate", "ssm-anm-separate", "rsm-anm", "ssm-anm")
    config = turntable_config("Scores between types", "score_matrix", methods)
    config.cpi = 10
    config.snr_db = 20.0
    return config
