"""The training loop of every model: optax under `jit`, data-parallel, resumable."""

import contextlib
import functools
import itertools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from hrrpjax import devices
from hrrpjax.data import locking
from hrrpjax.training import checkpoints
from hrrpjax.training.checkpoints import History, PyTree, Store
from hrrpjax.training.steps import Task, TrainState, init_state, train_step
from hrrpjax.training.stopping import HELD_OUT, EarlyStopping

_STEPS_PER_SYNC = 25


class Trained(NamedTuple):
    """The final parameters and model state, and each metric as `(steps,)`, `loss` among them."""

    params: PyTree
    model_state: PyTree
    history: History


class DivergenceError(FloatingPointError):
    """The loss is not finite at `step`. `last_good` is the run as it stood just before."""

    def __init__(self, step: int, last_good: Trained) -> None:
        """Steps count from 1."""
        super().__init__(step, last_good)
        self.step, self.last_good = step, last_good

    def __str__(self) -> str:
        """What happened, and what to try."""
        return f"the loss is not finite at step {self.step}: lower the learning rate"


def train(
    key: jax.Array,
    task: Task,
    batches: Callable[[jax.Array], PyTree],
    params: PyTree,
    model_state: PyTree = None,
    *,
    fetch: Callable[[PyTree], PyTree] | None = None,
    checkpoint_dir: Path | str | None = None,
    checkpoint_every: int = 1000,
    identity: PyTree = None,
    progress: Callable[[int], object] | None = None,
    early_stopping: EarlyStopping | None = None,
) -> Trained:
    """Run `task` to its last step, each batch split over all visible devices.

    Args:
        key: the source of all randomness. A step's keys depend on it and the step number alone.
            Keys `(runs,)` train that many runs of equal length at once, under `vmap`. Every leaf
            of the other arguments and of the result then has the runs first, but the history,
            which is `(steps, runs)`.
        task: what to train.
        batches: draws a batch from a key, on the device. It is a pytree that holds the data, such
            as a `jax.tree_util.Partial`. Every leaf of a batch has the rows as its first axis.
        params: the initial parameters.
        model_state: the initial value of whatever else the loss carries.
        fetch: for data too large to hold. It runs on the host, a step ahead of the devices, and
            turns what `batches` drew, such as row numbers, into the batch.
        checkpoint_dir: where to keep the last two checkpoints. A run continues from the latest
            sound one that it finds there, to the result of an unbroken run.
        checkpoint_every: steps between checkpoints. The last step is always saved.
        identity: what tells this run's checkpoints from another's, beside `key`. By default it is
            the task, data and starting point, bit for bit. Where those are computed, pass what
            they come from, so that the run can continue on other hardware. With `fetch`, pass
            the data too.
        progress: called now and then with the number of steps done so far.
        early_stopping: makes the result's model state the best that it scores. The history gains
            `held_out`, with NaN at the steps that were not scored.

    Raises:
        DivergenceError: the loss stopped being finite. The last good state is checkpointed.
        OSError: `checkpoint_dir` is in use, or its disk is full.
        ValueError: it belongs to another run.
    """
    steps, *others = np.unique(np.asarray(task.steps)).tolist()
    if others or steps < 1 or checkpoint_every < 1:
        raise ValueError("steps and checkpoint_every must be at least 1, and all runs equally long")
    programs = _compile(devices.mesh(), is_stacked=jax.random.key_data(key).ndim > 1)
    state, history = programs.init(task, params, model_state), History()
    best = None if early_stopping is None else jax.device_get(model_state)
    with contextlib.ExitStack() as stack:
        store = None
        if checkpoint_dir is not None:
            if identity is None:
                identity = (task, str(jax.tree.structure(task)), batches, params, model_state)
            owner = checkpoints.fingerprint((jax.random.key_data(key), identity))
            store = Store(Path(checkpoint_dir), owner)
            stack.enter_context(devices.holding(locking(store.directory)))
            if found := devices.on_first(_restore_leaves, store, _stored(state, best)):
                leaves, history = found
                state, best = jax.tree.unflatten(jax.tree.structure((state, best)), leaves)
        done, parts = len(history.get("loss", ())), [history] if history else []
        saved, scores = done, history.get(HELD_OUT, np.zeros(0))
        state, task, batches, key = devices.replicate((state, task, batches, key))

        def advance(state: TrainState, count: int) -> tuple[TrainState, History]:
            state, logged = _advance(programs, fetch, task, batches, key, state, done, count)
            unscored = {} if early_stopping is None else {HELD_OUT: np.full(count, np.nan)}
            return state, logged | unscored

        def is_over() -> bool:
            return done == steps or (early_stopping is not None and early_stopping.is_over(scores))

        while not is_over():
            strides = _STEPS_PER_SYNC, checkpoint_every
            count = min(steps - done, *(stride - done % stride for stride in strides))
            after, logged = advance(state, count)
            if (finite := _count_finite(logged["loss"])) < count or not _is_finite(after.params):
                # The weights that gave the bad loss are not good, so stop one update before them.
                if (good := finite - 1) > 0:
                    state, logged = advance(state, good)
                    parts.append(logged)
                if store is not None and done + max(good, 0) > saved:
                    _save(store, _stored(state, best), parts)
                raise DivergenceError(done + finite + 1, _result(state, parts))
            state, done = after, done + count
            parts.append(logged)
            if early_stopping is not None:
                if done == steps or early_stopping.is_due(done, _STEPS_PER_SYNC):
                    latest = jax.device_get(state.model_state)
                    logged[HELD_OUT][-1] = devices.on_first(early_stopping.score, latest)
                    best = best if (scores <= logged[HELD_OUT][-1]).any() else latest
                scores = np.concatenate([scores, logged[HELD_OUT]])
            if store is not None and (done % checkpoint_every == 0 or is_over()):
                _save(store, _stored(state, best), parts)
                saved = done
            if progress is not None:
                progress(done)
    return _result(state if best is None else state._replace(model_state=best), parts)


