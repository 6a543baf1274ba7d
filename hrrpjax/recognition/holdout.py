"""A recogniser's trial of itself: training rows held out by groups, as they are and spoilt."""

import functools
from collections.abc import Callable, Iterable
from typing import NamedTuple

import jax
import numpy as np

from hrrpjax.data import Classifier, ProfileSet, assign_folds
from hrrpjax.data.groups import host_generator, in_turns, split_key
from hrrpjax.devices.arrays import Array, namespace, portable
from hrrpjax.kernel.copies import corrupted_copies
from hrrpjax.recognition.aspect import AspectModel
from hrrpjax.recognition.calibration import Clues, HeldOut, gather_clues
from hrrpjax.recognition.fusion import expected_aspects
from hrrpjax.recognition.noise import with_noise
from hrrpjax.recognition.recogniser import over_rows

_LEAST_ROWS = 3  # of a typical class, in two or more groups
_MOST_ROWS, _MOST_VARIANTS = 1024, 2048
_SNR_DB = (-5.0, 33.0)
_KIND_SHARES = np.array([1.0, 1.0, 0.2])  # of rows as they are, noisy and corrupted
_TRACKER_ERROR_DEG = 5.0


class FoldFit(NamedTuple):
    """What was fitted without one fold."""

    classifier: Classifier
    aspects: AspectModel


def count_classes(labels: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The rows and the groups of each class, `(classes, 2)`."""
    firsts = np.unique(groups, return_index=True)[1]
    return np.c_[np.bincount(labels), np.bincount(labels[firsts])]


def can_hold_out(counts: np.ndarray) -> bool:
    """Whether a typical class has enough rows, by `count_classes`."""
    return bool((np.median(counts, 0) >= (_LEAST_ROWS, 2)).all())


def choose_folds(
    key: jax.Array, labels: np.ndarray, groups: np.ndarray, folds: int, enough: int
) -> np.ndarray:
    """Each row's fold, or -1 once `enough` groups are held out, and for a class's only group."""
    owners, counts = assign_folds(key, labels, groups, folds), count_classes(labels, groups)
    needed = -(-enough * folds // counts[:, 1].sum())
    is_alone = (counts[labels, 1] == 1) & can_hold_out(counts)
    return np.where((owners < needed) & ~is_alone, owners, -1)


def hold_out(
    key: jax.Array,
    data: ProfileSet,
    groups: np.ndarray,
    folds: np.ndarray,
    fits: Iterable[FoldFit],
    clean: Callable[[np.ndarray], tuple[jax.Array, jax.Array]],
) -> HeldOut:
    """Try each fold's fit on its rows, and on noisy, occluded and jammed variants of them.

    Args:
        key: the source of the variants.
        data: the training rows, with their floors.
        groups: theirs.
        folds: theirs.
        fits: of each fold in turn.
        clean: prepares rows, and gives their noise.
    """
    key, noise_key, fault_key = split_key(key, 3)
    draw, (labels, _) = host_generator(key), data.labelled()
    rows = in_turns(labels, draw.permutation(np.flatnonzero(folds >= 0)))[:_MOST_ROWS]
    count = min(12 * len(rows), _MOST_VARIANTS)
    noisy, spoilt = np.resize(rows, count * 3 // 4), np.resize(rows, count // 4)
    profiles = np.vstack(
        [
            data.profiles[rows],
            with_noise(noise_key, data.profiles[noisy], draw.uniform(*_SNR_DB, len(noisy)), True),
            corrupted_copies(fault_key, data.profiles[rows], np.arange(len(spoilt)) % len(rows)),
        ]
    )
    sources = np.concatenate([rows, noisy, spoilt])
    kinds = np.repeat(np.arange(3), [len(rows), len(noisy), len(spoilt)])
    tracked = np.full(len(sources), np.nan) if data.aspect_deg is None else data.aspect_deg[sources]
    tracked = tracked + _TRACKER_ERROR_DEG * draw.normal(size=len(sources))

    def find(fit: FoldFit, chosen: np.ndarray) -> tuple[Clues, jax.Array]:
        prepared, noise_db = clean(profiles[chosen])
        clues = gather_clues(fit.aspects, prepared, fit.classifier(prepared), noise_db)
        evidence = _aspect_evidence(clues.aspect_ratios, fit.aspects.log_prior, tracked[chosen])
        return clues._replace(aspect_ratios=None, residuals=None), evidence

    found, order = [], list[int]()
    for fold, fit in enumerate(fits):
        if len(chosen := np.flatnonzero(folds[sources] == fold)):
            found.append(over_rows(fit.classifier, functools.partial(find, fit), chosen))
            order.extend(chosen)
    clues, evidence = jax.tree.map(lambda *x: np.concatenate(x)[np.argsort(order)], *found)
    # Classes count alike, and so do a class's groups.
    shares = 1 / np.bincount(groups[rows])[groups[sources]]
    cells = 3 * labels[sources] + kinds
    shares *= _KIND_SHARES[kinds] / np.bincount(cells, shares)[cells]
    shares *= len(set(groups[rows])) / shares[kinds == 0].sum()
    return HeldOut(clues, labels[sources], evidence, shares, kinds)


@portable
def _aspect_evidence(ratios: Array, log_prior: Array, aspect_deg: Array) -> Array:
    xp, expected = namespace(ratios), expected_aspects(log_prior, aspect_deg, _TRACKER_ERROR_DEG)
    return xp.log(xp.vecdot(ratios, expected[:, None]) + 1e-30)
