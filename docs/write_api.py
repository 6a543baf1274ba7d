"""Write api.md from the docstrings: `python docs/write_api.py`. A test keeps the two alike."""

import inspect
import re
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

import flax.linen as nn

import hrrpjax

_LEAD = """# API reference

Every public name, with its defaults and its docstring. `load`, `save` and `ProfileSet` are also at
the top level. `python docs/write_api.py` makes this page. The tests run its examples, after:

```pycon
>>> import jax, jax.numpy as jnp, numpy as np
>>> from hrrpjax import ProfileSet

```"""
_SECTION = re.compile(r"(Args|Attributes|Returns|Raises|Reference):\n(.*)", re.DOTALL)


def page() -> str:
    """The whole page."""
    parts = [getattr(hrrpjax, name) for name in hrrpjax.__all__]
    packages = [part for part in parts if inspect.ismodule(part)]
    rows = [
        f"| [`{x.__name__}`](#{x.__name__.replace('.', '')}) | {x.__doc__.splitlines()[0]} |"
        for x in packages
    ]
    contents = "\n".join(["| Package | Job |", "|---|---|", *rows])
    return "\n\n".join([_LEAD, contents, *(x for part in packages for x in _package(part))]) + "\n"


def _package(package: ModuleType) -> Iterator[str]:
    yield f"## `{package.__name__}`"
    yield from _paragraphs(package)
    yield f"```pycon\n>>> from {package.__name__} import *\n\n```"
    members = {name: getattr(package, name) for name in sorted(package.__all__, key=str.lower)}
    for name, module in [*members.items()]:
        if inspect.ismodule(module):
            del members[name]
            members |= {f"{name}.{x}": getattr(module, x) for x in module.__all__}
    own = {
        name: x
        for name, x in members.items()
        if getattr(x, "__module__", "").startswith("hrrpjax") and not name.isupper()
    }
    if constants := [f"`{name}`" for name in members if name not in own]:
        yield f"Constants and aliases: {', '.join(constants)}."
    for name, member in own.items():
        yield f"### `{package.__name__.partition('.')[2]}.{name}`"
        yield f"`{name}{_signature(member)}`"
        yield from _paragraphs(member)


def _signature(member: type) -> str:
    is_module = inspect.isclass(member) and issubclass(member, nn.Module)
    parameters = [
        x.replace(
            annotation=x.empty, default=x.default if x.default is x.empty else _Shown(x.default)
        )
        for x in inspect.signature(member).parameters.values()
        if not (is_module and x.name in ("parent", "name"))
    ]
    return str(inspect.Signature(parameters))


class _Shown:
    """A default. One of our own types is shown by what differs from that type's defaults."""

    def __init__(self, value: object) -> None:
        self.value = value

    def __repr__(self) -> str:
        kind = type(self.value)
        if inspect.isfunction(self.value):
            return self.value.__name__
        if not kind.__module__.startswith("hrrpjax"):
            return repr(self.value)
        fields = [
            f"{name}={_Shown(getattr(self.value, name))}"
            for name, x in inspect.signature(kind).parameters.items()
            if name != "parent" and getattr(self.value, name) != x.default
        ]
        return f"{kind.__name__}({', '.join(fields)})"


def _paragraphs(member: object) -> Iterator[str]:
    for text in (inspect.getdoc(member) or "").split("\n\n"):
        if text.startswith(">>>"):
            yield f"```pycon\n{text}\n\n```"
        elif section := _SECTION.fullmatch(text):
            body = re.sub(r"\n {8,}", " ", section[2])
            if section[1] in ("Returns", "Reference"):
                yield f"**{section[1]}:** {' '.join(body.split())}"
            else:
                yield f"**{section[1]}:**"
                yield re.sub(r"^ +([\w*]+):", r"- `\1`:", body, flags=re.MULTILINE)
        elif text.startswith("    "):
            yield f"```text\n{inspect.cleandoc(chr(10) + text)}\n```"
        else:
            yield text


if __name__ == "__main__":
    Path(__file__).with_name("api.md").write_text(page(), "utf-8")