class _Programs(NamedTuple):
    """Drawing is apart from the step, so that data of another size recompiles only the draw."""

    init: Callable[..., TrainState]
    draw: Callable[..., tuple[PyTree, jax.Array, jax.Array]]
    step: Callable[..., tuple[TrainState, dict[str, jax.Array]]]


@functools.cache
def _compile(mesh: Mesh, is_stacked: bool) -> _Programs:
    each: Callable[[Any], Any] = jax.vmap if is_stacked else lambda function: function

    def draw(batches: PyTree, key: jax.Array, done: jax.Array) -> PyTree:
        def one(batches: PyTree, key: jax.Array) -> tuple[PyTree, jax.Array]:
            batch_key, loss_key = jax.random.split(jax.random.fold_in(key, done + 1))
            return batches(batch_key), loss_key

        return *each(one)(batches, key), done + 1

    def step(task: Task, state: TrainState, batch: PyTree, key: jax.Array) -> PyTree:
        with jax.sharding.use_abstract_mesh(mesh.abstract_mesh):
            batch = jax.lax.with_sharding_constraint(batch, PartitionSpec(devices.ROWS))
            return train_step(task, state, batch, key)

    everywhere = NamedSharding(mesh, PartitionSpec())
    return _Programs(
        jax.jit(each(init_state)),
        jax.jit(draw, out_shardings=everywhere),
        jax.jit(each(step), donate_argnums=1, out_shardings=everywhere),
    )


def _advance(
    programs: _Programs,
    fetch: Callable[[PyTree], PyTree] | None,
    task: Task,
    batches: PyTree,
    key: jax.Array,
    state: TrainState,
    done: int,
    count: int,
) -> tuple[TrainState, History]:
    """Make `count` updates. Unless it fetches, the host only queues them, and waits once."""

    def draws() -> Iterator[tuple[PyTree, jax.Array]]:
        number = devices.replicate(np.int32(done))
        for _ in range(count):
            batch, loss_key, number = programs.draw(batches, key, number)
            yield batch, loss_key

    state, logged = _copy(state), []  # the step donates its state, and the caller's must survive
    # Each draw is queued before the step ahead of it, so `fetch` need not wait for that step.
    for (batch, loss_key), _ in itertools.pairwise(itertools.chain(draws(), [((), key)])):
        if fetch is not None:
            batch = devices.replicate(fetch(jax.device_get(batch)))
        state, metrics = programs.step(task, state, batch, loss_key)
        logged.append(metrics)
    return state, jax.tree.map(lambda *values: np.array(values, float), *jax.device_get(logged))


_copy = jax.jit(functools.partial(jax.tree.map, jnp.copy))


def _count_finite(losses: np.ndarray) -> int:
    """How many steps come before the first whose loss is not finite in every run."""
    return int(np.isfinite(losses).reshape(len(losses), -1).all(1).cumprod().sum())


@jax.jit
def _is_finite(params: PyTree) -> jax.Array:
    return jnp.isfinite(jnp.concatenate([x.ravel() for x in jax.tree.leaves(params)])).all()


def _joined(parts: list[History]) -> History:
    return jax.tree.map(lambda *values: np.concatenate(values), *parts) if parts else {}


class _StoredState(NamedTuple):
    """A `TrainState` under the names that checkpoints have for its parts."""

    step: jax.Array
    params: PyTree
    memory: PyTree
    optimizer: PyTree


def _stored(state: TrainState, best: PyTree) -> _StoredState:
    """On the host, with early stopping's `best` model state, if any, as its last leaves."""
    stored = _StoredState(*jax.device_get(state))
    return stored if best is None else stored._replace(optimizer=(stored.optimizer, best))


def _restore_leaves(store: Store, like: _StoredState) -> tuple[list[np.ndarray], History] | None:
    """The other processes know the state's structure, so only its arrays need travel."""
    found = checkpoints.restore(store, like)
    return found and (jax.tree.leaves(found[0]), found[1])


def _save(store: Store, stored: _StoredState, parts: list[History]) -> None:
    history = _joined(parts)
    devices.on_first(checkpoints.save, store, len(history["loss"]), stored, history)


def _result(state: TrainState, parts: list[History]) -> Trained:
    """As ordinary arrays of this process, so that what follows needs no mesh."""
    params, model_state = jax.device_put(jax.device_get((state.params, state.model_state)))
    return Trained(params, model_state, _joined(parts))
