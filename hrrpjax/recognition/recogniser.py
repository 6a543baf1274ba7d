"""A fitted recogniser, and its pure core."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct

from hrrpjax.data import Classifier, Scored
from hrrpjax.metrics import rejection_threshold
from hrrpjax.recognition import fusion
from hrrpjax.recognition.aspect import AspectModel
from hrrpjax.recognition.assumptions import Metric
from hrrpjax.recognition.calibration import Calibration, gather_clues, weigh
from hrrpjax.recognition.detection import Detector, presence
from hrrpjax.recognition.floor import CLEANEST_DB, Floor, remove_floor
from hrrpjax.recognition.fusion import Look, Verdict
from hrrpjax.recognition.preprocessing import Window, normalise
from hrrpjax.recognition.repeats import Sketches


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

    def __call__(self, profiles: jax.Array | np.ndarray) -> Scored:
        """The pure core of `predict`, for `jit`, `vmap` and `grad`, with no checks.

        It takes magnitudes `(rows, window.cells)` at any gain, with their targets anywhere.
        """
        looks, scored = self.look(profiles)
        unknown = jnp.full(len(profiles), np.nan)
        priors = np.full(len(self.class_names), 1 / len(self.class_names))
        found = judge_each(looks, self.log_aspect_prior, unknown, 0.0, priors)
        return scored._replace(scores=found.scores, probabilities=found.probabilities)

    def look(self, profiles: jax.Array | np.ndarray) -> tuple[Look, Scored]:
        """What each of the magnitudes `(rows, window.cells)` says, and what the method finds."""
        rows, noise_db = clean(self.floor, profiles, self.subcell)
        scored = self.model(rows)
        clues = gather_clues(self.aspects, rows, scored, noise_db)
        evidence, weight, familiarity = weigh(self.calibration, clues)
        is_there = (
            jnp.ones(len(rows)) if self.detector is None else presence(self.detector, profiles)
        )
        usual = jnp.full(len(rows), 0.0 if self.aspects is None else self.aspects.persistence)
        found = is_there, evidence, familiarity, clues.aspect_ratios, weight, clues.residuals, usual
        return Look(rows, *found, jnp.full(len(rows), self.calibration.is_joined)), scored

    @property
    def log_aspect_prior(self) -> jax.Array | np.ndarray:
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


def clean(
    floor: Floor | None, profiles: jax.Array | np.ndarray, subcell: bool
) -> tuple[jax.Array, jax.Array]:
    """The rows `(rows, cells)` as the method takes them, and their noise in dB."""
    if floor is None:
        return normalise(profiles, subcell), jnp.full(len(profiles), CLEANEST_DB)
    cleaned = remove_floor(floor, profiles)
    return normalise(cleaned.profiles, subcell), cleaned.noise_db


@jax.jit
def judge_each(
    looks: Look, log_prior: jax.Array, aspect_deg: jax.Array, error_deg: float, priors: jax.Array
) -> Verdict:
    """Of each look as a track of its own."""

    def judge(look: Look, aspect_deg: jax.Array) -> Verdict:
        state = fusion.begin(
            len(priors), len(log_prior), len(look.profile), look.residuals.shape[1]
        )
        expected = fusion.expected_aspects(log_prior, aspect_deg, error_deg)
        return fusion.decide(fusion.absorb(state, look, expected, -1.0), priors)

    return jax.vmap(judge)(looks, aspect_deg)
