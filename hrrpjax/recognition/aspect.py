"""How likely a profile is for each class at each aspect.

A turn mostly stretches a profile, so the training rows are first brought to one length by the
known turn. What is left is split by spatial frequency. The outline of a target lasts over tens of
degrees and its fine detail over a few, so each band is smoothed over its own span of aspect.
The constants were chosen on MSTAR's tuning sector, and on simulated vehicles at all aspects.
"""

from collections.abc import Callable
from typing import NamedTuple

import jax
import numpy as np
import scipy
from flax import struct

from hrrpjax.data import ProfileSet
from hrrpjax.devices import in_batches
from hrrpjax.devices.arrays import (
    Array,
    by_parts,
    constant,
    logsumexp,
    namespace,
    portable,
    relu,
    rsqrt,
    softmax,
)
from hrrpjax.kernel import Frame, fit_frame
from hrrpjax.kernel.frame import blur, samples
from hrrpjax.recognition import turning
from hrrpjax.recognition.turning import AspectPrior, Places
from hrrpjax.signal import interpolate

# Each band's highest frequency as a share of the frame's, and its prior.
_BANDS = {
    0.08: AspectPrior(8.0, 40.0, 1.5),
    0.17: AspectPrior(3.0, 16.0, 0.5),
    0.3: AspectPrior(2.0, 8.0, 0.2),
    0.47: AspectPrior(2.0, 4.5, 0.1),
    0.68: AspectPrior(2.0, 3.3, 0.05),
}
_FEATURE_PRIOR = AspectPrior(1.0, 15.0, 1.0)
_SHIFTS = (-1.5, -1.0, -0.5, 0.0, 0.5, 1.0, 1.5)  # of a template, in samples
_LEAST_STRETCH, _MOST_STRETCH = 0.5, 1.5
_STRETCHES = 32  # between the least and the most that a target takes
_NUMBERS_AT_ONCE = 2**18
_DEGREES_OF_FREEDOM = 10.0
_SHRINKAGE = 0.08  # of the features' covariance, as a share of its trace, with 100 rows
_MOST_COMPONENTS, _MOST_AXIS_ROWS, _MOST_NUMBERS = 384, 1536, 2**23
_TEMPLATE_WEIGHT, _FEATURE_WEIGHT = 0.28, 0.32
_VOLUME = 0.8  # the weight of the determinant in the likelihood
_UNSEEN = 1e-3  # the prior of an aspect far from all training rows, where a covered one has 1


class AspectEvidence(NamedTuple):
    """What the model finds of some rows.

    Attributes:
        templates: the log-likelihood `(rows, classes, aspects)` of the profile's shape.
        features: that of the method's features, which is zero if it has none.
        misfit: `(rows,)`, the log of the distance to the nearest template.
        novelty: `(rows, 2)`, the features' squared distance from the training rows' mean, once
            whitened, and their squared distance from the training rows' span.
        residuals: `(rows, classes, components)`, the direction in which the whitened features miss
            each class's curve.
    """

    templates: Array
    features: Array
    misfit: Array
    novelty: Array
    residuals: Array


class AspectModel(struct.PyTreeNode):
    """Each class's expected profile and features, at every aspect of the grid.

    If the training rows had no aspects, the grid has one, and the curves are the classes' means.

    Attributes:
        basis: `(stretches, frequencies, samples)`, the cosines of each stretch of the frame.
        stretches: `(aspects,)`, which of those suits the targets' usual extent.
        moments: `(aspects, classes, 3, frequencies)`. A template is the cosine transform of a
            stretched profile. These are its precision, times its zeroth, first and second power.
        precisions: `(frequencies,)`, their mean over all templates.
        volumes: `(classes, aspects)`, the log of their product.
        mean: of the method's features, `(features,)`.
        axes: their principal axes, `(features, components)`.
        whitening: `(components, components)`, by the spread about the curves.
        centres: `(classes, aspects, components)`, the whitened curves.
        energies: `(classes, aspects)`, their squared lengths.
        log_prior: `(aspects,)`, even over the aspects that the training rows cover.
        persistence: the share of a known target's residual that is the curve's own error, and so
            lasts from look to look.
        frame: where and how finely it looks.
    """

    basis: Array
    stretches: Array
    moments: Array
    precisions: Array
    volumes: Array
    mean: Array
    axes: Array
    whitening: Array
    centres: Array
    energies: Array
    log_prior: Array
    persistence: Array
    frame: Frame = struct.field(pytree_node=False)


