"""`fit` and `predict` as whole commands, beside warm calls of aeon's MultiRocket-Hydra.

python -m benchmarks.recognition --json recognition.json    (needs the extra `peers`)

The rows are MSTAR's target view if `HRRPJAX_DATA` is set, and else as many simulated ones.
"""

import functools
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, cast

import jax
import numpy as np
from aeon.classification.convolution_based import MultiRocketHydraClassifier

import hrrpjax
from benchmarks import timing
from hrrpjax import ProfileSet, kernel, metrics, recognition, sim
from hrrpjax.data.groups import in_turns
from hrrpjax.devices import count_cores

_START_UP = "import jax.numpy as j; j.zeros(1).block_until_ready()"
_FEW, _LOOKS, _PEER_LOOKS = 100, 100, 10


def _sets() -> tuple[str, ProfileSet, ProfileSet]:
    if folder := os.environ.get("HRRPJAX_DATA"):
        train, test = (hrrpjax.load(Path(folder, f"mstar/target_{x}deg.npz")) for x in (17, 15))
        return "measured", train, test
    vehicles = {name: sim.vehicle(name) for name in sim.MSTAR_CLASSES}
    train, test = (
        sim.simulate(jax.random.key(n), vehicles, np.linspace(0, 360, n)) for n in (275, 243)
    )
    return "simulated", train, test


def _commands(train: ProfileSet, test: ProfileSet, folder: Path) -> dict[str, float]:
    """Each in a process of its own, with no cache of compiled programs."""
    few = train.take(in_turns(train.labelled()[0], np.arange(len(train)))[:_FEW])
    for name, data in {"train": train, "test": test, "few": few, "one": test.take([0])}.items():
        hrrpjax.save(folder / f"{name}.npz", data)
    commands = {
        "start_up": ["-c", _START_UP],
        "fit": ["-m", "hrrpjax", "fit", "train.npz", "--out", "model"],
        "predict": ["-m", "hrrpjax", "predict", "model", "test.npz", "--out", "labels.csv"],
        "first_fit": ["-m", "hrrpjax", "fit", "few.npz", "--out", "few"],
        "predict_one": ["-m", "hrrpjax", "predict", "model", "one.npz", "--out", "label.csv"],
    }
    environment = os.environ | {"JAX_ENABLE_COMPILATION_CACHE": "0"}

    def seconds(words: list[str]) -> float:
        options: Any = {"cwd": folder, "env": environment, "stdout": subprocess.DEVNULL}
        return timing.seconds(lambda: subprocess.check_call([sys.executable, *words], **options))

    rounds = [[seconds(words) for words in commands.values()] for _ in range(3)]
    return dict(zip(commands, np.median(rounds, 0).tolist(), strict=True))


def _looks(recogniser: recognition.Recogniser, test: ProfileSet) -> dict[str, float]:
    rows = [test.take([x]) for x in _spread(test, _LOOKS)]
    state = recognition.tracks.init(recogniser)
    model = cast(kernel.KernelModel, recogniser.model)
    ways = {
        "look": lambda x: recognition.predict(recogniser, x),
        "look_update": lambda x: recognition.tracks.update(recogniser, state, x.profiles[0]),
        "look_scores": lambda x: kernel.scores(model, x.profiles),
    }
    return {name: _each(way, rows) for name, way in ways.items()}


def _peer(train: ProfileSet, test: ProfileSet) -> tuple[dict[str, float], float]:
    """On all cores, with unit-length rows in memory, after a small fit in which Numba compiles."""
    rows, others = (
        hrrpjax.signal.unit_length(x.profiles)[:, None].astype(float) for x in (train, test)
    )
    model = MultiRocketHydraClassifier(n_jobs=count_cores(), random_state=0)
    some = _spread(train, _FEW)
    model.fit(rows[some], train.row_names()[some]).predict(others[:2])
    found = list[np.ndarray]()
    times = {
        "fit": timing.seconds(lambda: model.fit(rows, train.row_names())),
        "predict": timing.seconds(lambda: found.append(model.predict(others))),
        "look": _each(model.predict, [others[[x]] for x in _spread(test, _PEER_LOOKS)]),
    }
    return times, float(np.mean(found[0] == test.row_names()))


def _spread(data: ProfileSet, count: int) -> np.ndarray:
    return np.linspace(0, len(data) - 1, count).astype(int)


def _each(function: Any, items: list[Any]) -> float:
    """The median time of a call, which leaves out the first one's compilation."""
    return float(np.median([timing.seconds(functools.partial(function, x)) for x in items]))


def measure() -> dict[str, Any]:
    """The commands, single looks in a running program, and the peer, one after another."""
    kind, train, test = _sets()
    with tempfile.TemporaryDirectory() as folder:
        ours = _commands(train, test, Path(folder))
        recogniser = recognition.load_recogniser(Path(folder, "model"))
    ours |= _looks(recogniser, test)
    found = recognition.predict(recogniser, test)
    is_right, (peer, accuracy) = found.names == test.row_names(), _peer(train, test)
    return {
        "ratios": {name: peer[name] / ours[name] for name in peer},
        "start_ups": {x: ours[x] / ours["start_up"] for x in ("first_fit", "predict_one")},
        "seconds": ours,
        "peer_seconds": peer,
        "accuracy": {"ours": float(is_right.mean()), "peer": accuracy},
        "calibration_error": metrics.calibration_error(found.confidence, is_right),
        "rows": {"kind": kind, "train": len(train), "test": len(test)},
    }


if __name__ == "__main__":
    timing.main(__doc__, measure)
