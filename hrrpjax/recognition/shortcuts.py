"""The shortcut control: how well the classes can be told with the target removed.

If the background, the target's place in the window or the gain gives the class away, a recogniser
may have learnt that, and its accuracy says little of the field.
"""

from typing import NamedTuple

import jax
import numpy as np
from sklearn.ensemble import ExtraTreesClassifier

from hrrpjax.data import ProfileSet, assign_folds, check_magnitudes
from hrrpjax.data.groups import host_generator
from hrrpjax.devices import in_batches
from hrrpjax.metrics import Interval, share_interval
from hrrpjax.recognition.floor import fit_floor
from hrrpjax.signal import align_circular

_MOST_OF_A_CLASS, _MOST_ROWS, _FOLDS = 200, 2000, 4


class Shortcut(NamedTuple):
    """What one thing other than the target's shape tells of the class.

    Attributes:
        name: `background`, `position` or `gain`.
        accuracy: by cross-validation, on equally many rows of each class.
        chance: one over the number of classes.
    """

    name: str
    accuracy: Interval
    chance: float

    @property
    def is_telling(self) -> bool:
        """Whether it is surely more than a twentieth of the way from chance to certainty."""
        return self.accuracy.low > self.chance + 0.05 * (1 - self.chance)


def find_shortcuts(key: jax.Array, data: ProfileSet, groups: np.ndarray) -> tuple[Shortcut, ...]:
    """Cross-validate a forest on each shortcut alone.

    Args:
        key: the source of the rows, the folds and the forests.
        data: labelled profiles, as they were measured.
        groups: `(rows,)`. Rows that share one, such as a track, are held out together.

    Returns:
        Nothing if fewer than two classes have four groups, and no `background` if the targets fill
        the window.
    """
    check_magnitudes(data := data.amplitudes())
    draw, (labels, _) = host_generator(key), data.labelled()
    classes = [draw.permutation(np.flatnonzero(labels == x)) for x in np.unique(labels)]
    if len(classes := [rows for rows in classes if len(set(groups[rows])) >= _FOLDS]) < 2:
        return ()
    count = min(*map(len, classes), _MOST_OF_A_CLASS, max(_FOLDS, _MOST_ROWS // len(classes)))
    rows = np.concatenate([own[:count] for own in classes])
    labels, groups, profiles = labels[rows], groups[rows], np.abs(data.profiles[rows]).astype(float)

    peaks = profiles.max(1, keepdims=True)
    profiles, cells = profiles / peaks, profiles.shape[1]
    centre = np.square(profiles) @ np.exp(2j * np.pi * np.arange(cells) / cells)
    # By whole cells, since the fraction of an aligned target's place comes from its shape.
    clues = {
        "position": np.round(np.angle(-centre) * cells / 2 / np.pi)[:, None],
        "gain": np.log(peaks).round(3),
    }
    centred = in_batches(align_circular, profiles)
    if (floor := fit_floor(centred, labels)).is_removed:
        empty = centred[:, floor.is_empty] / np.linalg.norm(centred, axis=1, keepdims=True)
        levels = np.quantile(empty, [0.1, 0.25, 0.5, 0.75, 0.9], axis=1).T
        clues = {"background": np.c_[levels, levels / (levels[:, 2:3] + 1e-12), empty]} | clues

    folds, found = assign_folds(key, labels, groups, _FOLDS), []
    for name, features in clues.items():
        is_right = np.zeros(len(rows), bool)
        for held in (folds == fold for fold in np.unique(folds)):
            forest = ExtraTreesClassifier(
                30, min_samples_leaf=3, class_weight="balanced", random_state=draw.integers(2**31)
            )
            guesses = forest.fit(features[~held], labels[~held]).predict(features[held])
            is_right[held] = guesses == labels[held]
        found.append(Shortcut(name, share_interval(is_right, groups), 1 / len(classes)))
    return tuple(found)
