"""The training loop of every model: optax under `jit`, data-parallel, resumable."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from hrrpjax.training import checkpoints
from hrrpjax.training.checkpoints import History, PyTree

_STEPS_PER_SYNC = 25


class Outcome(NamedTuple):
    """What a loss returns beside its value: the next memory, and named scalars to log."""

    memory: PyTree
    metrics: dict[str, jax.Array]


class Task(Protocol):
    """What to train. A task is a pytree, such as a `flax.struct.PyTreeNode`.

    Its leaves (rates, loss weights) are arguments of the compiled step, so tasks that differ
    only in the values of their leaves share one compilation.
    """

    @property
    def steps(self) -> int:
        """How many updates to make."""

    def optimizer(self) -> optax.GradientTransformation:
        """The update rule."""

    def loss(
        self, params: PyTree, memory: PyTree, batch: PyTree, key: jax.Array, step: jax.Array
    ) -> tuple[jax.Array, Outcome]:
        """The scalar to minimise. Augment here, with `key`. `memory` is carried between steps."""


class TrainState(NamedTuple):
    """Everything that is carried from one step to the next."""

    step: jax.Array
    params: PyTree
    memory: PyTree
    optimizer: optax.OptState


class Trained(NamedTuple):
    """The final parameters and memory, and each metric as `(steps,)`, `loss` among them."""

    params: PyTree
    memory: PyTree
    history: History


def init_state(task: Task, params: PyTree, memory: PyTree = None) -> TrainState:
    """The state before the first step."""
    return TrainState(jnp.zeros((), jnp.int32), params, memory, task.optimizer().init(params))


def train_step(
    task: Task, state: TrainState, batch: PyTree, key: jax.Array
) -> tuple[TrainState, dict[str, jax.Array]]:
    """Make one update, and return the next state and the step's metrics."""
    gradient = jax.value_and_grad(task.loss, has_aux=True)
    (loss, outcome), grads = gradient(state.params, state.memory, batch, key, state.step)
    updates, optimizer = task.optimizer().update(grads, state.optimizer, state.params)
    params = optax.apply_updates(state.params, updates)
    state = TrainState(state.step + 1, params, outcome.memory, optimizer)
    return state, {"loss": loss, **outcome.metrics}


def train(
    key: jax.Array,
    task: Task,
    batches: Callable[[jax.Array], PyTree],
    params: PyTree,
    memory: PyTree = None,
    *,
    checkpoint_dir: Path | str | None = None,
    checkpoint_every: int = 1000,
    identity: PyTree = None,
    progress: Callable[[int], object] | None = None,
) -> Trained:
    """Run `task` to its last step, each batch split over all visible devices.

    Args:
        key: the source of all randomness. A step's keys depend on it and the step number alone.
        task: what to train.
        batches: draws a batch from a key, on the device. It is a pytree that holds the data, such
            as a `jax.tree_util.Partial`. Every leaf of a batch has the rows as its first axis.
        params: the initial parameters.
        memory: the initial value of whatever else the loss carries.
        checkpoint_dir: where to keep the latest checkpoint. A run continues from the one it finds
            there, to the result of an unbroken run.
        checkpoint_every: steps between checkpoints. The last step is always saved.
        identity: what tells this run's checkpoints from another's, beside `key`. By default it is
            the task, data and starting point, bit for bit. Where those are computed, pass what
            they come from, so that the run can continue on other hardware.
        progress: called now and then with the number of steps done so far.

    Raises:
        FloatingPointError: the loss stopped being finite. The last checkpoint is kept.
        ValueError: `checkpoint_dir` belongs to another run.
    """
    if task.steps < 1 or checkpoint_every < 1:
        raise ValueError("steps and checkpoint_every must be at least 1")
    state: TrainState = _init_state(task, params, memory)
    history: History = {}
    store = None
    if checkpoint_dir is not None:
        if identity is None:
            identity = (task, str(jax.tree.structure(task)), batches, params, memory)
        owner = checkpoints.fingerprint((jax.random.key_data(key), identity))
        store = checkpoints.Store(Path(checkpoint_dir), owner)
        state, history = checkpoints.restore(store, state) or (state, history)

    mesh, steps = Mesh(np.array(jax.devices()), ("batch",)), task.steps
    # A copy, because the step donates its state and the caller's parameters must survive.
    inputs = task, batches, _copy(state), key
    task, batches, state, key = jax.device_put(inputs, NamedSharding(mesh, PartitionSpec()))
    draw, step = _compile(mesh)

    logged = []
    for done in range(int(state.step) + 1, steps + 1):
        state, metrics = step(task, state, *draw(batches, key, done))
        logged.append(metrics)
        is_due = done % checkpoint_every == 0 or done == steps
        if is_due or done % _STEPS_PER_SYNC == 0:
            history, logged = _extend(history, jax.device_get(logged)), []
            if is_due and store is not None:
                checkpoints.save(store, done, state, history)
            if progress is not None:
                progress(done)
    return Trained(state.params, state.memory, history)


_init_state = jax.jit(init_state)
_copy = jax.jit(functools.partial(jax.tree.map, jnp.copy))


@functools.cache
def _compile(mesh: Mesh) -> tuple[Callable[..., Any], Callable[..., Any]]:
    """Two programs, so that data of another size recompiles only the small one that draws."""

    def draw(batches: PyTree, key: jax.Array, step: jax.Array) -> tuple[PyTree, jax.Array]:
        batch_key, loss_key = jax.random.split(jax.random.fold_in(key, step))
        return batches(batch_key), loss_key

    def step(task: Task, state: TrainState, batch: PyTree, key: jax.Array) -> PyTree:
        batch = jax.lax.with_sharding_constraint(batch, NamedSharding(mesh, PartitionSpec("batch")))
        return train_step(task, state, batch, key)

    everywhere = NamedSharding(mesh, PartitionSpec())
    return jax.jit(draw), jax.jit(step, donate_argnums=1, out_shardings=everywhere)


def _extend(history: History, logged: list[dict[str, np.ndarray]]) -> History:
    history = {
        name: np.append(history.get(name, []), [metrics[name] for metrics in logged])
        for name in logged[0]
    }
    if not np.isfinite(history["loss"]).all():
        step = np.isfinite(history["loss"]).argmin() + 1
        raise FloatingPointError(f"the loss is not finite at step {step}: lower the learning rate")
    return history
