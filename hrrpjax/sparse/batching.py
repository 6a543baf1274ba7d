"""How a solver with a loop of unknown length runs under `vmap`."""

from collections.abc import Callable
from typing import Any, TypeVar

import jax
import jax.numpy as jnp

Given = TypeVar("Given")
Found = TypeVar("Found")

Agree = Callable[[jax.Array], jax.Array]


def solve_each(solve: Callable[[Given, Agree], Found], problem: Given) -> Found:
    """`solve(problem, agree)`, in such a way that a batch does not wait for its slowest member.

    Under `vmap` a CPU takes the problems in turn, so each pays only for its own steps. An
    accelerator takes them together. There `agree(index)` is the batch's largest, which keeps a
    `switch` on it from running every branch. `solve` must not close over batched values.
    """

    @jax.custom_batching.custom_vmap
    def solve_all(problems: Any) -> Any:
        if jax.default_backend() == "cpu":
            return jax.lax.map(lambda one: solve(one, lambda index: index), problems)
        return solve_together(solve, problems)

    @solve_all.def_vmap
    def merge_axes(size: int, is_batched: list[Any], problems: Any) -> tuple[Any, Any]:
        problems = jax.tree.map(
            lambda x, has: x if has else jnp.broadcast_to(x, (size, *x.shape)),
            problems,
            is_batched[0],
        )
        inner = jax.tree.leaves(problems)[0].shape[1]
        found = solve_all(jax.tree.map(lambda x: jax.lax.collapse(x, 0, 2), problems))
        found = jax.tree.map(lambda x: x.reshape(size, inner, *x.shape[1:]), found)
        return found, jax.tree.map(lambda _: True, found)

    return jax.tree.map(lambda x: x[0], solve_all(jax.tree.map(lambda x: x[None], problem)))


def solve_together(solve: Callable[[Any, Agree], Any], problems: Any) -> Any:
    """The accelerator's way, for problems stacked along a first axis."""
    return jax.vmap(
        lambda one: solve(one, lambda index: jax.lax.pmax(index, "problems")), axis_name="problems"
    )(problems)
