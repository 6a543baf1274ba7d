"""The `hrrpjax` command. This module and its parser import no JAX, so that help comes at once."""

import importlib
import io
import os
import re
import sys
from collections.abc import Sequence

from hrrpjax.cli.parser import build_parser
from hrrpjax.lazy import lasting_imports


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line, and return its exit status."""
    args = build_parser().parse_args(argv)
    # On small matrices OpenBLAS's threads gain nothing, and on a busy machine they spin for long.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):  # so that any class name prints in any locale
        sys.stdout.reconfigure(errors="backslashreplace")
    module, _, function = args.run.partition(".")
    try:
        with lasting_imports():
            importlib.import_module("hrrpjax.devices").cache_compilations()
            command = getattr(importlib.import_module(f"hrrpjax.cli.{module}"), function)
        command(args)
    except KeyboardInterrupt:
        print("\ninterrupted: nothing was written", file=sys.stderr)
        return 130
    except (ValueError, OSError, FloatingPointError, MemoryError) as error:
        print(f"hrrpjax {args.command}: {_one_line(error, vars(args))}", file=sys.stderr)
        return 1
    return 0


def _one_line(error: Exception, options: dict[str, object]) -> str:
    """The library names a keyword as `label_column`, which here is --label-column."""
    from hrrpjax.cli.terminal import plain

    def flag(found: re.Match[str]) -> str:
        return f"--{found[1].replace('_', '-')}" if found[1] in options else found[0]

    if isinstance(error, OSError) and error.filename:
        return plain(f"{error.filename}: {error.strerror}")
    return plain(re.sub(r"`(\w+)`", flag, str(error) or type(error).__name__))
