"""A study is made of parts, each of which is stored as soon as it is measured."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np


class Part(NamedTuple):
    """Flat records, and the arrays behind the report's figures."""

    records: list[dict[str, Any]]
    arrays: dict[str, np.ndarray]


Plan = dict[str, Callable[[], Part]]  # by a name for the part's file
