"""Each baseline beside variants of itself that differ in one setting."""

import functools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ml_collections import ConfigDict

from experiments.configuration import UsageError, check_choices
from experiments.crofnet import methods as known
from experiments.crofnet import tables
from experiments.crofnet.trials import Trial, compare, each_method
from experiments.studies import Study
from experiments.summary import Record
from hrrpjax.data import Method
from hrrpjax.plots.page import Section
from hrrpjax.signal import Augmentation

_ARGUMENTS: dict[str, dict[str, tuple[float, ...]]] = {
    "svm": {"penalty": (1.0, 3.0, 100.0), "gamma": (2.0, 5.0, 10.0, 50.0)},
    "knn": {"neighbours": (3, 5, 9)},
    "template": {"reach": (1, 2, 8)},
    "maml": {"inner_rate": (0.03,)},
    "dann": {"strength": (0.02, 1.0)},
}
_NETWORKS: dict[str, dict[str, tuple[Any, ...]]] = {
    "cnn": {"stem_width": (15, 63), "is_pooled": (False, True)},
    "resnet": {"stem_width": (15, 63), "is_pooled": (False, True)},
    "vit": {"patch": (8, 16, 32)},
    "protonet": {"stem_width": (15, 63), "is_pooled": (False, True)},
    "maml": {"stem_width": (15, 63)},
}
# These settings do nothing without simulated rows, and they alone are tried with them.
_FOR_SIMULATED = ("simulated_share", "strength")


def study(config: ConfigDict, workdir: Path) -> Study:
    """Each of `config.methods`, and after it its variants."""
    if config.protocol in ("sector", "full"):
        raise UsageError("those are MSTAR's test rows: tune with --config.protocol=tuning")
    check_choices("methods", config.methods, (*known.CLASSICAL, *known.NEURAL))
    methods: dict[str, Method] = {
        f"{name}{': ' * bool(change)}{change}": functools.partial(known.find(config, name), **kw)
        for name in config.methods
        for change, kw in _variants(config, name)
    }
    return compare(config, workdir, methods, sections, _trials(config, [*methods]))


def _trials(config: ConfigDict, names: list[str]) -> list[Trial]:
    """A variant is tried in the training that it bears on, and its baseline wherever one is."""
    wanted = set()
    for base, _, change in (name.partition(": ") for name in names if ": " in name):
        is_helped = base == "dann" or change.startswith(_FOR_SIMULATED)
        training = "sim+measured" if is_helped else "measured"
        wanted |= {(base, training), (f"{base}: {change}", training)}
    return [x for x in each_method(config, names) if (x.method, x.training) in wanted]


def sections(config: ConfigDict, records: list[Record]) -> Iterator[Section]:
    """Each variant against its baseline."""
    bases = {record["method"]: record["method"].partition(":")[0] for record in records}
    return (section for _, section in tables.accuracies(records, bases, "the method's defaults"))


def _variants(config: ConfigDict, name: str) -> Iterator[tuple[str, dict[str, Any]]]:
    yield "", {}
    for argument, values in _ARGUMENTS.get(name, {}).items():
        yield from ((f"{argument} {x:g}", {argument: x}) for x in values)
    if name not in known.NEURAL:
        return
    network, own = known.default(name, "network"), known.schedule(config, name)
    for field, sizes in _NETWORKS.get(name, {}).items():
        for size in (x for x in sizes if x != getattr(network, field)):
            yield f"{field} {size}", {"network": network.clone(**{field: size})}
    changes: dict[str, dict[str, Any]] = {
        "a third of the rate": {"learning_rate": own.learning_rate / 3},
        "thrice the rate": {"learning_rate": own.learning_rate * 3},
        "twice the steps": {"epochs": 2 * own.epochs, "min_steps": 2 * own.min_steps},
    }
    if name != "dann":  # which has the CNN's network and augmentation
        changes["no augmentation"] = {"augmentation": Augmentation.none()}
    if name in ("cnn", "resnet", "vit", "dann"):
        for share in sorted({0.0, 0.25} - {own.simulated_share}):
            changes[f"simulated_share {share:g}"] = {"simulated_share": share}
    yield from ((change, {"schedule": own._replace(**x)}) for change, x in changes.items())
