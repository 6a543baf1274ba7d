"""One training loop for every model, and its checkpoints."""

from hrrpjax.training.checkpoints import History, PyTree, fingerprint, load_params
from hrrpjax.training.loop import DivergenceError, Trained, train
from hrrpjax.training.networks import Variables, apply_network, init_network
from hrrpjax.training.optimisation import (
    DTYPES,
    accumulate_gradients,
    cast,
    update_ema,
    warmup_cosine,
)
from hrrpjax.training.steps import Outcome, Task, TrainState, init_state, train_step
from hrrpjax.training.stopping import EarlyStopping, best_step

__all__ = [
    "DTYPES",
    "DivergenceError",
    "EarlyStopping",
    "History",
    "Outcome",
    "PyTree",
    "Task",
    "TrainState",
    "Trained",
    "Variables",
    "accumulate_gradients",
    "apply_network",
    "best_step",
    "cast",
    "fingerprint",
    "init_network",
    "init_state",
    "load_params",
    "train",
    "train_step",
    "update_ema",
    "warmup_cosine",
]
