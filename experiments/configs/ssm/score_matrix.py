"""How each simulated vehicle scores against the others, with and without left vectors.

The SSM-ANM paper's Table 4.

    python -m experiments.run --config=ssm/score_matrix --workdir=runs/score_matrix
"""

from ml_collections import ConfigDict

from experiments.configs import matching


def get_config() -> ConfigDict:
    """The experiment at the `cpu` budget."""
    config = matching.get_config()
    config.title = "Scores between types"
    config.study = "score_matrix"
    config.methods = (
        "rsm-anm-paper",
        "ssm-anm-paper",
        "rsm-anm-separate",
        "ssm-anm-separate",
        "rsm-anm",
        "ssm-anm",
    )
    config.cpi = 10
    config.snr_db = 20.0
    return config
