import os
import subprocess
import sys

PROGRAM = """
import jax
from hrrpjax import devices, sparse
devices.cache_compilations()
jax.monitoring.register_event_listener(lambda event, **_: print(event.rpartition("/")[2]))
jax.jit(sparse.omp)(jax.numpy.ones(16, complex), 1.0)
"""


def test_a_second_process_finds_the_first_ones_programs_unless_a_kill_emptied_them(tmp_path):
    env = {name: value for name, value in os.environ.items() if "_CACHE_" not in name}

    def hits():
        options = {"env": env | {"XDG_CACHE_HOME": str(tmp_path)}, "capture_output": True}
        done = subprocess.run([sys.executable, "-c", PROGRAM], check=True, text=True, **options)
        assert "Error reading" not in done.stderr
        return done.stdout.count("cache_hits")

    assert hits() == 0
    assert (tmp_path / "hrrpjax").stat().st_mode & 0o077 == 0
    assert hits() > 0
    for entry in (tmp_path / "hrrpjax").iterdir():
        entry.write_bytes(b"")
    assert hits() == 0
    assert all(entry.stat().st_size for entry in (tmp_path / "hrrpjax").iterdir())
