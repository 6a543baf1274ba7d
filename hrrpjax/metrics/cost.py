"""The size of a model and the work of one call."""

import math
from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from jax.extend.core import Jaxpr, jaxprs_in_params


def count_parameters(params: Any) -> int:
    """The number of scalars in a pytree."""
    return sum(np.size(leaf) for leaf in jax.tree.leaves(params))


def count_flops(function: Callable[..., Any], *args: Any) -> int:
    """Two operations for each multiply-add in the matrix products and convolutions of one call.

    This is how papers count: element-wise work is left out, and the device does not matter.

    Raises:
        ValueError: the products in a branch or a `while` loop cannot be counted without running it.

    >>> count_flops(jax.numpy.matmul, jax.numpy.ones((2, 3)), jax.numpy.ones((3, 5)))
    60
    """
    return 2 * _multiply_adds(jax.make_jaxpr(function)(*args).jaxpr)


def _multiply_adds(jaxpr: Jaxpr) -> int:
    total = 0
    for equation in jaxpr.eqns:
        name, params = equation.primitive.name, equation.params
        if name == "dot_general":
            left = _shape(equation.invars[0])
            depth = math.prod(left[axis] for axis in params["dimension_numbers"][0][0])
            total += math.prod(_shape(equation.outvars[0])) * depth
        elif name == "conv_general_dilated":
            kernel = _shape(equation.invars[1])
            depth = math.prod(kernel) // kernel[params["dimension_numbers"].rhs_spec[0]]
            total += math.prod(_shape(equation.outvars[0])) * depth
        elif inner := sum(map(_multiply_adds, jaxprs_in_params(params))):
            if name in ("cond", "while"):
                raise ValueError(f"cannot count the products inside a {name}")
            total += inner * (params["length"] if name == "scan" else 1)
    return total


def _shape(variable: Any) -> tuple[int, ...]:
    return tuple(variable.aval.shape)
