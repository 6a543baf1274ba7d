import os
import subprocess
import sys

from hrrpjax.devices import cache

PROGRAM = """
import jax
from hrrpjax import devices, sparse
devices.cache_compilations()
jax.monitoring.register_event_listener(lambda event, **_: print(event.rpartition("/")[2]))
jax.jit(sparse.omp)(jax.numpy.ones(16, complex), 1.0)
"""


def test_a_second_process_finds_the_first_ones_programs_unless_a_kill_cut_them_short(tmp_path):
    env = {name: value for name, value in os.environ.items() if "_CACHE_" not in name}

    def hits():
        options = {"env": env | {"XDG_CACHE_HOME": str(tmp_path)}, "capture_output": True}
        done = subprocess.run([sys.executable, "-c", PROGRAM], check=True, text=True, **options)
        assert not done.stderr
        return done.stdout.count("cache_hits")

    assert hits() == 0
    assert (tmp_path / "hrrpjax").stat().st_mode & 0o077 == 0
    assert hits() > 0
    for entry in (tmp_path / "hrrpjax").glob("*-cache"):
        entry.write_bytes(entry.read_bytes()[:-9])
    assert hits() == 0
    assert hits() > 0


def test_the_least_recently_used_programs_give_way(tmp_path):
    cache.tidy(tmp_path)
    for name, used, written in (("old", 1, 1), ("used", 9, 0), ("new", 5, 5)):
        (path := tmp_path / f"{name}-cache").write_bytes(bytes(100))
        os.utime(path, (used, written))
    cache.tidy(tmp_path, 250)
    assert {x.name for x in tmp_path.glob("*-cache")} == {"used-cache", "new-cache"}
