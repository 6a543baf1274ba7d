import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from experiments.run import main

PROGRAM = Path(__file__).with_name("program.py")


def start(*words, devices=1):
    env = {**os.environ, "JAX_PLATFORMS": "cpu", "JAX_NUM_CPU_DEVICES": str(devices)}
    env["JAX_DISABLE_MOST_OPTIMIZATIONS"] = "1"  # a few steps: compile quickly
    command = [sys.executable, *map(str, words)]
    return subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True)


def finish(*processes, status=0):
    try:
        errors = [process.communicate(timeout=600)[1] for process in processes]
    finally:
        for process in processes:
            process.kill()
    assert [process.returncode for process in processes] == [status] * len(processes), errors
    return errors


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def test_one_device_four_devices_and_two_processes_agree(tmp_path):
    finish(start(PROGRAM, tmp_path / "one"), start(PROGRAM, tmp_path / "four", devices=4))
    port = free_port()
    finish(*(start(PROGRAM, tmp_path / f"process{n}", port, n) for n in range(2)))
    one, *others = (
        dict(np.load(tmp_path / name / "found.npz"))
        for name in ("one", "four", "process0", "process1")
    )
    for name, shares in {"rows": [32, 8, 16, 16], "templates": [7, 2, 4, 4]}.items():
        assert [found.pop(f"{name}_on_a_device").item() for found in (one, *others)] == shares
    assert one["matched"].tolist() == [6, 5, 4, 3, 2, 1, 0]
    for found in others:
        for name, expected in one.items():
            np.testing.assert_allclose(found[name], expected, rtol=1e-4, atol=1e-4, err_msg=name)
    assert [path.name for path in (tmp_path / "process1").iterdir()] == ["found.npz"]


def test_two_runners_give_the_records_of_one_and_only_the_first_writes(tmp_path):
    options = ["--config=crofnet/demo", "--config.budget=smoke", "--config.shots=1"]
    options += ["--config.repeats=0", "--config.trainings=measured"]

    def both(*extras):
        joining = [f"--coordinator=127.0.0.1:{free_port()}", "--processes=2"]
        return [
            start("-m", "experiments.run", *options, *joining, f"--process={n}", extra,
                  f"--workdir={tmp_path / str(n)}")
            for n, extra in enumerate(extras)
        ]  # fmt: skip

    for error in finish(*both("--config.episodes=1", "--config.episodes=2"), status=2):
        assert "different configs" in error
    finish(*both("--config.episodes=1", "--config.episodes=1"))
    assert not (tmp_path / "1").exists()
    assert main([*options, f"--workdir={tmp_path / 'alone'}"]) == 0
    ours, alone = (json.loads((tmp_path / x / "results.json").read_text()) for x in ("0", "alone"))
    assert ours["device"]["processes"] == 2
    for name in ("accuracy", "d_shift", "s_intra"):
        assert ours["records"][0][name] == pytest.approx(alone["records"][0][name], rel=1e-3)
