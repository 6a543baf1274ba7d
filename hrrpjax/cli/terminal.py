"""What commands show: text that stays text, tables and progress."""

import os
import sys
import threading
from collections.abc import Iterable, Mapping
from typing import Any

from tqdm import tqdm


def plain(text: object) -> str:
    r"""One line, with control characters spelt out so that a terminal does not act on them.

    >>> print(plain("tank\x1b[2J\n"))
    tank\x1b[2J\n
    """
    return "".join(x if x.isprintable() else ascii(x)[1:-1] for x in str(text))


def say(text: str) -> None:
    """Print a line that may hold a user's text. If its reader has left, as `head` does, go on."""
    try:
        print(plain(text), flush=True)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def print_table(columns: Mapping[str, Iterable[object]]) -> None:
    """Print columns under their names."""
    cells = [[name, *map(plain, values)] for name, values in columns.items()]
    widths = [max(map(len, column)) for column in cells]
    for row in zip(*cells, strict=True):
        say("  ".join(map(str.ljust, row, widths)).rstrip())


def progress_bar(items: Iterable[Any] | None = None, **options: Any) -> tqdm:
    """A live bar on a terminal, and a line now and then in a log file.

    Quick work shows none. Nor does work in a thread, whose bars would tangle with each other.
    """
    interval_s = 0.5 if sys.stderr.isatty() else 30
    timing = {"delay": interval_s, "mininterval": interval_s, "maxinterval": interval_s}
    options.setdefault("disable", threading.current_thread() is not threading.main_thread())
    return tqdm(items, leave=False, smoothing=0, **timing, **options)
