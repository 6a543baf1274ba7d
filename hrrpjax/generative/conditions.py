"""What a profile is conditioned on, and its features for the networks."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.typing import ArrayLike

from hrrpjax.data import ProfileSet
from hrrpjax.signal import phasor

SIZES = ("length_m", "width_m")
CONDITIONS = ("aspect_deg", *SIZES, "class_name")
MOST_EXTRAPOLATION = 2.0

_HARMONICS = 16
_WIDEST_GAP_DEG = 45.0


class Conditions(NamedTuple):
    """One value `(rows,)` of each condition. Those that an `Encoding` does not use are ignored."""

    aspect_deg: jax.Array | np.ndarray
    length_m: jax.Array | np.ndarray
    width_m: jax.Array | np.ndarray
    labels: jax.Array | np.ndarray

    def take(self, rows: jax.Array | np.ndarray) -> "Conditions":
        """Those of some rows."""
        return Conditions(*(column[rows] for column in self))


class Encoding(NamedTuple):
    """Which of `CONDITIONS` are `used`, and the classes and sizes `(least, most)` of training."""

    used: tuple[str, ...]
    class_names: tuple[str, ...] = ()
    length_m: tuple[float, float] = (1.0, 1.0)
    width_m: tuple[float, float] = (1.0, 1.0)


def fit_encoding(data: ProfileSet, used: Sequence[str]) -> Encoding:
    """The encoding of the conditions `used`, all of which `data` must have."""
    if isinstance(used, str) or not set(used) <= set(CONDITIONS):
        raise ValueError(f"conditions must be a sequence of any of {CONDITIONS}, not {used!r}")
    columns = {name: _number(name, getattr(data, name)) for name in SIZES if name in used}
    return Encoding(
        tuple(name for name in CONDITIONS if name in used),
        data.labelled()[1] if "class_name" in used else (),
        **{name: (float(x.min()), float(x.max())) for name, x in columns.items()},
    )


def find_sector_deg(aspect_deg: np.ndarray) -> tuple[float, float]:
    """The first and the last aspect, or `(0, 360)` if no gap between them is over 45°.

    >>> find_sector_deg(np.array([10, 350, 30]))
    (350.0, 390.0)
    """
    ordered = np.unique(np.asarray(aspect_deg, float) % 360)
    gaps = np.diff(ordered, prepend=ordered[-1] - 360)
    first = float(ordered[gaps.argmax()])
    return (
        (first, first + 360 - float(gaps.max())) if gaps.max() > _WIDEST_GAP_DEG else (0.0, 360.0)
    )


def conditions_of(data: ProfileSet, used: Sequence[str]) -> dict[str, Any]:
    """The conditions `used` of each row of `data`, as `sample` takes them."""
    given = {name: getattr(data, name) for name in used if name != "class_name"}
    if "class_name" in used:
        given["class_name"] = data.row_names()
    return given


def check_conditions(encoding: Encoding, count: int | None = None, **given: object) -> Conditions:
    """Broadcast the `given` conditions to `(rows,)`, or to `(count,)`. It runs on the host.

    Raises:
        ValueError: they are not just the conditions used, a class is unknown, or a size is under
            half the least in training or over twice the most.
    """
    if set(given) != set(encoding.used):
        raise ValueError(f"this generator takes {list(encoding.used)}, not {list(given)}")
    columns = {name: _number(name, x) for name, x in given.items() if name != "class_name"}
    for name in set(SIZES) & set(columns):
        least, most = getattr(encoding, name)
        low, high = least / MOST_EXTRAPOLATION, most * MOST_EXTRAPOLATION
        if (far := (columns[name] < low) | (columns[name] > high)).any():
            raise ValueError(
                f"{name} of {columns[name][far][0]:g} is far outside the {least:g} to {most:g} "
                "that the generator was trained on"
            )
    if "class_name" in given:
        names = np.asarray(given["class_name"], str)
        if unknown := sorted(set(names.ravel().tolist()) - set(encoding.class_names)):
            raise ValueError(f"no class is called {unknown[0]!r}: only {encoding.class_names}")
        columns["labels"] = np.vectorize(encoding.class_names.index, [np.int32])(names)
    shape = np.broadcast_shapes((1 if count is None else count,), *map(np.shape, columns.values()))
    if len(shape) > 1 or shape == (0,) or count not in (None, shape[0]):
        raise ValueError(f"each condition must be one value, or one for each row, not {shape}")
    return Conditions(*(np.broadcast_to(columns.get(f, 1), shape) for f in Conditions._fields))


@jax.jit(static_argnames="encoding")
def encode(encoding: Encoding, conditions: Conditions) -> jax.Array:
    """Features `(rows, features)`. Those of a condition that is switched off are zero.

    Aspect becomes whole harmonics of the turn, so 359° lies beside 0°. Each class also has
    harmonics of its own, since each changes with aspect in its own way. The first feature is 1 if
    any condition is used, so a row of zeros always means "no condition".

    >>> turn = Conditions(jnp.array([-1.0, 359.0]), *jnp.ones((3, 2)))
    >>> bool(jnp.allclose(*encode(Encoding(("aspect_deg",)), turn)))
    True
    """
    orders = jnp.arange(1, _HARMONICS + 1)
    waves = phasor(conditions.aspect_deg[:, None] % 360 / 360 * orders) / jnp.sqrt(orders)
    turn = jnp.concatenate([waves.real, waves.imag], -1) * ("aspect_deg" in encoding.used)
    sizes = [
        _size(getattr(conditions, name), *getattr(encoding, name)) * (name in encoding.used)
        for name in SIZES
    ]
    classes = 2.0 * (conditions.labels[:, None] == jnp.arange(len(encoding.class_names)))
    own_turns = (classes[:, :, None] * turn[:, None]).reshape(len(turn), -1)
    flag = jnp.full((len(turn), 1), float(bool(encoding.used)))
    return jnp.concatenate([flag, turn, *sizes, classes, own_turns], -1)


def _size(size_m: ArrayLike, least: float, most: float) -> jax.Array:
    """From -2 to 2 over the training range: evenly for large targets, by ratio for small ones."""
    if least == most:
        return jnp.zeros((jnp.size(size_m), 2))
    evenly = jnp.subtract(size_m, least) / (most - least)
    by_ratio = jnp.log(jnp.divide(size_m, least)) / np.log(most / least)
    return 4 * jnp.stack([evenly, by_ratio], -1) - 2


def _number(name: str, values: object) -> np.ndarray:
    if values is None:
        raise ValueError(f"{name} is a condition, and is not known")
    numbers = np.atleast_1d(np.asarray(values, np.float32))
    if not np.isfinite(numbers).all() or (name in SIZES and (numbers <= 0).any()):
        raise ValueError(f"every {name} must be finite{' and positive' * (name in SIZES)}")
    return numbers
