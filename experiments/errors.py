"""The one error that the runner shows without a traceback."""


class UsageError(Exception):
    """Something that the user can put right. The message says how."""
