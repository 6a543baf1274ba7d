"""The CROF-Net paper's Table 8: test profiles with pulse noise at 5 dB.

    python -m experiments.run --config=crofnet/pulse_noise --workdir=runs/pulse_noise

It runs on MSTAR. --config.protocol picks another data set: see docs/experiments.md.
"""

from ml_collections import ConfigDict

from experiments.comparison.settings import fault_config


def get_config() -> ConfigDict:
    """The experiment at the `cpu` budget."""
    return fault_config("CROF-Net under pulse noise", "noisy")
