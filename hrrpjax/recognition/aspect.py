"""How likely a profile is for each class at each aspect.

A turn mostly stretches a profile, so the training rows are first brought to one length by the
known turn. What is left is split by spatial frequency. The outline of a target lasts over tens of
degrees and its fine detail over a few, so each band is smoothed over its own span of aspect.
The constants were chosen on MSTAR's tuning sector, and on simulated vehicles at all aspects.
"""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from scipy import linalg, ndimage

from hrrpjax.data import ProfileSet, in_chunks
from hrrpjax.kernel import Frame, fit_frame
from hrrpjax.kernel.frame import blur, samples
from hrrpjax.recognition import turning
from hrrpjax.recognition.turning import AspectPrior, Places
from hrrpjax.signal import interpolate, unit_length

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

    templates: jax.Array
    features: jax.Array
    misfit: jax.Array
    novelty: jax.Array
    residuals: jax.Array


class AspectModel(struct.PyTreeNode):
    """Each class's expected profile and features, at every aspect of the grid.

    If the training rows had no aspects, the grid has one, and the curves are the classes' means.

    Attributes:
        stretches: `(aspects,)`, the targets' usual extent relative to their mean.
        templates: `(classes, aspects, frequencies)`, the cosine transforms of stretched profiles.
        precisions: the inverse of their variances.
        mean: of the method's features, `(features,)`.
        axes: their principal axes, `(features, components)`.
        whitening: `(components, components)`, by the spread about the curves.
        centres: `(classes, aspects, components)`, the whitened curves.
        log_prior: `(aspects,)`, even over the aspects that the training rows cover.
        persistence: the share of a known target's residual that is the curve's own error, and so
            lasts from look to look.
        frame: where and how finely it looks.
    """

    stretches: jax.Array
    templates: jax.Array
    precisions: jax.Array
    mean: jax.Array
    axes: jax.Array
    whitening: jax.Array
    centres: jax.Array
    log_prior: jax.Array
    persistence: jax.Array
    frame: Frame = struct.field(pytree_node=False)


@jax.jit
def aspect_evidence(
    model: AspectModel, profiles: jax.Array, features: jax.Array, noise: jax.Array
) -> AspectEvidence:
    """Compare some rows with every class at every aspect.

    Args:
        model: from `aspect_fitter`.
        profiles: prepared, `(rows, cells)`.
        features: the method's, `(rows, features)`.
        noise: `(rows,)`, the variance of a cell over that in training. It drowns fine detail first.
    """
    seen = _spectra(profiles, np.array(_SHIFTS), model.stretches, model.frame)
    trust = 1 / (1 + noise[:, None] * model.precisions.mean((0, 1)))
    powers = jnp.stack([jnp.square(seen), -2 * seen, jnp.ones_like(seen)], -1)
    weights = model.precisions[..., None] * model.templates[..., None] ** np.arange(3)
    distances = jnp.einsum(
        "rsakp,cakp->rsca", powers * trust[:, None, None, :, None], weights, precision="highest"
    )
    distances = jax.nn.relu(distances)
    # Student's t, so that a profile that fits nothing well speaks for nothing strongly.
    count = seen.shape[-1]
    fits = -(_DEGREES_OF_FREEDOM + count) / 2 * jnp.log1p(distances / _DEGREES_OF_FREEDOM)
    fits += _VOLUME / 2 * jnp.log(model.precisions).sum(-1)
    fits = jax.nn.logsumexp(fits - np.square(_SHIFTS)[:, None, None] / 5, 1)

    components = jnp.matmul(features - model.mean, model.axes, precision="highest")
    whitened = jnp.matmul(components, model.whitening, precision="highest")
    inner = jnp.einsum("rk,cak->rca", whitened, model.centres, precision="highest")
    gaps = _energy(whitened)[:, None, None] - 2 * inner + _energy(model.centres)
    outside = _energy(features - model.mean) - _energy(components)
    fits, nearness = _TEMPLATE_WEIGHT * fits, -_FEATURE_WEIGHT * gaps
    posterior = jax.nn.softmax(fits + nearness + model.log_prior)
    expected = jnp.einsum("rca,cak->rck", posterior, model.centres, precision="highest")
    misses = whitened[:, None] - expected
    return AspectEvidence(
        fits,
        nearness,
        jnp.log(0.1 + distances.min((1, 2, 3)) / count),
        jnp.stack([_energy(whitened), outside], 1),
        # With no aspects, the residuals of any track last, and tell nothing.
        misses * jax.lax.rsqrt(_energy(misses)[..., None] + 1e-12) * (len(model.log_prior) > 1),
    )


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
    stretches = _stretches(data.profiles[firsts], everywhere.bins)
    spectra = in_chunks(
        lambda x: _own_spectra(data.profiles[x], stretches[bins[x]], frame), np.arange(len(data))
    )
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
            x.variances[:, grid, None] * ndimage.gaussian_filter1d(x.noise.diagonal() + 1e-7, 2.0)
            for x in curves
        ]
        centred = features[used]
        centred -= (mean := centred.mean(0))
        axes = _principal_axes(centred, min(rank, len(features)))
        own = turning.fit_curves(centred @ axes.astype(np.float32), places, feature_prior)
        scarcity = min(100 / len(firsts), 2)
        shrinkage = _SHRINKAGE * scarcity**0.5 * own.noise.trace() + 1e-6
        whitening = linalg.inv(linalg.cholesky(own.noise + shrinkage * np.eye(len(own.noise))))
        whitening *= scarcity**0.075  # since less shrinkage lengthens all distances
        coverage = _coverage(places.bins, feature_prior.mirror)[grid]
        arrays = (
            stretches[grid],
            np.concatenate([x.means[:, grid] for x in curves], -1),
            emphasis / np.concatenate(variances, -1),
            mean,
            axes,
            whitening,
            own.means[:, grid] @ whitening,
            np.log(coverage / coverage.sum()),
            np.average(1 - 1 / own.variances[:, grid].mean(0), weights=coverage),
        )
        return AspectModel(*jax.device_put([x.astype(np.float32) for x in arrays]), frame=frame)  # type: ignore[misc]

    return fit


