"""Early stopping: when a run is scored on held-out rows, and when it has stopped improving."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from hrrpjax.training.checkpoints import PyTree

HELD_OUT = "held_out"

_GROWTH = 1.1  # from one review to the next, so that short and long runs are watched alike
_GRACE_STEPS = 200


class EarlyStopping(NamedTuple):
    """Keep the model state that scores best on held-out rows, and stop when no better one comes.

    Attributes:
        score: of a model state. Lower is better.
        patience: how long to go on after the best step, as a multiple of it, and 200 steps more.
    """

    score: Callable[[PyTree], float]
    patience: float = 1.0

    def is_due(self, done: int, stride: int) -> bool:
        """Whether to score now: at a multiple of `stride`, each time the run has grown a tenth.

        >>> [done for done in range(1000, 1400) if EarlyStopping(abs).is_due(done, 25)]
        [1075, 1175, 1275]
        """
        now, before = (int(math.log(max(x, 1), _GROWTH)) for x in (done, done - stride))
        return done % stride == 0 and now > before

    def is_over(self, scores: np.ndarray) -> bool:
        """Whether to stop, given the scores `(steps,)` so far, with NaN where none was taken."""
        is_scored = len(scores) > 0 and not np.isnan(scores[-1])
        return is_scored and len(scores) > (1 + self.patience) * best_step(scores) + _GRACE_STEPS


def best_step(scores: np.ndarray) -> int:
    """The step, from 1, whose state early stopping kept, given the history's `held_out`."""
    return int(np.nanargmin(scores)) + 1
