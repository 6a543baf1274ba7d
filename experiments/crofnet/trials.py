"""One trial fits a method on an episode, and scores it under each condition."""

import functools
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np
from ml_collections import ConfigDict
from sklearn.metrics import roc_auc_score

from experiments.configuration import UsageError, check_choices
from experiments.crofnet import conditions
from experiments.crofnet.methods import PEER
from experiments.crofnet.settings import width_note
from experiments.datasets import ALL, Protocol, Shots, open_protocol
from experiments.studies import Part, Plan, Study
from experiments.summary import Record
from hrrpjax import ProfileSet, metrics, recognition
from hrrpjax.data import Classifier, Method, Scored, in_chunks
from hrrpjax.plots.page import Section
from hrrpjax.signal import unit_length
from hrrpjax.training import fingerprint

_TIMINGS = 31


class Trial(NamedTuple):
    """What is fitted. With a `fault`, the shots have it too. An open set lacks two classes."""

    view: str
    training: str
    shots: Shots
    episode: int
    method: str = "crofnet"
    fault: str | None = None
    is_open_set: bool = False


def each_method(config: ConfigDict, names: Iterable[str]) -> list[Trial]:
    """Each method in each setting. The simulated rows resemble the target view alone."""
    return [
        Trial(view, training, shots, episode, name)
        for view in config.views
        for training in config.trainings
        if view == "target" or training == "measured"
        for episode in range(config.episodes)
        for shots in config.shots or [ALL]
        for name in names
    ]


def open_data(
    config: ConfigDict, workdir: Path, trials: list[Trial], trainings: tuple[str, ...]
) -> Protocol:
    """Check what every study of recognition needs of its config, and then open its data."""
    check_choices("alignment", (config.alignment,), tuple(conditions.ALIGNMENTS))
    check_choices("trainings", config.trainings, trainings)
    if min(config.shots, default=1) < 1:
        raise UsageError("config.shots must be at least 1")
    if not trials:
        raise UsageError("nothing to run: check config.views, trainings and episodes")
    return open_protocol(config, workdir)


def lead(config: ConfigDict, protocol: Protocol) -> str:
    """A report's first paragraph: what the data is, and what is done to it."""
    return (
        f"{protocol.origin} {conditions.ALIGNMENTS[config.alignment]} Each test row is labelled on "
        f"its own, with no aspect given. {width_note(config)}"
    ).strip()


def episode_key(seed: int, trial: Trial) -> jax.Array:
    """All settings and methods of an episode start from one key, so they can be paired."""
    return jax.random.fold_in(jax.random.key(seed), trial.episode)


def training_sets(
    config: ConfigDict, protocol: Protocol, trial: Trial
) -> tuple[ProfileSet | None, ProfileSet | None]:
    """The aligned measured and simulated rows that `trial` trains on."""
    shots, _ = protocol.split(trial.view, trial.shots, trial.episode)
    return (
        None if trial.training == "simulated" else conditions.aligned(config, shots),
        None if trial.training == "measured" else conditions.aligned(config, protocol.simulate()),
    )


def compare(
    config: ConfigDict,
    workdir: Path,
    methods: Mapping[str, Method],
    sections: Callable[[ConfigDict, list[Record]], Iterable[Section]],
    trials: list[Trial] | None = None,
    trainings: tuple[str, ...] = ("measured", "sim+measured"),
) -> Study:
    """A study with a part for each of `trials`, which by default are `each_method`'s.

    With `config.measures_cost`, each method's last trial of the first episode is timed, alone.
    """
    check_choices("conditions", config.conditions, tuple(conditions.DESCRIPTIONS))
    if not config.conditions or not config.effort > 0:
        raise UsageError("config.conditions must hold something, and config.effort be positive")
    trials = each_method(config, methods) if trials is None else trials
    protocol = open_data(config, workdir, trials, trainings)
    if config.get("open_set_episodes") and protocol.classes < 4:
        raise UsageError("an open set needs four classes: set --config.open_set_episodes=0")

    # Methods go by number, since their names may not suit a file.
    named = {"-".join(map(str, (*x[:4], [*methods].index(x.method), *x[5:]))): x for x in trials}
    firsts = {x.method: name for name, x in named.items() if not x.episode and not x.is_open_set}
    timed = {*firsts.values()} if config.get("measures_cost") else set()
    parts: Plan = {
        name: functools.partial(_run, config, protocol, methods[x.method], x, name in timed)
        for name, x in named.items()
    }
    own = [Path(x).read_text("utf-8") for x in config.get("methods", ()) if x.endswith(".py")]
    return Study(
        parts,
        protocol.data,
        lead(config, protocol),
        lambda found: sections(config, [*found.records]),
        fingerprint((protocol.fingerprint, own)),
        ()
        if own or PEER in methods
        else {*named} - timed,  # Other code may not be safe in threads.
    )


