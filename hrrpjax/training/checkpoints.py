"""Checkpoints of a training run. This is the only module that knows Orbax."""

import hashlib
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np
import orbax.checkpoint.experimental.v1 as ocp

FORMAT_VERSION = 1

PyTree = Any
History = dict[str, np.ndarray]


class Store(NamedTuple):
    """A folder of checkpoints, and the `fingerprint` of the run that owns it."""

    directory: Path
    owner: str


def fingerprint(tree: PyTree) -> str:
    """A digest of a pytree's leaves: their places, shapes and values."""
    digest = hashlib.sha256()
    for path, leaf in jax.tree.leaves_with_path(tree):
        values = np.asarray(leaf)
        digest.update(f"{jax.tree_util.keystr(path)}{values.shape}".encode() + values.tobytes())
    return digest.hexdigest()


def save(store: Store, step: int, state: PyTree, history: History) -> None:
    """Write a checkpoint, and remove the one before it once this one is whole."""
    with _open(store.directory) as checkpointer:
        checkpointer.save_checkpointables(
            step,
            {"state": state, "history": history},
            custom_metadata={"format_version": FORMAT_VERSION, "owner": store.owner},
        )


def restore(store: Store, like: PyTree) -> tuple[PyTree, History] | None:
    """The latest state, in the structure of `like`, and its history. `None` if there is none."""
    with _open(store.directory) as checkpointer:
        if checkpointer.latest is None:
            return None
        if _notes(checkpointer)["owner"] != store.owner:
            raise ValueError(
                f"{store.directory} holds a checkpoint of another training (its key, data or "
                "settings differ): choose another folder, or delete that one"
            )
        loaded = checkpointer.load_checkpointables(None, {"state": like, "history": None})
    return loaded["state"], loaded["history"]


def load_params(directory: Path | str) -> PyTree:
    """The parameters in the latest checkpoint of `directory`, as nested dicts of arrays."""
    if Path(directory).is_dir():
        with ocp.training.Checkpointer(Path(directory).resolve()) as checkpointer:
            if checkpointer.latest is not None:
                _notes(checkpointer)
                stored = checkpointer.checkpointables_metadata().metadata["state"]
                # As host arrays, which do not ask for the devices that wrote them.
                like = jax.tree.map(lambda leaf: np.empty(leaf.shape, leaf.dtype), stored)
                return checkpointer.load_checkpointables(None, {"state": like})["state"]["params"]
    raise FileNotFoundError(f"there is no checkpoint in {directory}")


def _open(directory: Path) -> ocp.training.Checkpointer:
    return ocp.training.Checkpointer(
        directory.resolve(),
        preservation_policy=ocp.training.preservation_policies.LatestN(1),
        cleanup_tmp_directories=True,
    )


def _notes(checkpointer: ocp.training.Checkpointer) -> Any:
    notes: Any = checkpointer.checkpointables_metadata().custom_metadata
    if not isinstance(notes, dict) or "format_version" not in notes:
        raise ValueError(f"{checkpointer.directory} holds checkpoints that hrrpjax did not write")
    if notes["format_version"] > FORMAT_VERSION:
        raise ValueError(f"{checkpointer.directory} was written by a newer hrrpjax: upgrade")
    return notes
