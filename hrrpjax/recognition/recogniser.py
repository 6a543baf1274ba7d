"""A fitted recogniser, and its pure core."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import numpy as np
from flax import struct

from hrrpjax.data import Classifier, Scored, in_chunks
from hrrpjax.data.groups import signature
from hrrpjax.devices import in_batches
from hrrpjax.devices.arrays import Array, namespace
from hrrpjax.kernel import KernelModel
from hrrpjax.metrics import rejection_threshold
from hrrpjax.recognition import fusion
from hrrpjax.recognition.aspect import AspectModel
from hrrpjax.recognition.assumptions import Metric
from hrrpjax.recognition.calibration import Calibration, gather_clues, weigh
from hrrpjax.recognition.detection import Detector, presence
from hrrpjax.recognition.floor import CLEANEST_DB, Floor, remove_floor
from hrrpjax.recognition.fusion import Look, TrackState, Verdict
from hrrpjax.recognition.preprocessing import Window, normalise
from hrrpjax.recognition.repeats import Sketches
from hrrpjax.signal import above_floor, unit_length

_CLASSES_AT_ONCE = 2**13  # times the rows. Each has a likelihood at every aspect.


class TrainingRows(NamedTuple):
    """Magnitudes `(rows, cells)` in the window, with `labels`, `aspect_deg` and `groups`."""

    profiles: np.ndarray
    labels: np.ndarray
    aspect_deg: np.ndarray | None = None
    groups: np.ndarray | None = None


class Training(struct.PyTreeNode):
    """What a kernel model keeps of its fit, so that `extend` can add to it."""

    measured: TrainingRows
    simulated: TrainingRows | None = None
    recipe: Any = struct.field(pytree_node=False, default=None)


class Recogniser(struct.PyTreeNode):
    """A model, and all that it takes to use it on new profiles.

    Attributes:
        model: any method's classifier, which gives a score for each class.
        calibration: turns those into evidence.
        known_scores: the best score of each of some training rows, when it is held out.
        sketches: by which a repeat of a training row, or of a look, shows.
        class_names: as the training data had them.
        window: the cells that the model takes.
        reading: pairs of a name and a value, which say how the training file was read.
        typical: coarse features of the training rows, by which another scale or spacing shows.
        subcell: whether targets are centred to a fraction of a cell, or by whole cells.
        floor: where the noise is measured. A model of format 1 has none, nor the next two.
        detector: tells a target from an empty row.
        aspects: how each class changes with aspect.
        training: a kernel model's rows.
    """

    model: Classifier
    calibration: Calibration
    known_scores: np.ndarray
    sketches: Sketches
    class_names: tuple[str, ...] = struct.field(pytree_node=False)
    window: Window = struct.field(pytree_node=False)
    reading: tuple[tuple[str, str], ...] = struct.field(pytree_node=False, default=())
    typical: tuple[Metric, ...] = ()
    subcell: bool = struct.field(pytree_node=False, default=True)
    floor: Floor | None = None
    detector: Detector | None = None
    aspects: AspectModel | None = None
    training: Training | None = None

    def __call__(self, profiles: Array) -> Scored:
        """The pure core of `predict`, for `jit`, `vmap` and `grad`, with no checks.

        It takes magnitudes `(rows, window.cells)` at any gain, with their targets anywhere. For a
        single row it compiles, as `predict` does.
        """
        priors = np.full(len(self.class_names), 1 / len(self.class_names))
        run = compiled_verdicts if len(profiles) == 1 and self.can_compile else verdicts
        found, scored = run(self, profiles, np.full(len(profiles), np.nan), 0.0, priors)
        return scored._replace(scores=found.scores, probabilities=found.probabilities)

    def look(self, profiles: Array) -> tuple[Look, Scored]:
        """What each of the magnitudes `(rows, window.cells)` says, and what the method finds."""
        rows, noise_db = clean(self.floor, profiles, self.subcell)
        scored = self.model(rows)
        clues = gather_clues(self.aspects, rows, scored, noise_db)
        evidence, weight, familiarity = weigh(self.calibration, clues)
        xp = namespace(weight)
        ones = xp.ones_like(weight)
        is_there = ones if self.detector is None else presence(self.detector, profiles)
        usual = xp.full_like(ones, 0.0 if self.aspects is None else self.aspects.persistence)
        found = is_there, evidence, familiarity, clues.aspect_ratios, weight, clues.residuals, usual
        signatures = signature(xp.stack([rows, unit_length(above_floor(profiles))], 1))
        return Look(signatures, *found, xp.full(len(rows), self.calibration.is_joined)), scored

    def judge(self, looks: Look, aspect_deg: Array, error_deg: Array, priors: Array) -> Verdict:
        """Of each of some looks as a track of its own, with the tracker's aspects or NaN."""
        expected = fusion.expected_aspects(self.log_aspect_prior, aspect_deg, error_deg)
        return fusion.decide(fusion.absorb(self.blank_track(), looks, expected, -1.0), priors)

    def blank_track(self) -> TrackState:
        """The state of a track before its first look."""
        components = 0 if self.aspects is None else len(self.aspects.whitening)
        shape = len(self.class_names), len(self.log_aspect_prior), self.window.cells
        return fusion.begin(*shape, components)

    @property
    def can_compile(self) -> bool:
        """Whether its classifier is a pytree of arrays, as all of ours are."""
        return not any(map(callable, jax.tree.leaves(self.model)))

    @property
    def log_aspect_prior(self) -> Array:
        """`(aspects,)`, every two degrees, or `(1,)` if the training rows had no aspects."""
        return np.zeros(1) if self.aspects is None else self.aspects.log_prior

    @property
    def has_aspects(self) -> bool:
        """Whether it can use and estimate the aspect."""
        return len(self.log_aspect_prior) > 1

    @property
    def least_false_rejection(self) -> float:
        """The least share for which it has held out enough rows to set a `threshold`."""
        return 1 / (len(self.known_scores) + 1)

    def threshold(self, false_rejection: float) -> float:
        """The best score under which about that share of known targets or tracks falls."""
        if 0 < false_rejection < self.least_false_rejection:
            raise ValueError(
                f"the model has checked itself on {len(self.known_scores)} rows, too few for a "
                f"`false_rejection` of {false_rejection}: fit it on more, and three or more a class"
            )
        return rejection_threshold(self.known_scores, false_rejection)


def clean(floor: Floor | None, profiles: Array, subcell: bool) -> tuple[Array, Array]:
    """The rows `(rows, cells)` as the method takes them, and their noise in dB."""
    if floor is None:
        return normalise(profiles, subcell), np.full(len(profiles), CLEANEST_DB)
    cleaned = remove_floor(floor, profiles)
    return normalise(cleaned.profiles, subcell), cleaned.noise_db


def over_rows(
    model: Classifier,
    function: Callable[[np.ndarray], Any],
    rows: np.ndarray,
    progress: Callable[[int], object] | None = None,
) -> Any:
    """Map a `function` that calls `model`. Any but the kernel compiles, and keeps to one thread."""
    if not isinstance(model, KernelModel):
        return in_chunks(function, rows, progress=progress)
    size = np.clip(_CLASSES_AT_ONCE // model.weights.clean.shape[1], 16, 128)
    return in_batches(function, rows, int(size), progress)


def verdicts(recogniser: Recogniser, profiles: Array, *given: Array) -> tuple[Verdict, Scored]:
    """`Recogniser.judge` of each of `(rows, cells)` with what is `given`, and the method's own."""
    looks, scored = recogniser.look(profiles)
    return recogniser.judge(looks, *given), scored


compiled_verdicts = jax.jit(verdicts)
