"""Under `jax.distributed` every process runs the same program, and the first alone uses the disk.

So every process must call these functions, in the same order. With one process they cost nothing.
"""

import contextlib
import hashlib
import pickle
from collections.abc import Callable, Iterator
from typing import ParamSpec, TypeVar

import jax
import numpy as np
from jax.experimental import multihost_utils

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def on_first(
    function: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs
) -> Result:
    """Call `function` in the first process. All of them return its result, or raise its error.

    Both travel pickled. `function` must not itself need the other processes.

    >>> on_first(divmod, 7, 2)
    (3, 1)
    """
    if jax.process_count() == 1:
        return function(*args, **kwargs)
    message = b""
    if jax.process_index() == 0:
        try:
            message = pickle.dumps((function(*args, **kwargs), None))
        except Exception as error:
            message = pickle.dumps((None, error))
    result, failure = pickle.loads(_broadcast(message))
    if failure is not None:
        raise failure
    return result


@contextlib.contextmanager
def holding(resource: contextlib.AbstractContextManager[object]) -> Iterator[None]:
    """Enter `resource`, such as a lock, in the first process. If that fails, it fails in all."""
    with contextlib.ExitStack() as stack:

        def enter() -> None:
            stack.enter_context(resource)

        on_first(enter)
        yield


def agree(text: str) -> bool:
    """Whether every process gave the same text."""
    if jax.process_count() == 1:
        return True
    digest = np.frombuffer(hashlib.sha256(text.encode()).digest(), np.uint8)
    return bool((multihost_utils.process_allgather(digest) == digest).all())


def _broadcast(message: bytes) -> bytes:
    length = int(multihost_utils.broadcast_one_to_all(np.uint32(len(message))))
    # In few sizes, since each is a compilation. A pickle ignores what follows its end.
    words = np.frombuffer(message.ljust(1 << max(12, length.bit_length())), np.uint32)
    return bytes(np.asarray(multihost_utils.broadcast_one_to_all(words)).data)
