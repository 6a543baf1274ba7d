"""Our kernel recogniser beside CROF-Net and classical methods, on a few measured MSTAR profiles.

    python -m experiments.run --config=comparison/mstar_sector --workdir=runs/comparison

With the extra `peers`, config.methods may hold multirocket-hydra too.
"""

from ml_collections import ConfigDict

from experiments.comparison.settings import comparison_config


def get_config() -> ConfigDict:
    """The experiment at the `cpu` budget."""
    return comparison_config("Recognisers on measured MSTAR profiles: few shots", "sector")
