"""Packages whose parts are imported when they are first used, since JAX takes a second to."""

import contextlib
import gc
import importlib
import sys
from collections.abc import Callable, Iterator, Mapping
from typing import Any


def importer(package: str, homes: Mapping[str, str]) -> Callable[[str], Any]:
    """A package's `__getattr__`. `homes` gives each name's module, and a module's is itself."""

    def find(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        module = importlib.import_module(f"{package}.{homes[name]}")
        return module if homes[name] == name else getattr(module, name)

    return find


@contextlib.contextmanager
def lasting_imports() -> Iterator[None]:
    """For a command's first imports, whose many objects the garbage collector then never visits."""
    if "jax" in sys.modules:  # Another program has called the command, and may hold garbage.
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