@portable
def aspect_evidence(
    model: AspectModel, profiles: Array, features: Array, noise: Array
) -> AspectEvidence:
    """Compare some rows with every class at every aspect.

    Args:
        model: from `aspect_fitter`.
        profiles: prepared, `(rows, cells)`.
        features: the method's, `(rows, features)`.
        noise: `(rows,)`, the variance of a cell over that in training. It drowns fine detail first.
    """
    xp, (classes, aspects, rank) = namespace(profiles), model.centres.shape
    fits, misfit = _template_fits(model, profiles, noise)
    components = (features - model.mean) @ model.axes
    whitened = components @ model.whitening
    inner = (whitened @ model.centres.reshape(classes * aspects, rank).T).reshape(fits.shape)
    gaps = _energy(whitened)[:, None, None] - 2 * inner + model.energies
    outside = _energy(features - model.mean) - _energy(components)
    fits, nearness = _TEMPLATE_WEIGHT * fits, -_FEATURE_WEIGHT * gaps
    posterior = softmax(fits + nearness + model.log_prior) + 1e-20  # Denormal numbers are slow.
    misses = whitened[:, None] - (posterior.swapaxes(0, 1) @ model.centres).swapaxes(0, 1)
    # With no aspects, the residuals of any track last, and tell nothing.
    residuals = misses * (rsqrt(_energy(misses)[..., None] + 1e-12) * (aspects > 1))
    return AspectEvidence(
        fits, nearness, misfit, xp.stack([_energy(whitened), outside], 1), residuals
    )


