"""The one error that the runner shows without a traceback."""

from typing import Any


class UsageError(Exception):
    """Something that the user can put right. The message says how."""


def check_choices(key: str, given: tuple[Any, ...], allowed: tuple[Any, ...]) -> None:
    """Refuse a setting that holds anything but `allowed` values."""
    if wrong := [value for value in given if value not in allowed]:
        choices = ", ".join(map(str, allowed))
        raise UsageError(f"config.{key} cannot be {wrong[0]!r} here: choose from {choices}")
