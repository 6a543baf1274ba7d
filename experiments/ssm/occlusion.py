"""Accuracy when part of the target is under cover."""

import functools
from collections.abc import Iterator
from pathlib import Path

from ml_collections import ConfigDict

from experiments.configuration import UsageError
from experiments.ssm import settings, tables, turntable
from experiments.ssm.matchers import Described, score
from experiments.studies import Findings, Part, Plan, Study
from hrrpjax import plots
from hrrpjax.plots.page import Section

ORIGIN = (
    f"{turntable.ORIGIN} Cover silences a share of the query's scattering centres, from a random "
    f"side. The paper leaves this problem open, and has no figures. {settings.KEY}"
)


def study(config: ConfigDict, workdir: Path) -> Study:
    """A part for each hidden share."""
    settings.check(config)
    if not all(0 <= share <= 0.9 for share in config.hidden_shares):
        raise UsageError("config.hidden_shares must lie from 0 to 0.9")
    library = functools.cache(lambda: Described(config, turntable.templates(config, config.cpi)))

    def measure(share: float) -> Part:
        queries = Described(config, turntable.queries(config, config.cpi, config.snr_db, share))
        setting = {"hidden_share": share, "snr_db": config.snr_db, "cpi": config.cpi}
        records = [
            {"method": method, **setting, **score(method, library(), queries).accuracy(queries)}
            for method in config.methods
        ]
        return Part(records, {})

    parts: Plan = {
        f"hidden{share}": functools.partial(measure, share) for share in config.hidden_shares
    }
    return settings.as_study(config, parts, ORIGIN, sections)


def sections(config: ConfigDict, found: Findings) -> Iterator[Section]:
    """The table and its curves."""
    lines = tables.lines(found.records, "hidden_share", "accuracy")
    yield Section(
        "Accuracy under cover",
        f"At {config.snr_db:g} dB, with standard errors. The method marked occluded has the score "
        "that does not mind missing scatterers. Its templates are the same.",
        tables.by_method(found.records, "hidden_share", "{:.0%} hidden", tables.accuracy),
        plots.curves({"": lines}, ("hidden share of the target", "accuracy")),
    )
