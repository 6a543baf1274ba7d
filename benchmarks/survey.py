"""Every command, with an empty cache and a filled one, and on ten times as much.

python -m benchmarks.survey --json survey.json

The data is simulated, by radars that no default was chosen on. It needs Linux or macOS.
"""

import re
import tempfile
from pathlib import Path
from typing import Any

from benchmarks import timing
from benchmarks.commands import cost
from benchmarks.sweeps import with_cache

_RADAR = "--classes T62 M35 ZSU23 D7 --bandwidth-hz 400e6 --cells 160"
_BURSTS = "bursts --classes T62 M35 ZSU23 D7 --bandwidth-hz 750e6 --cells 96 --pulses 8"

# What each is given, and its arguments. The numbers in braces grow. Later ones read earlier files.
COMMANDS = {
    "simulate": ("{300} profiles", f"{_RADAR} --count {{75}} --out rows.npz"),
    "simulate bursts": ("{80} bursts", "--count {20} --out bursts.npz"),
    "simulate ships": ("{600} profiles", "--ships {20} --count 30 --out ships.npz"),
    "simulate ships --ships 1": ("{12} profiles", "--count {12} --out few.npz"),
    "simulate aircraft": ("{6} aspects", "--classes drone --count {6} --out drone.npz"),
    "convert": ("{300} rows", "rows.npz --out copy.npz"),
    "inspect": ("{300} rows", "rows.npz --out rows.png"),
    "fit": ("{300} rows", "rows.npz --out model"),
    "fit --method svm": ("{300} rows", "rows.npz --out svm"),
    "predict": ("{300} rows", "model rows.npz --out labels.csv"),
    "predict --per-track": ("{300} rows", "model rows.npz --tracks 5 --out tracks.csv"),
    "evaluate": ("{300} rows", "model rows.npz --out report.html"),
    "cross-validate": ("{300} rows", "rows.npz --out folds.html"),
    "export": ("a model of {300} rows", "model --out model.jax"),
    "scatterers": ("{80} bursts", "bursts.npz --out scatterers.csv"),
    "library": ("{80} bursts", "bursts.npz --out library"),
    "match": ("{80} bursts, as many templates", "library bursts.npz --out matches.csv"),
    "fit-generator": ("{600} rows, {100} steps", "ships.npz --steps {100} --out ddpm"),
    "sample": ("{300} rows", "ddpm --length-m 90 --width-m 15 --count {300} --out drawn.npz"),
    "distil": ("{500} pairs, {50} steps", "ddpm ships.npz --pairs {500} --steps {50} --out fast"),
    "restore": ("{12} rows", "ddpm few.npz --hidden 95:100 --out restored.npz"),
    "estimate": ("{300} rows", "ddpm drawn.npz --out sizes.csv"),
}


def scaled(text: str, factor: int) -> str:
    """`text`, with each number in braces `factor` times as large."""
    return re.sub(r"\{(\d+)\}", lambda found: str(factor * int(found[1])), text)


def _costs(folder: Path, name: str) -> dict[str, Any]:
    """Each command has a cache of its own, so that its first run finds nothing there."""
    given, arguments = COMMANDS[name]
    command = f"{name.replace('bursts', _BURSTS)} {arguments} --force"

    def run(factor: int) -> dict[str, float]:
        (own := folder / str(factor)).mkdir(exist_ok=True)
        return cost(*scaled(command, factor).split(), cwd=own, env=with_cache(folder / name))

    return {"given": scaled(given, 1), "first": run(1), "again": run(1), "tenfold": run(10)}


def measure() -> dict[str, Any]:
    """Each run is a process of its own. The peer is linear growth."""
    with tempfile.TemporaryDirectory() as folder:
        found = {name: _costs(Path(folder), name) for name in COMMANDS}
    ratios = {
        name: 10 * x["again"]["seconds"] / x["tenfold"]["seconds"] for name, x in found.items()
    }
    return {"ratios": ratios, "costs": found}


if __name__ == "__main__":
    timing.main(__doc__, measure)
