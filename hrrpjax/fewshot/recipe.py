"""CROF-Net from end to end: match moments, pre-train, fine-tune, predict."""

import dataclasses
import functools
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import jax
import numpy as np

from hrrpjax.data import ProfileSet
from hrrpjax.fewshot.backbone import LAYERS, Conformer
from hrrpjax.fewshot.batches import Batches
from hrrpjax.fewshot.domains import Domain, Matching, as_domain, match_moments
from hrrpjax.fewshot.model import Model, init_model
from hrrpjax.fewshot.stage import Bank, Objective, Stage, init_bank
from hrrpjax.signal import Augmentation
from hrrpjax.training import train


@dataclasses.dataclass(frozen=True)
class Recipe:
    """Everything that decides a training, apart from the data and the key.

    Attributes:
        backbone: the network's sizes.
        sub_centers: K, the centers per class.
        objective: the constants of the loss.
        augmentation: the magnitudes of Eq. 3.
        matching: the constants of Eq. 1.
        epochs: a stage that has measured rows makes `epochs * rows / batch_size` updates.
        simulated_epochs: the same, for a stage that has only simulated rows.
        min_steps: no stage makes fewer updates, since an epoch of a few shots is almost nothing.
        batch_size: rows per update.
        learning_rate: the peak rate.
        finetune_learning_rate: the peak rate when fine-tuning.
        weight_decay: AdamW's.
        frozen: the backbone's layers that fine-tuning leaves alone.
    """

    backbone: Conformer = Conformer()
    sub_centers: int = 1
    objective: Objective = Objective()
    augmentation: Augmentation = Augmentation()
    matching: Matching = Matching()
    epochs: int = 200
    simulated_epochs: int = 10
    min_steps: int = 200
    batch_size: int = 32
    learning_rate: float = 1.5e-3
    finetune_learning_rate: float = 1e-3
    weight_decay: float = 0.05
    frozen: tuple[str, ...] = ("stem", "stem_norm")

    def __post_init__(self) -> None:
        """Refuse sizes that cannot train."""
        for name in ("sub_centers", "min_steps"):
            if getattr(self, name) < 1:
                raise ValueError(f"{name} must be at least 1")
        if self.batch_size < 4 or self.batch_size % 4:
            raise ValueError("batch_size must be a positive multiple of 4")
        for name in ("learning_rate", "finetune_learning_rate"):
            if not getattr(self, name) > 0:
                raise ValueError(f"{name} must be positive")
        for name, value in (self.augmentation._asdict() | self.matching._asdict()).items():
            if not value >= 0:
                raise ValueError(f"{name} must not be negative")
        if not self.matching.aspect_width_deg > 0:
            raise ValueError("aspect_width_deg must be positive")
        if unknown := set(self.frozen) - set(LAYERS):
            raise ValueError(f"cannot freeze {sorted(unknown)}: the layers are {LAYERS}")

    def schedule(self, measured_rows: int, simulated_rows: int) -> dict[str, int]:
        """The stages that `fit` runs on that many rows, and the updates of each.

        >>> Recipe(min_steps=100).schedule(measured_rows=32, simulated_rows=3200)
        {'pretrain': 1000, 'finetune': 200}
        """
        on_measured, on_simulated = (
            max(self.min_steps, draws // self.batch_size)
            for draws in (self.epochs * measured_rows, self.simulated_epochs * simulated_rows)
        )
        if measured_rows and simulated_rows:
            return {"pretrain": on_simulated, "finetune": on_measured}
        return {"train": on_measured if measured_rows else on_simulated}


class Fitted(NamedTuple):
    """A trained model, the last stage's bank, and `history[stage][metric]` by step."""

    model: Model
    bank: Bank
    history: dict[str, dict[str, np.ndarray]]


def fit(
    key: jax.Array,
    measured: ProfileSet | None,
    simulated: ProfileSet | None = None,
    recipe: Recipe = Recipe(),
    *,
    checkpoint_dir: Path | str | None = None,
    progress: Callable[[int], object] | None = None,
) -> Fitted:
    """Train CROF-Net on measured profiles, simulated ones, or both.

    With both, the simulated profiles are matched to the measured moments, the network is
    pre-trained on them, and then fine-tuned on both with its early layers frozen. The two sets
    must share their class names, cells and range spacing, and be aligned alike.

    Args:
        key: the source of the initial weights and of all batches.
        measured: the training shots. Never pass test rows.
        simulated: profiles of the same classes from a simulator.
        recipe: the settings.
        checkpoint_dir: keeps a checkpoint per stage, from which the same call continues.
        progress: called now and then with the steps done so far, over all stages.
    """
    class_names, cells = _shared_layout(measured, simulated)
    init_key, train_key = jax.random.split(key)
    model = init_model(init_key, len(class_names), cells, recipe.backbone, recipe.sub_centers)
    shots, synthetic = (None if data is None else as_domain(data) for data in (measured, simulated))
    identity = (repr(recipe), [data and vars(data) for data in (measured, simulated)])
    history, done = {}, 0
    for index, (name, (stage, batches)) in enumerate(_stages(shots, synthetic, recipe).items()):
        trained = train(
            jax.random.fold_in(train_key, index),
            stage,
            batches,
            model.params,
            init_bank(model, batches.measured),
            checkpoint_dir=None if checkpoint_dir is None else Path(checkpoint_dir) / name,
            identity=identity,
            progress=None if progress is None else functools.partial(_offset, progress, done),
        )
        model, history[name] = model.replace(params=trained.params), trained.history
        done += stage.steps
    return Fitted(model, trained.memory, history)


def _offset(progress: Callable[[int], object], before: int, steps: int) -> None:
    progress(before + steps)


def _stages(
    measured: Domain | None, simulated: Domain | None, recipe: Recipe
) -> dict[str, tuple[Stage, Batches]]:
    steps = recipe.schedule(*(len(data.labels) if data else 0 for data in (measured, simulated)))

    def stage(name: str, rate: float, frozen: tuple[str, ...] = ()) -> Stage:
        is_frozen = {layer: layer in frozen for layer in LAYERS}
        shared = recipe.objective, recipe.augmentation
        return Stage(recipe.backbone, steps[name], rate, recipe.weight_decay, is_frozen, *shared)

    batches = Batches(measured, simulated, recipe.batch_size)
    if measured is None or simulated is None:
        return {"train": (stage("train", recipe.learning_rate), batches)}
    batches = batches.replace(simulated=match_moments(simulated, measured, recipe.matching))
    return {
        "pretrain": (stage("pretrain", recipe.learning_rate), batches.replace(measured=None)),
        "finetune": (stage("finetune", recipe.finetune_learning_rate, recipe.frozen), batches),
    }


def _shared_layout(*domains: ProfileSet | None) -> tuple[tuple[str, ...], int]:
    """The class names and cell count of the given domains, which must agree."""
    sets = [data for data in domains if data is not None]
    if not sets:
        raise ValueError("give measured profiles, simulated ones, or both")
    class_names, cells = sets[0].labelled()[1], sets[0].profiles.shape[1]
    if len(class_names) < 2:
        raise ValueError("recognition needs at least two classes")
    for data in sets:
        labels, names = data.labelled()
        if names != class_names:
            raise ValueError(f"the domains' classes differ: {class_names} and {names}")
        if data.profiles.shape[1] != cells:
            raise ValueError(f"the domains have {cells} and {data.profiles.shape[1]} cells")
        if missing := [name for label, name in enumerate(names) if label not in labels]:
            raise ValueError(f"each domain needs a profile of every class; none is of {missing}")
    spacings = [data.range_spacing_m for data in sets if data.range_spacing_m is not None]
    if spacings and max(spacings) > 1.02 * min(spacings):
        raise ValueError(f"the domains' range spacings differ by over 2 %: {spacings} m")
    return class_names, cells