def _template_fits(model: AspectModel, profiles: Array, noise: Array) -> tuple[Array, Array]:
    """The log-likelihoods `(rows, classes, aspects)` over all shifts, and the misfit."""
    xp, rows, count = namespace(profiles), len(profiles), len(model.precisions)
    seen = _spectra(profiles, _SHIFTS, model.basis, model.frame)
    trust = xp.broadcast_to(1 / (1 + model.precisions[:, None, None] * noise), seen.shape)
    powers = xp.stack([trust * xp.square(seen), -2 * trust * seen, trust], 1)
    powers = powers.reshape(len(seen), 3 * count, -1)
    prior = constant(-np.square(_SHIFTS)[:, None, None, None] / 5, seen)

    def fits(aspects: slice) -> tuple[Array, Array]:
        moments = model.moments[aspects]
        distances = relu(moments.reshape(*moments.shape[:2], -1) @ powers[model.stretches[aspects]])
        distances = xp.moveaxis(distances.reshape(*moments.shape[:2], len(_SHIFTS), rows), 2, 0)
        # Student's t, so that a profile that fits nothing well speaks for nothing strongly.
        found = -(_DEGREES_OF_FREEDOM + count) / 2 * xp.log(1 + distances / _DEGREES_OF_FREEDOM)
        return logsumexp(found + prior, 0).T, distances.min(0).min(1).T

    found, least = by_parts(fits, model.stretches, _NUMBERS_AT_ONCE // powers[0].size)
    return found + _VOLUME / 2 * model.volumes, xp.log(0.1 + least.min(1) / count)


def aspect_fitter(
    data: ProfileSet, features: np.ndarray, groups: np.ndarray
) -> Callable[[np.ndarray], AspectModel]:
    """A function that fits an `AspectModel` to the rows of a mask, so that folds share the work.

    Args:
        data: prepared profiles, with rows of every class.
        features: the method's, `(rows, features)`. There may be none.
        groups: `(rows,)`. The rows of one group at one aspect count as one.
    """
    (labels, names), frame = data.labelled(), fit_frame(data.profiles)
    bins = turning.to_bins(np.zeros(len(data)) if data.aspect_deg is None else data.aspect_deg)
    grid = slice(1 if data.aspect_deg is None else turning.ASPECTS)
    _, firsts, owners = np.unique(np.c_[groups, bins], True, True, axis=0)
    everywhere = Places(labels[firsts], bins[firsts], len(names))
    factors, stretches = _stretches(data.profiles[firsts], everywhere.bins, grid)
    basis = _cosines(factors, frame)

    def own_spectra(rows: np.ndarray) -> np.ndarray:
        each = np.asarray(_spectra(data.profiles[rows], (0.0,), basis, frame))
        return each[stretches[bins[rows]], :, 0, np.arange(len(rows))]

    spectra = in_batches(own_spectra, np.arange(len(data)), 256)
    edges = [0, *(max(k + 1, round(x * frame.width)) for k, x in enumerate(_BANDS))]
    bands = np.split(turning.average(spectra, owners), edges[1:-1], axis=1)
    priors = [
        prior._replace(mirror=turning.choose_mirror(band, everywhere, prior))
        for band, prior in zip(bands, _BANDS.values(), strict=True)
    ]
    feature_prior = _FEATURE_PRIOR._replace(mirror=float(np.median([x.mirror for x in priors])))
    # The lowest frequencies are the outline's few degrees of freedom many times over.
    emphasis = np.minimum(0.1 + 4.5 * np.arange(edges[-1]) / frame.width, 1)
    features = turning.average(features, owners)
    rank = min(_MOST_COMPONENTS, _MOST_NUMBERS // (len(names) * grid.stop))

    def fit(is_used: np.ndarray) -> AspectModel:
        used = is_used[firsts]
        places = Places(everywhere.labels[used], everywhere.bins[used], len(names))
        curves = [
            turning.fit_curves(x[used], places, p) for x, p in zip(bands, priors, strict=True)
        ]
        variances = [
            x.variances[:, grid, None]
            * scipy.ndimage.gaussian_filter1d(x.noise.diagonal() + 1e-7, 2.0)
            for x in curves
        ]
        centred = features[used]
        centred -= (mean := centred.mean(0))
        axes = _principal_axes(centred, min(rank, len(features)))
        own = turning.fit_curves(centred @ axes.astype(np.float32), places, feature_prior)
        scarcity = min(100 / len(firsts), 2)
        shrinkage = _SHRINKAGE * scarcity**0.5 * own.noise.trace() + 1e-6
        whitening = scipy.linalg.inv(
            scipy.linalg.cholesky(own.noise + shrinkage * np.eye(len(own.noise)))
        )
        whitening *= scarcity**0.075  # since less shrinkage lengthens all distances
        coverage = _coverage(places.bins, feature_prior.mirror)[grid]
        templates = np.concatenate([x.means[:, grid] for x in curves], -1)
        precisions = emphasis / np.concatenate(variances, -1)
        centres = own.means[:, grid] @ whitening
        moments = np.stack([precisions, precisions * templates, precisions * templates**2], 2)
        model = AspectModel(
            basis,
            stretches,
            np.ascontiguousarray(moments.swapaxes(0, 1)),
            precisions.mean((0, 1)),
            np.log(precisions).sum(-1),
            mean,
            axes,
            whitening,
            centres,
            _energy(centres),
            np.log(coverage / coverage.sum()),
            np.average(1 - 1 / own.variances[:, grid].mean(0), weights=coverage),
            frame,
        )
        return jax.device_put(model)

    return fit


def _stretches(
    profiles: np.ndarray, bins: np.ndarray, grid: slice
) -> tuple[np.ndarray, np.ndarray]:
    """A few factors and each aspect's, by how far a target's cells lie from its middle."""
    extents = np.log(1 + profiles @ np.abs(samples(profiles.shape[1])) / profiles.sum(1))
    curve = turning.common_curve(extents[:, None], bins)[:, 0]
    logs = np.clip(curve[grid] - extents.mean(), *np.log([_LEAST_STRETCH, _MOST_STRETCH]))
    levels = np.linspace(logs.min(), logs.max(), min(_STRETCHES, len(logs)))
    return np.exp(levels), np.abs(logs[:, None] - levels).argmin(1)


def _coverage(bins: np.ndarray, mirror: float) -> np.ndarray:
    """About 1 within a few degrees of a training row, or of its mirror image if that is alike."""
    is_seen = np.bincount(bins, minlength=turning.ASPECTS) > 0
    seen = np.maximum(is_seen, mirror**2 * is_seen[-np.arange(turning.ASPECTS)])
    near = scipy.ndimage.maximum_filter1d(seen, 5, mode="wrap")
    return scipy.ndimage.gaussian_filter1d(near, 1.5, mode="wrap") + _UNSEEN


def _principal_axes(centred: np.ndarray, count: int) -> np.ndarray:
    """An orthonormal basis of about the first `count`, filled up with zeros to that many."""
    some = centred[:: -(-len(centred) // _MOST_AXIS_ROWS)]
    count = min(count, some.shape[1])
    if len(some) > count > 0:  # One step of subspace iteration, since only their span matters.
        start = some[np.linspace(0, len(some) - 1, count).astype(int)]
        return scipy.linalg.qr((start @ some.T @ some).T, mode="economic", check_finite=False)[0]
    if not count:
        return np.zeros((some.shape[1], 0))
    variances, mixes = np.linalg.eigh((some := some.astype(float)) @ some.T)
    kept = np.flatnonzero(variances > 1e-9 * variances[-1] + 1e-12)[::-1]
    axes = some.T @ (mixes[:, kept] / np.sqrt(variances[kept]))
    return np.pad(axes, ((0, 0), (0, count - len(kept))))


def _cosines(stretches: np.ndarray, frame: Frame) -> np.ndarray:
    """Tapered bases `(stretches, frequencies, samples)` of the cosine transform."""
    count = max(len(_BANDS), round(max(_BANDS) * frame.width))
    frequencies = np.arange(count)[:, None]
    # From -1/2 to 1/2 across the frame.
    within = samples(int(_MOST_STRETCH * frame.width)) / stretches[:, None, None] / frame.width
    taper = np.clip((0.5 - np.abs(within)) * frame.width / 3, 0, 1)
    cosines = np.cos(np.pi * (within + 0.5) * frequencies) * np.where(frequencies, 1, 0.5**0.5)
    return (taper * cosines).astype(np.float32)


def _spectra(profiles: Array, shifts: tuple[float, ...], basis: Array, frame: Frame) -> Array:
    """Cosine transforms `(stretches, frequencies, shifts, rows)` of unit length."""
    xp, offsets, middle = namespace(profiles), samples(basis.shape[2]), profiles.shape[1] // 2
    if frame.step > 1:
        profiles = blur(profiles, frame.step / 2)
    places = constant(middle + frame.step * np.add.outer(shifts, offsets), profiles)
    windows = interpolate(profiles, xp.broadcast_to(places, (len(profiles), *places.shape)))
    windows = (windows * (np.abs(frame.step * offsets) <= middle)).swapaxes(0, 1)
    found = basis.reshape(-1, len(offsets)) @ windows.reshape(-1, len(offsets)).T
    found = found.reshape(*basis.shape[:2], len(shifts), -1)
    return found * rsqrt(xp.square(found).sum(1, keepdims=True) + 1e-20)


def _energy(x: Array) -> Array:
    return namespace(x).vecdot(x, x)
