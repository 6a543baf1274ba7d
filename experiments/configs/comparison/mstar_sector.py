"""The CROF-Net paper's Tables 10 to 12 on MSTAR: our kernel, CROF-Net and nine baselines.

    python -m experiments.run --config=comparison/mstar_sector --workdir=runs/mstar_sector

With the extra `peers`, config.methods may hold multirocket-hydra too. --config.protocol picks
another data set: see docs/experiments.md.
"""

from ml_collections import ConfigDict

from experiments.comparison.settings import comparison_config


def get_config() -> ConfigDict:
    """The experiment at the `cpu` budget."""
    return comparison_config("Recognisers side by side: few shots", "sector")
