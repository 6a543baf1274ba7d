"""Matching of ray-traced aircraft, since the SSM-ANM paper's echoes too are from meshes.

python -m experiments.run --config=ssm/meshes --workdir=runs/ssm_meshes
"""

from ml_collections import ConfigDict

from experiments.configs.ssm import robustness


def get_config() -> ConfigDict:
    """The experiment at the `cpu` budget."""
    config = robustness.get_config()
    config.title = "Matching of traced aircraft"
    config.types = ("fighter", "trainer", "bizjet", "transport")
    config.hardships = tuple(name for name in config.hardships if name != "hidden")
    config.band.samples = 192  # for a window of 29 m
    config.sector_deg = (10.0, 60.0)  # A burst turns through 2°, and templates are as far apart.
    del config.spans_deg, config.templates.aspects, config.templates.span_deg
    del config.budgets.smoke.templates
    config.budgets.smoke.update(
        {"types": ("trainer", "drone"), "sector_deg": (10.0, 11.0), "cpi": 2}
    )
    config.budgets.smoke.hardships = ("spikes",)
    config.budgets.paper.sector_deg = (0.0, 180.0)
    return config
