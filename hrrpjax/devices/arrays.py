"""Array code that is written once, and runs in NumPy or in JAX.

A recogniser takes thousands of small operations, in shapes that depend on the user's radar. On a
CPU, NumPy has finished them long before XLA has compiled them. So such a function takes `xp` from
its arguments, as in the Array API standard. The few operations here are those that the two
libraries spell differently.
"""

import functools
from collections.abc import Callable
from types import ModuleType
from typing import Any, TypeVar, cast

import jax
import jax.numpy as jnp
import numpy as np
import scipy

from hrrpjax.data import is_on_cpu

Array = Any  # of NumPy or of JAX
Function = TypeVar("Function", bound=Callable[..., Any])


def namespace(*arrays: Any) -> ModuleType:
    """`jax.numpy` if any of the arrays is JAX's, and else `numpy`."""
    for x in arrays:
        if not isinstance(x, np.ndarray) and isinstance(x, jax.Array):
            return jnp
    return np


def portable(function: Function) -> Function:
    """Run a function of pytrees in NumPy where that is sooner, and else under `jit`.

    NumPy runs it if it is given a NumPy array on a CPU, outside any transformation. Either way the
    arguments and results have JAX's types, 32 bits by default, and products are at full precision.

    >>> double = portable(lambda x: 2 * x)
    >>> double(np.ones(2)), double(jnp.ones(2))
    (array([2., 2.], dtype=float32), Array([2., 2.], dtype=float32))
    """

    @jax.jit
    @functools.wraps(function)
    def compiled(*args: Any, **kwargs: Any) -> Any:
        with jax.default_matmul_precision("highest"):
            return function(*args, **kwargs)

    @functools.wraps(function)
    def either(*args: Any, **kwargs: Any) -> Any:
        leaves, structure = jax.tree.flatten((args, kwargs))
        kinds = set(map(type, leaves))
        is_traced = any(issubclass(kind, jax.core.Tracer) for kind in kinds)
        if is_traced or not any(issubclass(x, np.ndarray) for x in kinds) or not is_on_cpu():
            return compiled(*args, **kwargs)
        with np.errstate(all="ignore"):  # as JAX does
            args, kwargs = jax.tree.unflatten(structure, map(_on_host, leaves))
            return jax.tree.map(_on_host, function(*args, **kwargs))

    return cast(Function, either)


def _on_host(x: Any) -> Any:
    """A view, if the type allows. Python's numbers stay, so that they promote nothing."""
    if type(x) in (bool, int, float):
        return x
    x = np.asarray(x)
    return (
        x if x.dtype == np.float32 else x.astype(jax.dtypes.canonicalize_dtype(x.dtype), copy=False)
    )


def linalg(*arrays: Any) -> ModuleType:
    """`scipy.linalg` or JAX's. NumPy's own has no triangular solves, and no single precision."""
    return scipy.linalg if namespace(*arrays) is np else jax.scipy.linalg


def constant(values: Any, like: Array) -> np.ndarray:
    """In the type of `like`, which NumPy would else promote to 64 bits."""
    return np.asarray(values, like.dtype)


def relu(x: Array) -> Array:
    """The positive part, with no slope at 0."""
    return np.maximum(x, 0) if namespace(x) is np else jax.nn.relu(x)


def rsqrt(x: Array) -> Array:
    """One over the square root."""
    return 1 / np.sqrt(x) if namespace(x) is np else jax.lax.rsqrt(x)


def stop_gradient(x: Array) -> Array:
    """As in `jax.lax`."""
    return x if namespace(x) is np else jax.lax.stop_gradient(x)


def logsumexp(x: Array, axis: int = -1, keepdims: bool = False) -> Array:
    """As in `jax.nn`, where some value along the axis is finite."""
    xp, peak = namespace(x), stop_gradient(x.max(axis, keepdims=True))
    total = peak + xp.log(xp.exp(x - peak).sum(axis, keepdims=True))
    return total if keepdims else total.squeeze(axis)


def softmax(x: Array) -> Array:
    """Over the last axis."""
    shares = namespace(x).exp(x - stop_gradient(x.max(-1, keepdims=True)))
    return shares / shares.sum(-1, keepdims=True)


def largest(x: Array, count: int) -> Array:
    """The `count` largest along the last axis, in falling order."""
    return -np.sort(-x)[..., :count] if namespace(x) is np else jax.lax.top_k(x, count)[0]


def take(values: Array, places: Array) -> Array:
    """Each row of `values` `(..., n)` at its own `places` `(..., m)`, from 0 to `n - 1`."""
    if namespace(values, places) is jnp:
        return jnp.take_along_axis(jnp.asarray(values), places, -1, mode="promise_in_bounds")
    firsts = np.arange(0, values.size, values.shape[-1]).reshape(*values.shape[:-1], 1)
    return values.take(firsts + places)


def roll(values: Array, shifts: Array) -> Array:
    """Roll each row of `(..., n)` by its own of `shifts` `(...)`.

    >>> roll(np.eye(2), np.array([0, 1])).tolist()
    [[1.0, 0.0], [1.0, 0.0]]
    """
    return take(values, (np.arange(values.shape[-1]) - shifts[..., None]) % values.shape[-1])


def by_parts(function: Callable[[slice], Any], like: Array, size: int) -> Any:
    """Join `function` of slices of `size` of the rows of `like`, along its results' last axis.

    The parts stay in NumPy's cache. XLA takes all rows at once, and fuses what it can.

    >>> by_parts(lambda part: np.arange(5)[part], np.ones(5), 2).tolist()
    [0, 1, 2, 3, 4]
    """
    if namespace(like) is jnp:
        return function(slice(None))
    size = max(1, size)
    parts = [function(slice(first, first + size)) for first in range(0, len(like), size)]
    return jax.tree.map(lambda *x: np.concatenate(x, -1), *parts)


def correlate(values: Array, taps: np.ndarray) -> Array:
    """Slide `taps` along the last axis, wherever they fit in whole.

    >>> correlate(np.arange(4.0), np.array([1, 10])).tolist()
    [10.0, 21.0, 32.0]
    """
    if namespace(values) is np:
        windows = np.lib.stride_tricks.sliding_window_view(values, len(taps), -1)
        return np.einsum("...k,k", windows, constant(taps, values))
    places = np.arange(values.shape[-1] - len(taps) + 1)[:, None] + np.arange(len(taps))
    return (values[..., places] * constant(taps, values)).sum(-1)
