"""Checkpoints of a training run. This is the only module that knows Orbax.

A folder holds the last two, each in a folder named for its step. Only one process touches it.
"""

import contextlib
import hashlib
import shutil
import threading
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np
import orbax.checkpoint.experimental.v1 as ocp

from hrrpjax.data import row_blocks

FORMAT_VERSION = 1

PyTree = Any
History = dict[str, np.ndarray]

_KEPT = 2  # so that a damaged checkpoint costs one interval
_UNFINISHED = "*.orbax-checkpoint-tmp*"
_ORBAX = threading.Lock()  # Its writes in two threads disturb each other, even in two folders.


class Store(NamedTuple):
    """A folder of checkpoints, and the `fingerprint` of the run that owns it."""

    directory: Path
    owner: str


class _DamageError(Exception):
    """A checkpoint cannot be read, or does not hold what was written."""


def fingerprint(tree: PyTree) -> str:
    """A digest of a pytree's leaves: their places, shapes and values."""
    digest = hashlib.sha256()
    for path, leaf in jax.tree.leaves_with_path(tree):
        values = np.asarray(leaf)
        digest.update(f"{jax.tree_util.keystr(path)}{values.shape}".encode())
        for block in row_blocks(np.atleast_1d(values)):
            digest.update(block.tobytes())
    return digest.hexdigest()


def save(store: Store, step: int, state: PyTree, history: History) -> None:
    """Write a checkpoint of host arrays, and remove the oldest once this one is whole."""
    content = {"state": state, "history": history}
    notes = {"format_version": FORMAT_VERSION, "owner": store.owner, "digest": _digest(content)}
    try:
        # Not by `ocp.save_checkpointables`, which waits for all processes whatever the context.
        with (
            _ORBAX,
            ocp.training.Checkpointer(
                store.directory.resolve(),
                context=_alone(),
                lightweight_initialize=True,
                preservation_policy=ocp.training.preservation_policies.LatestN(_KEPT),
            ) as checkpointer,
        ):
            checkpointer.save_checkpointables(step, content, force=True, custom_metadata=notes)
    except (OSError, ValueError) as error:  # TensorStore reports a full disk as a ValueError
        _remove_unfinished(store.directory)
        last = next((int(path.name) for path in _newest_first(store.directory)), 0)
        cause = str(error).partition(" [")[0]
        raise OSError(
            f"cannot write the checkpoint of step {step} in {store.directory} ({cause}). If the "
            f"disk is full, make room: the run will continue from step {last}"
        ) from error


def restore(store: Store, like: PyTree) -> tuple[PyTree, History] | None:
    """The latest sound state, in the structure of `like`, and its history, or `None`.

    Damaged checkpoints after it are renamed `STEP.damaged`, with a warning, and writes that were
    cut off are removed. Hold the folder with `locking` first.
    """
    damaged, found = [], None
    for path in _newest_first(store.directory):
        try:
            if _metadata(path).custom_metadata["owner"] != store.owner:
                raise ValueError(
                    f"{store.directory} holds a checkpoint of another training (its key, data or "
                    "settings differ): choose another folder, or delete that one"
                )
            found = _load(path, like)
            break
        except _DamageError:
            damaged.append(path)
    _remove_unfinished(store.directory)
    step = 0 if found is None else len(found[1]["loss"])
    for path in damaged:
        warnings.warn(
            f"the checkpoint {path} is damaged: continuing from step {step}", stacklevel=2
        )
        shutil.rmtree(aside := path.with_suffix(".damaged"), ignore_errors=True)
        path.rename(aside)
    return found


def load_params(directory: Path | str) -> PyTree:
    """The parameters in the latest checkpoint of `directory`, as nested dicts of arrays."""
    for path in _newest_first(Path(directory)):
        try:
            stored = _metadata(path).metadata["state"]
            # As host arrays, which do not ask for the devices that wrote them.
            like = jax.tree.map(lambda leaf: np.empty(leaf.shape, leaf.dtype), stored)
            return _load(path, like)[0]["params"]
        except _DamageError as error:
            raise ValueError(f"the checkpoint {path} is damaged: run its training again") from error
    raise FileNotFoundError(f"there is no checkpoint in {directory}")


def _newest_first(directory: Path) -> list[Path]:
    steps = [path for path in directory.resolve().glob("*") if path.name.isdecimal()]
    return sorted(steps, key=lambda path: -int(path.name))


def _remove_unfinished(directory: Path) -> None:
    for path in directory.glob(_UNFINISHED):
        shutil.rmtree(path, ignore_errors=True)


def _alone() -> ocp.Context:
    """Orbax would otherwise wait for the other processes."""
    context = ocp.Context()
    context.multiprocessing.primary_host = jax.process_index()
    context.multiprocessing.active_processes = {jax.process_index()}
    return context


def _digest(content: PyTree) -> str:
    """Of the values alone, since named tuples come back as dicts, in another order."""
    return fingerprint(sorted(map(fingerprint, jax.tree.leaves(content))))


@contextlib.contextmanager
def _reading() -> Iterator[None]:
    try:
        with _ORBAX, _alone():
            yield
    except (PermissionError, MemoryError):
        raise
    except Exception as error:  # Orbax has no one kind of error for a file that is broken.
        raise _DamageError from error


def _metadata(path: Path) -> Any:
    foreign = ValueError(f"{path.parent} holds checkpoints that hrrpjax did not write")
    names = {part.name for part in path.glob("*")}
    if path.is_file() or (names and not names & {"state", "history"}):
        raise foreign
    with _reading():
        metadata = ocp.checkpointables_metadata(path)
    notes = metadata.custom_metadata
    if not isinstance(notes, dict) or not {"format_version", "owner"} <= set(notes):
        raise _DamageError if "history" in names else foreign
    if notes["format_version"] > FORMAT_VERSION:
        raise ValueError(f"{path.parent} was written by a newer hrrpjax: upgrade")
    return metadata


def _load(path: Path, like: PyTree) -> tuple[PyTree, History]:
    written = _metadata(path).custom_metadata.get("digest")
    with _reading():
        content = ocp.load_checkpointables(path, {"state": like, "history": None})
    if written not in (None, _digest(content)):
        raise _DamageError
    return content["state"], content["history"]