def feature_scores(
    trained_on: jax.Array | np.ndarray, found: jax.Array | np.ndarray, test: ProfileSet
) -> dict[str, float]:
    """D_shift, raw and at unit length, and S_intra. `found` are the features of the rows `test`."""
    labels, names = test.labelled()
    return {
        "d_shift": float(metrics.feature_shift(trained_on, found)),
        "d_shift_unit": float(metrics.feature_shift(unit_length(trained_on), unit_length(found))),
        "s_intra": float(metrics.intra_class_similarity(found, labels, len(names))),
    }


def _run(
    config: ConfigDict, protocol: Protocol, method: Method, trial: Trial, is_costed: bool
) -> Part:
    shots, test = protocol.split(trial.view, trial.shots, trial.episode)
    seeds = config.seeds.training, config.seeds.corruption, config.seeds.corruption + 1
    key, test_key, shot_key = (episode_key(seed, trial) for seed in seeds)
    under = functools.partial(conditions.under, config)
    sets = [under(shot_key, shots, trial.fault or "clean")]
    if trial.training.startswith("sim"):
        sets.append(under(shot_key, protocol.simulate(), "clean"))
    clean = under(test_key, test, "clean")
    if trial.is_open_set:
        figures = [_open_set(key, method, sets, clean, trial.episode)]
    else:
        classify, names = method(key, *sets), [trial.fault] if trial.fault else config.conditions
        tests = {name: under(test_key, test, name) for name in names}
        figures = [*_scores(classify, next(filter(len, sets)), tests)]
        figures += [_cost(classify, clean.profiles[:1])] if is_costed else []
    setting = {name: getattr(trial, name) for name in Trial._fields[:5]}
    return Part([setting | own for own in figures], {})


def _scores(
    classify: Classifier, train: ProfileSet, tests: Mapping[str, ProfileSet]
) -> Iterator[dict[str, Any]]:
    trained_on = functools.cache(lambda: in_chunks(classify, train.profiles).features)
    for condition, test in tests.items():
        found: Scored = in_chunks(classify, test.profiles)
        is_right = np.asarray(found.scores).argmax(1) == test.labels
        shares = found.probabilities
        yield {
            "condition": condition,
            "accuracy": float(is_right.mean()),
            "ece": None
            if shares is None
            else metrics.calibration_error(np.max(shares, 1), is_right),
            **(
                {} if found.features is None else feature_scores(trained_on(), found.features, test)
            ),
        }


def _open_set(
    key: jax.Array, method: Method, sets: list[ProfileSet], test: ProfileSet, episode: int
) -> dict[str, Any]:
    names = test.labelled()[1]
    unknown = [names[(2 * episode + k) % len(names)] for k in range(2)]
    known = [name for name in names if name not in unknown]
    classify = method(
        key, *(x.take(np.isin(x.row_names(), known)).with_classes(known) for x in sets)
    )
    best = in_chunks(classify, test.profiles).scores.max(1)
    auroc = roc_auc_score(np.isin(test.row_names(), known), best)
    return {"condition": "open-set", "left_out": ", ".join(unknown), "auroc": float(auroc)}


def _cost(classify: Classifier, profile: np.ndarray) -> dict[str, Any]:
    """Of labelling one profile `(1, cells)`."""

    def milliseconds() -> float:
        start = time.perf_counter()
        jax.block_until_ready(classify(profile))
        return 1e3 * (time.perf_counter() - start)

    model = classify.model if isinstance(classify, recognition.Recogniser) else classify
    is_traceable = not jax.tree_util.all_leaves([model])
    return {
        "condition": "cost",
        "parameters": metrics.count_parameters(model) if is_traceable else None,
        "flops": metrics.count_flops(classify, profile) if is_traceable else None,
        "latency_ms": float(np.median([milliseconds() for _ in range(_TIMINGS)])),
    }
