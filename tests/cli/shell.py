"""The command line as a user types it, and its tables as they read them."""

import csv
import shlex
from pathlib import Path

from hrrpjax.cli import main


def run(line):
    return main(shlex.split(line))


def rows(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))
