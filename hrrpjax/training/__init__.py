"""One training loop for every model, and its checkpoints."""

from hrrpjax.training.checkpoints import load_params
from hrrpjax.training.loop import Outcome, Task, Trained, TrainState, init_state, train, train_step

__all__ = [
    "Outcome",
    "Task",
    "TrainState",
    "Trained",
    "init_state",
    "load_params",
    "train",
    "train_step",
]