def _stretches(profiles: np.ndarray, bins: np.ndarray) -> np.ndarray:
    """By the mean distance of a centred target's cells from its middle."""
    extents = np.log(1 + profiles @ np.abs(samples(profiles.shape[1])) / profiles.sum(1))
    curve = turning.common_curve(extents[:, None], bins)[:, 0]
    return np.clip(np.exp(curve - extents.mean()), _LEAST_STRETCH, _MOST_STRETCH)


def _coverage(bins: np.ndarray, mirror: float) -> np.ndarray:
    """About 1 within a few degrees of a training row, or of its mirror image if that is alike."""
    is_seen = np.bincount(bins, minlength=turning.ASPECTS) > 0
    seen = np.maximum(is_seen, mirror**2 * is_seen[-np.arange(turning.ASPECTS)])
    near = ndimage.maximum_filter1d(seen, 5, mode="wrap")
    return ndimage.gaussian_filter1d(near, 1.5, mode="wrap") + _UNSEEN


def _principal_axes(centred: np.ndarray, count: int) -> np.ndarray:
    """Up to `count` of them, filled up with zeros so that all folds share a compilation."""
    some = centred[:: -(-len(centred) // _MOST_AXIS_ROWS)].astype(float)
    count = min(count, some.shape[1])
    variances, mixes = np.linalg.eigh(some @ some.T)
    kept = np.flatnonzero(variances > 1e-9 * variances[-1] + 1e-12)[::-1][:count]
    axes = some.T @ (mixes[:, kept] / np.sqrt(variances[kept]))
    return np.pad(axes, ((0, 0), (0, count - len(kept))))


def _spectra(
    profiles: jax.Array, shifts: np.ndarray, stretches: jax.Array, frame: Frame
) -> jax.Array:
    """Cosine transforms `(rows, shifts, stretches, frequencies)` of unit length."""
    offsets, middle = samples(int(_MOST_STRETCH * frame.width)), profiles.shape[1] // 2
    if frame.step > 1:
        profiles = jax.vmap(blur, (0, None))(profiles, frame.step / 2)
    places = middle + frame.step * (shifts[:, None] + offsets)
    windows = jax.vmap(interpolate, (0, None))(profiles, places)
    windows *= np.abs(frame.step * offsets) <= middle
    count = max(len(_BANDS), round(max(_BANDS) * frame.width))
    within = offsets / stretches[:, None] / frame.width  # from -1/2 to 1/2 across the frame
    cosines = jnp.cos(np.pi * (within[..., None] + 0.5) * np.arange(count))
    taper = jnp.clip((0.5 - jnp.abs(within)) * frame.width / 3, 0, 1)
    basis = taper[..., None] * cosines * np.where(np.arange(count), 1, 0.5**0.5)
    return unit_length(jnp.einsum("rsw,awk->rsak", windows, basis, precision="highest"))


@jax.jit(static_argnames="frame")
def _own_spectra(profiles: jax.Array, stretches: jax.Array, frame: Frame) -> jax.Array:
    """Of each row at its own stretch, `(rows, frequencies)`."""
    each = jax.vmap(lambda x, stretch: _spectra(x[None], np.zeros(1), stretch[None], frame))
    return each(profiles, stretches)[:, 0, 0, 0]


def _energy(x: jax.Array) -> jax.Array:
    return jnp.square(x).sum(-1)
