"""Write api.md from the docstrings: `python docs/write_api.py`. A test keeps the two alike."""

import doctest
import inspect
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

import hrrpjax

_LEAD = """# API reference

Every public name, with the first line of its docstring. `help(name)` has the rest: shapes,
equations and errors. An argument with `=` has a default. `load`, `save` and `ProfileSet` are also
at the top level. `python docs/write_api.py` makes this page. The tests run its examples, after:

```pycon
>>> import jax, jax.numpy as jnp, numpy as np
>>> from hrrpjax import ProfileSet

```"""


def page() -> str:
    """The whole page."""
    parts = [getattr(hrrpjax, name) for name in hrrpjax.__all__]
    lines = [line for part in parts if inspect.ismodule(part) for line in _package(part)]
    return "\n".join([_LEAD, *lines, ""])


def _package(package: ModuleType) -> Iterator[str]:
    yield from ("", f"## `{package.__name__}`", "", _summary(package), "")
    yield from ("| Name | Job |", "|---|---|")
    constants, examples = [], []
    for name in sorted(package.__all__, key=str.lower):
        member = getattr(package, name)
        if not getattr(member, "__module__", "").startswith("hrrpjax") or name.isupper():
            constants.append(f"`{name}`")
            continue
        parameters = inspect.signature(member).parameters.values()
        listed = ", ".join(
            _parameter(x)
            for x in parameters
            if x.name not in ("parent", "name") or inspect.isfunction(member)
        )
        yield f"| `{name}({listed})` | {_summary(member).replace('|', chr(92) + '|')} |"
        for example in doctest.DocTestParser().get_examples(inspect.getdoc(member) or ""):
            source = example.source.rstrip().replace("\n", "\n... ")
            examples += [f">>> {source}", *example.want.splitlines()]
    if constants:
        yield from ("", f"Constants and aliases: {', '.join(constants)}.")
    if examples:
        yield from ("", "```pycon", f">>> from {package.__name__} import *", *examples, "", "```")


def _parameter(parameter: inspect.Parameter) -> str:
    stars = "**" * (parameter.kind is parameter.VAR_KEYWORD) + "*" * (
        parameter.kind is parameter.VAR_POSITIONAL
    )
    return stars + parameter.name + "=" * (parameter.default is not parameter.empty)


def _summary(member: object) -> str:
    return (inspect.getdoc(member) or "").partition("\n")[0]


if __name__ == "__main__":
    Path(__file__).with_name("api.md").write_text(page(), "utf-8")
