"""JAX's persistent compilation cache, as the runner and the command line set it up."""

import contextlib
import os
from pathlib import Path

import jax

_WORTH_KEEPING_S = 0.05  # JAX's own second would miss the many small programs of a short command


def cache_compilations() -> None:
    """Keep compiled programs in `~/.cache/hrrpjax`, unless JAX has been given a folder already.

    Call it before anything compiles. `XDG_CACHE_HOME` moves the folder, and
    `JAX_ENABLE_COMPILATION_CACHE=0` turns the cache off, as does a folder that cannot be made.
    """
    settings = jax.config.values
    if settings["jax_compilation_cache_dir"] or not settings["jax_enable_compilation_cache"]:
        return
    with contextlib.suppress(OSError, RuntimeError):
        folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "hrrpjax")
        folder.mkdir(0o700, parents=True, exist_ok=True)  # whoever can write there can run code
        for entry in folder.glob("*-cache"):
            if not entry.stat().st_size:  # from a kill or a full disk: JAX would never replace it
                entry.unlink()
        jax.config.update("jax_compilation_cache_dir", str(folder))
        jax.config.update("jax_persistent_cache_min_compile_time_secs", _WORTH_KEEPING_S)
