"""JAX's persistent compilation cache, as the runner and the command line set it up."""

import contextlib
import importlib
import os
import time
from pathlib import Path

import jax
from jax._src import compilation_cache

_WORTH_KEEPING_S = 0.05  # JAX's own second would miss the many small programs of a short command
_MOST_BYTES, _MOST_ENTRIES = 2**29, 4000
_ONLY_FATAL = 3


def cache_compilations() -> None:
    """Keep compiled programs in `~/.cache/hrrpjax`, unless JAX has been given a folder already.

    Call it before anything compiles. `XDG_CACHE_HOME` moves the folder, and
    `JAX_ENABLE_COMPILATION_CACHE=0` turns the cache off, as does a folder that cannot be made. Each
    call mends that folder by `tidy`.
    """
    settings = jax.config.values
    if jax.__version_info__ == (0, 10, 1) and settings["jax_logging_level"] in (None, "NOTSET"):
        # It logs pages of false alarms about the CPU's features for each program that it loads.
        importlib.import_module("jaxlib.utils").absl_set_min_log_level(_ONLY_FATAL)
    if settings["jax_compilation_cache_dir"] or not settings["jax_enable_compilation_cache"]:
        return
    with contextlib.suppress(OSError, RuntimeError):
        folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "hrrpjax")
        folder.mkdir(0o700, parents=True, exist_ok=True)  # whoever can write there can run code
        tidy(folder)
        jax.config.update("jax_compilation_cache_dir", str(folder))
        jax.config.update("jax_persistent_cache_min_compile_time_secs", _WORTH_KEEPING_S)


def tidy(folder: Path, most_bytes: int = _MOST_BYTES) -> None:
    """Remove the entries that are damaged, and the least recently used ones over the limit.

    JAX writes an entry in place and never replaces it, so a kill or a full disk leaves it cut short
    for good. Its own limit would read the whole folder for every program that it adds.
    """
    stamp, now, entries = folder / "checked", time.time() - 2, []  # Files' clocks are coarse.
    checked = stamp.stat().st_mtime if stamp.exists() else 0
    for path in folder.glob("*-cache"):
        with contextlib.suppress(FileNotFoundError):  # Another process is tidying too.
            status = path.stat()
            if status.st_mtime >= checked and not _is_whole(path.read_bytes()):
                path.unlink()
            else:
                entries.append((max(status.st_atime, status.st_mtime), status.st_size, path))
    total = 0
    for rank, (_, size, path) in enumerate(sorted(entries, reverse=True)):
        if (total := total + size) > most_bytes or rank >= _MOST_ENTRIES:
            path.unlink(missing_ok=True)
    stamp.touch()
    os.utime(stamp, (now, now))


def _is_whole(entry: bytes) -> bool:
    """JAX compresses with whichever library it finds, and each has an error of its own."""
    try:
        return bool(compilation_cache.decompress_executable(entry))
    except Exception:
        return False
