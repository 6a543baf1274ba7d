"""What `sample` and `simulate` share: which rows to draw, and writing them."""

import argparse

import jax
import numpy as np

from hrrpjax import io
from hrrpjax.cli.parser import MOST_ROWS
from hrrpjax.cli.terminal import say
from hrrpjax.data import ProfileSet

_ROWS_AT_ONCE = 2048


def aspects_deg(
    args: argparse.Namespace, rows_each: int, sector_deg: tuple[float, float] = (0.0, 360.0)
) -> np.ndarray:
    """`args.count` aspects in even steps, at each of which there will be `rows_each` rows."""
    if args.count * rows_each > MOST_ROWS:
        raise ValueError(f"{args.count * rows_each:,} profiles are over the limit of {MOST_ROWS:,}")
    first, *others = args.aspects_deg or sector_deg
    if len(others) > 1:
        raise ValueError("`aspects_deg` is one aspect, or the first and the last")
    return np.linspace(first, others[0] if others else first, args.count, endpoint=False)


def rounds(args: argparse.Namespace, count: int) -> list[tuple[jax.Array, np.ndarray]]:
    """A key from `--seed` and some row numbers, for each of as many rounds as bound the memory."""
    parts = np.array_split(np.arange(count), -(-count // _ROWS_AT_ONCE))
    return list(zip(jax.random.split(jax.random.key(args.seed), len(parts)), parts, strict=True))


def write(args: argparse.Namespace, data: ProfileSet) -> None:
    """Save the rows, and say so."""
    io.save(args.out, data)
    say(f"wrote {args.out}: {len(data):,} profiles of {data.profiles.shape[1]} cells")
