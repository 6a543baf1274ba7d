"""The CROF-Net paper's Table 6 on its own data set, SAMPLE, which you must clone.

    python -m experiments.run --config=crofnet/sample --workdir=runs/sample

docs/data.md says where it goes. We do not hold it, and have not reproduced the paper's figures.
"""

from ml_collections import ConfigDict

from experiments.crofnet.settings import base_config


def get_config() -> ConfigDict:
    """The experiment at the `cpu` budget."""
    return base_config("CROF-Net on SAMPLE", protocol="sample")
