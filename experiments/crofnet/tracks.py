"""Tracks, known aspect, and whether the confidence is true, by `recognition.fit` and `predict`."""

import dataclasses
import functools
import importlib.util
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jax
import numpy as np
from ml_collections import ConfigDict
from sklearn.metrics import roc_auc_score

from experiments.configuration import UsageError, check_choices
from experiments.crofnet.methods import PEER
from experiments.crofnet.tables import heading
from experiments.datasets import ALL, Protocol, Shots, open_protocol
from experiments.studies import Findings, Part, Plan, Study
from experiments.summary import Record, estimate, group
from hrrpjax import ProfileSet, baselines, plots, recognition
from hrrpjax.data import with_tracks
from hrrpjax.plots.page import Section, TextTable

JOINED = "+aspect"  # after a method's name, it is joined with the aspect model as the kernel is


def study(config: ConfigDict, workdir: Path) -> Study:
    """Each of `config.methods` on each of `config.protocols`."""
    check_choices(
        "methods",
        tuple(x.removesuffix(JOINED) for x in config.methods),
        (*recognition.METHODS, PEER),
    )
    has_peer = all(map(importlib.util.find_spec, ("aeon", "torch")))
    methods = [name for name in config.methods if has_peer or not name.startswith(PEER)]
    if not methods or not config.protocols or min(*config.looks, config.episodes, 1) < 1:
        raise UsageError("config.methods, protocols, looks and episodes must all hold something")
    plan, protocols = Plan(), []
    for name in config.protocols:
        own = ConfigDict(
            config.to_dict() | {"protocol": name, "shots": () if name == "full" else config.shots}
        )
        protocols.append(protocol := open_protocol(own, workdir))
        for shots in own.shots or [ALL]:
            for episode in range(1 if protocol.has_test_set and shots == ALL else config.episodes):
                for method in methods:
                    is_open = episode < config.open_set_episodes and protocol.classes > 3
                    for unknown in (0, 2) if is_open and shots != ALL else (0,):
                        setting = {
                            "protocol": name,
                            "shots": shots,
                            "episode": episode,
                            "method": method,
                        }
                        part = functools.partial(_run, config, protocol, unknown, **setting)
                        plan["-".join(map(str, (*setting.values(), unknown)))] = part
    lead = " ".join(
        f"{name}: {x.origin}" for name, x in zip(config.protocols, protocols, strict=True)
    )
    lead += (
        " A track is a run of one class's test rows in order of aspect. Where the aspect is "
        f"known, all looks of a track have one Gaussian error of {config.aspect_error_deg:g}°."
    )
    if len(methods) < len(config.methods):
        print(missing := f"{PEER} is left out, since it needs the extra peers.")
        lead += f" {missing}"
    return Study(
        plan,
        "measured" if all(x.is_measured for x in protocols) else "simulated",
        lead,
        _sections,
        protocols[-1].fingerprint,
        [name for name in plan if PEER not in name],
    )


def cut_tracks(key: jax.Array, data: ProfileSet, looks: int, error_deg: float) -> ProfileSet:
    """Each class in order of aspect, in whole runs of `looks`, each with one error of aspect."""
    if data.aspect_deg is None:
        raise UsageError("tracks are cut by aspect, which the test rows lack")
    rows = with_tracks(
        dataclasses.replace(data, source=None).take(
            np.lexsort((data.aspect_deg, data.labelled()[0]))
        ),
        looks,
    )
    track = np.asarray(rows.track)
    errors_deg = error_deg * np.asarray(jax.random.normal(key, (track.max() + 1,)))
    rows = dataclasses.replace(rows, aspect_deg=rows.aspect_deg + errors_deg[track])
    if not (is_whole := np.bincount(track)[track] == looks).any():
        raise UsageError(f"no class has the {looks} test rows that config.looks asks for")
    return rows.take(is_whole)


def _run(
    config: ConfigDict,
    source: Protocol,
    unknown: int,
    *,
    protocol: str,
    shots: Shots,
    episode: int,
    method: str,
) -> Part:
    train, test = source.split(config.views[0], shots, episode)
    key, test_key = (
        jax.random.fold_in(jax.random.key(x), episode)
        for x in (config.seeds.training, config.seeds.corruption)
    )
    labels, names = train.labelled()
    train = train.take(~np.isin(labels, (2 * episode + np.arange(unknown)) % len(names)))
    name = method.removesuffix(JOINED)
    recogniser = recognition.fit(
        key,
        train,
        method=baselines.multirocket_hydra if name == PEER else name,
        folds=config.folds,
        hidden_aspect=method.endswith(JOINED) or None,
    ).replace(typical=())  # The protocol's rows are of one scale and spacing.
    found = [*_on_tracks(config, test_key, recogniser, test)]
    found += [] if unknown else _under_noise(config, test_key, recogniser, test)
    setting = {"protocol": protocol, "shots": shots, "episode": episode, "method": method}
    return Part([setting | own for own in found], {})


