"""One training loop for every model, and its checkpoints."""

from hrrpjax.training.checkpoints import History, PyTree, fingerprint, load_params
from hrrpjax.training.loop import Outcome, Task, Trained, TrainState, init_state, train, train_step
from hrrpjax.training.schedules import moving_average, warmup_cosine

__all__ = [
    "History",
    "Outcome",
    "PyTree",
    "Task",
    "TrainState",
    "Trained",
    "fingerprint",
    "init_state",
    "load_params",
    "moving_average",
    "train",
    "train_step",
    "warmup_cosine",
]
