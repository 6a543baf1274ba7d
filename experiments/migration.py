"""Work folders of format 1, which continue on the pipeline that they began with.

Their configs lack the settings that choose a pipeline. Mixing two pipelines in one
table would be wrong, so those settings take the values that reproduce format 1's.
"""

import json
import re
from pathlib import Path
from typing import Any

from ml_collections import ConfigDict

from experiments.configuration import flatten
from hrrpjax import devices

_PIPELINES: dict[str, dict[str, Any]] = {
    "crofnet": {"study": "shots", "alignment": "none"},
    "comparison": {"task": "crofnet", "alignment": "cell", "realigns": True},
}
_METHODS = {"steps": 0, "svm_gamma": 20.0, "hidden_aspect": False}
_GENERATORS = {
    "ddpm": {"held_out_share": 0.0, "loose_share": 0.0},
    "gan": {"held_out_share": 0.0, "energy_weight": 0.0, "noise_channels": 0},
}
_RETUNED = "|".join(
    [
        r"(generation\.)?(ddpm|gan)\.(steps|aspect_jitter_deg|mse_weight|clip|discriminator\..*)",
        # The tour's stops have become smaller.
        r"crofnet\.(shots|episodes|simulator\.rows_per_class)",
        r"extraction\.oversamplings|matching\.(trials|templates\.aspects|methods)",
        r"generation\.(queries|ships\..*|(ddpm|gan)\.size\.channels)",
    ]
)
_LATER_METHODS = r"cnn-plain|speckle|vector-correlation|.*-paper"
_LATER_STOPS = ("tracks", "meshes")


def upgrade(stored: dict[str, Any]) -> dict[str, Any]:
    """A config of format 1, as format 2 describes the same run."""
    if stored.get("task") == "tour":
        return {key: upgrade(x) if isinstance(x, dict) else x for key, x in stored.items()}
    if stored.get("task") == "generation":
        return stored | {
            name: stored[name] | x for name, x in _GENERATORS.items() if name in stored
        }
    has_methods = stored.get("task") == "comparison" and "methods" in stored
    return stored | _PIPELINES.get(stored.get("task", ""), {}) | (_METHODS if has_methods else {})


def as_begun(config: ConfigDict, workdir: Path) -> ConfigDict:
    """`config`, with the pipeline of the run in `workdir` if that is of format 1."""
    stored = devices.on_first(_format_1_config, workdir / "config.json")
    if stored.get("task") == "tour":
        with config.unlocked():
            for name in filter(config.__contains__, _LATER_STOPS):
                del config[name]
    old, asked = dict(flatten(stored)), dict(flatten(config.to_dict()))
    kept = {
        key: value
        for key, value in flatten(upgrade(stored))
        if key not in old and key != "study" and asked.get(key, value) != value
    }
    for key, value in old.items():
        value = tuple(value) if isinstance(value, list) else value
        if re.fullmatch(_RETUNED, key) and asked.get(key, value) != value:
            kept[key] = value
    names = tuple(asked.get("methods", ())) if "methods" in old else ()
    if (earlier := tuple(x for x in names if not re.fullmatch(_LATER_METHODS, x))) != names:
        kept["methods"] = earlier
    if kept:
        print(f"{workdir} keeps the pipeline that it began with: {kept}")
        config.update_from_flattened_dict(kept)
    return config


def _format_1_config(marker: Path) -> dict[str, Any]:
    """Empty for any other folder, which `workdir.claim` will judge."""
    try:
        stored = json.loads(marker.read_text("utf-8"))
        return dict(stored["config"]) if stored["format_version"] == 1 else {}
    except (OSError, ValueError, KeyError, TypeError):
        return {}