def _on_tracks(
    config: ConfigDict, key: jax.Array, recogniser: recognition.Recogniser, test: ProfileSet
) -> Iterator[dict[str, Any]]:
    for looks in config.looks:
        rows = cut_tracks(key, test, looks, config.aspect_error_deg)
        for aspect, error_deg in {"hidden": None, "known": config.aspect_error_deg}.items():
            found = recognition.predict(
                recogniser, rows, per_track=True, aspect_error_deg=error_deg
            )
            truth, own = rows.row_names()[found.rows], {"looks": looks, "aspect": aspect}
            if (is_known := np.isin(truth, recogniser.class_names)).all():
                yield own | {"condition": "clean"} | _figures(config, recogniser, found, truth)
            else:
                auroc = float(roc_auc_score(is_known, found.scores.max(1)))
                yield own | {"condition": "open-set", "auroc": auroc}


def _under_noise(
    config: ConfigDict, key: jax.Array, recogniser: recognition.Recogniser, test: ProfileSet
) -> Iterator[dict[str, Any]]:
    for snr_db in config.snrs_db:
        noisy = recognition.with_noise(key, np.abs(test.profiles), snr_db)
        found = recognition.predict(recogniser, dataclasses.replace(test, profiles=noisy))
        own = _figures(config, recogniser, found, test.row_names())
        yield {"condition": "noise", "snr_db": snr_db} | own


def _figures(
    config: ConfigDict,
    recogniser: recognition.Recogniser,
    found: recognition.Prediction,
    truth: np.ndarray,
) -> dict[str, float]:
    share = max(config.false_rejection, recogniser.least_false_rejection)
    threshold = recogniser.threshold(share) if share < 1 else -np.inf
    return {
        "accuracy": float(np.mean(found.names == truth)),
        "confidence": float(found.confidence.mean()),
        "rejected": float(np.mean(found.scores.max(1) < threshold)),
    }


def _sections(found: Findings) -> Iterator[Section]:
    of = {name: own for (name,), own in group(found.records, "condition").items()}
    errors = "± is the standard error over episodes."
    yield Section("Accuracy on tracks", f"In percent. {errors}", _table(of["clean"], "accuracy"))
    panels = {
        _setting(*setting): {
            f"{method}, {aspect} aspect": _line(rows, "looks", "accuracy")
            for (method, aspect), rows in group(own, "method", "aspect").items()
        }
        for setting, own in group(of["clean"], "protocol", "shots").items()
    }
    yield Section(
        "Accuracy against looks",
        "Means over episodes.",
        figure=plots.curves(panels, ("looks", "accuracy (%)")),
    )
    yield Section(
        "Mean confidence on tracks",
        "In percent. It should be the accuracy.",
        _table(of["clean"], "confidence"),
    )
    if "open-set" in of:
        text = "Two classes are left out of training, a different pair in each episode."
        yield Section("Open-set AUROC", f"{text} {errors}", _table(of["open-set"], "auroc", 1, 3))
    if "noise" in of:
        values = ("accuracy", "confidence", "rejected")
        rows = [
            [
                _setting(protocol, shots),
                method,
                f"{snr_db:g}",
                *(estimate(r[x] for r in own).text(100, 1) for x in values),
            ]
            for (protocol, shots, method, snr_db), own in group(
                of["noise"], "protocol", "shots", "method", "snr_db"
            ).items()
        ]
        yield Section(
            "Confidence against SNR",
            "One look with hidden aspect, in percent. The SNR is the mean power over the window, "
            "over that of added complex Gaussian noise, so at -60 dB a row holds no target. "
            "Rejection is at config.false_rejection.",
            TextTable(
                ["Training", "Method", "SNR (dB)", "Accuracy", "Mean confidence", "Rejected"], rows
            ),
        )


def _setting(protocol: str, shots: Shots) -> str:
    return f"{protocol}, {heading(shots)}"


def _line(records: list[Record], x: str, y: str) -> tuple[list[float], list[float]]:
    cells = group(records, x)
    return [x for (x,) in cells], [100 * estimate(r[y] for r in own).mean for own in cells.values()]


def _table(records: list[Record], value: str, scale: float = 100, digits: int = 1) -> TextTable:
    rows = [
        [_setting(protocol, shots), str(looks), aspect]
        + [estimate(r[value] for r in x).text(scale, digits) for x in group(own, "method").values()]
        for (protocol, shots, looks, aspect), own in group(
            records, "protocol", "shots", "looks", "aspect"
        ).items()
    ]
    return TextTable(
        ["Training", "Looks", "Aspect", *(x for (x,) in group(records, "method"))], rows
    )
