import json
import os
import subprocess
import sys

import chex
import jax
import jax.numpy as jnp
import numpy as np
import optax
import orbax.checkpoint.experimental.v1 as ocp
import pytest
from flax import struct

from hrrpjax import training

TRACES = []


class Regression(struct.PyTreeNode):
    steps: int = 300
    rate: float = 0.05

    def optimizer(self):
        return optax.sgd(lambda step: self.rate * (1 - step / self.steps), momentum=0.8)

    def loss(self, params, memory, batch, key, step):
        TRACES.append(step)
        x, y = batch
        outcome = training.Outcome(memory + step, {"y": y.mean(), "u": jax.random.uniform(key)})
        return jnp.mean((x @ params["w"] - y) ** 2), outcome


def draw(x, y, key):
    rows = jax.random.randint(key, (16,), 0, len(y))
    return x[rows], y[rows]


def points(count=64):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(count, 3))
    return x, x @ [1, -2, 3] + rng.normal(0, 0.05, count)


def train(task=Regression(), count=64, seed=0, **options):
    params, batches = {"w": jnp.zeros(3)}, jax.tree_util.Partial(draw, *points(count))
    trained = training.train(jax.random.key(seed), task, batches, params, jnp.int32(0), **options)
    assert not params["w"].any()  # the caller's arrays are neither changed nor donated
    return trained


def test_it_reaches_the_least_squares_solution_and_carries_its_memory():
    trained = train()
    np.testing.assert_allclose(trained.params["w"], np.linalg.lstsq(*points())[0], atol=0.01)
    assert trained.memory == sum(range(300))
    assert trained.history["loss"].shape == (300,)
    for name in ("y", "u"):  # every step has a batch and a key of its own
        assert len(set(trained.history[name])) > 290


def test_other_data_keys_and_settings_cost_no_compilation():
    jax.clear_caches()
    TRACES.clear()
    for n in range(1, 4):
        train(Regression(steps=n, rate=0.01 * n), count=20 * n, seed=n)
    assert len(TRACES) == 1


def test_an_interrupted_run_continues_to_the_unbroken_result(tmp_path):
    def interrupt(done):
        if done > 200:
            raise KeyboardInterrupt

    options, steps = {"checkpoint_dir": tmp_path, "checkpoint_every": 90}, []
    with pytest.raises(KeyboardInterrupt):
        train(progress=interrupt, **options)
    resumed = train(progress=steps.append, **options)
    assert steps[0] == 200  # from the checkpoint at 180
    chex.assert_trees_all_equal(resumed, train())
    np.testing.assert_array_equal(training.load_params(tmp_path)["w"], resumed.params["w"])
    assert [path.name for path in tmp_path.iterdir() if path.name.isdigit()] == ["300"]


@pytest.mark.parametrize("change", [{"count": 63}, {"seed": 1}, {"task": Regression(rate=0.1)}])
def test_another_runs_checkpoint_is_refused(tmp_path, change):
    train(checkpoint_dir=tmp_path)
    with pytest.raises(ValueError, match="another training"):
        train(checkpoint_dir=tmp_path, **change)


def test_another_programs_checkpoints_are_left_alone(tmp_path):
    with ocp.training.Checkpointer(tmp_path) as checkpointer:
        checkpointer.save_checkpointables(5, {"state": {"w": np.ones(3)}})
    with pytest.raises(ValueError, match="did not write"):
        train(checkpoint_dir=tmp_path)
    assert (tmp_path / "5").is_dir()


def test_a_loss_that_blows_up_ends_the_run_and_is_not_saved(tmp_path):
    with pytest.raises(FloatingPointError, match=r"not finite at step \d+"):
        train(Regression(rate=1e3), checkpoint_dir=tmp_path, checkpoint_every=20)
    with pytest.raises(FileNotFoundError):
        training.load_params(tmp_path)


ON_DEVICES = """
import json, sys, jax, numpy as np
from hrrpjax import ProfileSet, fewshot
rng = np.random.default_rng(0)
shots, simulated = (ProfileSet(rng.random((n, 32)), np.arange(n) % 2, ("a", "b")) for n in (6, 20))
recipe = fewshot.Recipe(fewshot.Conformer((4, 4, 8), 5), epochs=0, min_steps=4, simulated_epochs=0)
shards, loss = set(), fewshot.Stage.loss
def spy(stage, params, memory, batch, *rest):
    note = lambda sharding: shards.add(sharding.shard_shape((32, 32))[0])
    jax.debug.inspect_array_sharding(batch.profiles, callback=note)
    return loss(stage, params, memory, batch, *rest)
fewshot.Stage.loss = spy
fitted = fewshot.fit(jax.random.key(0), shots, simulated, recipe, checkpoint_dir=sys.argv[1])
print(json.dumps({"shards": list(shards), "loss": fitted.history["finetune"]["loss"].tolist()}))
"""


def test_four_devices_split_the_batch_and_agree_with_one(tmp_path):
    def run(devices):
        env = {**os.environ, "JAX_PLATFORMS": "cpu", "JAX_NUM_CPU_DEVICES": str(devices)}
        env["JAX_DISABLE_MOST_OPTIMIZATIONS"] = "1"  # four steps: compile quickly
        command = [sys.executable, "-c", ON_DEVICES, tmp_path / str(devices)]
        return json.loads(subprocess.run(command, env=env, check=True, capture_output=True).stdout)

    one, four = run(1), run(4)
    assert four["shards"] == [8]
    np.testing.assert_allclose(four["loss"], one["loss"], rtol=1e-3)
    saved = [training.load_params(tmp_path / folder / "finetune") for folder in "14"]
    chex.assert_trees_all_close(*(params["centers"] for params in saved), atol=1e-4)


def test_the_moving_average_has_its_decay_once_it_has_forgotten_its_start():
    assert training.moving_average(5.0, 1.0, 0.9, 0) == 1
    assert training.moving_average(5.0, 1.0, 0.9, 1000) == pytest.approx(4.6)
