"""The default matcher beside correlation, on measured MSTAR profiles.

It needs the target view under HRRPJAX_DATA, as docs/experiments.md describes.

    python -m experiments.run --config=ssm/mstar --workdir=runs/ssm_mstar
"""

from ml_collections import ConfigDict


def get_config() -> ConfigDict:
    """The experiment at the `cpu` budget."""
    config = ConfigDict({"task": "ssm", "study": "mstar", "budget": "cpu"})
    config.title = "Matching of measured profiles"
    config.seeds = {}  # Nothing is drawn at random.
    config.types = ("T72", "BMP2", "BTR70", "2S1")
    config.templates_per_type = (30, 60, 120, 230)
    config.budgets = {"smoke": {"templates_per_type": (30,)}, "paper": {}}
    return config
