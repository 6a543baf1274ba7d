import concurrent.futures
import multiprocessing
import shutil
import signal

import chex
import numpy as np
import orbax.checkpoint.experimental.v1 as ocp
import pytest

from hrrpjax import training
from tests.training import regression
from tests.training.regression import Regression, train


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
    assert {path.name for path in tmp_path.glob("[0-9]*")} == {"270", "300"}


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


def test_a_numbered_folder_of_the_users_is_left_alone(tmp_path):
    (tmp_path / "2024").mkdir()
    (tmp_path / "2024/notes.txt").write_text("mine")
    with pytest.raises(ValueError, match="did not write"):
        train(checkpoint_dir=tmp_path)
    assert (tmp_path / "2024/notes.txt").read_text() == "mine"


def test_a_folder_in_use_is_refused(tmp_path):
    def second_run(done):
        train(checkpoint_dir=tmp_path)

    with pytest.raises(BlockingIOError, match="another run is using"):
        train(checkpoint_dir=tmp_path, progress=second_run)


def flip_a_bit(content):
    middle = len(content) // 2
    return content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :]


@pytest.mark.parametrize("damage", [flip_a_bit, lambda content: content[:-9], lambda _: None])
def test_damage_to_any_file_costs_at_most_an_interval(tmp_path, recwarn, damage):
    options = {"task": Regression(steps=20), "checkpoint_every": 10}
    unbroken, noticed = train(checkpoint_dir=tmp_path / "sound", **options), 0
    files = [path for path in (tmp_path / "sound/20").rglob("*") if path.is_file()]
    for number, file in enumerate(files):
        folder, steps = shutil.copytree(tmp_path / "sound", tmp_path / str(number)), []
        target = folder / file.relative_to(tmp_path / "sound")
        target.unlink()
        if file.stat().st_size and (content := damage(file.read_bytes())) is not None:
            target.write_bytes(content)
        recwarn.clear()
        resumed = train(checkpoint_dir=folder, progress=steps.append, **options)
        chex.assert_trees_all_equal(resumed, unbroken)
        said = [x for x in recwarn if "damaged: continuing from step 10" in str(x.message)]
        assert steps == [20] * len(said)
        noticed += len(said)
    assert noticed >= 3


@pytest.fixture(scope="module")
def processes():
    """They start from one that has imported JAX, and has not used it."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["hrrpjax.training", "flax.struct"])
    return context


def test_twenty_killed_runs_each_continue_to_the_unbroken_result(tmp_path, processes):
    unbroken, cut_off = train(), 0
    for number, share in enumerate(np.random.default_rng(0).random(20)):
        folder = tmp_path / str(number)
        victim = processes.Process(target=regression.train_until_killed, args=(folder, share))
        victim.start()
        victim.join()
        assert victim.exitcode == -signal.SIGKILL
        cut_off += any(folder.glob("*tmp*"))
        chex.assert_trees_all_equal(train(checkpoint_dir=folder), unbroken)
        assert not any(folder.glob("*tmp*"))
    assert cut_off  # some died in the middle of a checkpoint


def test_a_full_disk_ends_the_run_and_costs_one_interval(tmp_path, processes):
    with concurrent.futures.ProcessPoolExecutor(1, processes) as pool:
        run = pool.submit(regression.train_until_the_disk_is_full, tmp_path)
        with pytest.raises(OSError, match=r"checkpoint of step 300.*continue from step 200"):
            run.result()
    steps = []
    chex.assert_trees_all_equal(train(checkpoint_dir=tmp_path, progress=steps.append), train())
    assert steps[0] == 225


def test_runs_in_several_threads_keep_their_checkpoints_at_once(tmp_path):
    def run(name):
        return train(Regression(steps=8), checkpoint_dir=tmp_path / name, checkpoint_every=1)

    with concurrent.futures.ThreadPoolExecutor(3) as pool:
        for name, trained in zip("abc", pool.map(run, "abc"), strict=True):
            chex.assert_trees_all_equal(training.load_params(tmp_path / name), trained.params)
