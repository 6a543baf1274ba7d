"""From a burst of complex profiles to what is matched: sets of scatterers, and its mean power."""

import dataclasses
import functools
from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import numpy.typing as npt
from jax.typing import ArrayLike

from hrrpjax import devices, sparse
from hrrpjax.data import in_chunks, is_on_cpu, map_batched
from hrrpjax.matching import motion
from hrrpjax.matching.power import centred, mean_power, resample_power
from hrrpjax.matching.scatterers import MAX_CELLS, SOLVERS, Scatterers, extract, pool
from hrrpjax.matching.speckle import sketch
from hrrpjax.signal import fourier, to_spectrum, unit_length

VECTORS = ("pooled", "separate", "pulse")
MAX_CAPACITY = 128

_SLOTS = 42  # of the solver, for each range vector
_RIDGE = 0.1  # of the refit, which keeps the intensities of close scatterers steady
_ENVELOPE_BAND = 3 / 8  # cycles per cell: low enough for a parabola to place a correlation's peak
_BATCH = 256  # bursts at a time on each accelerator


@dataclasses.dataclass(frozen=True)
class Extraction:
    """How a signature is made. It is a static argument under `jit`.

    Attributes:
        solver: `anm`, `admm`, `omp` or `bp`.
        vectors: `separate` gives each range vector a set of scatterers, as the paper does.
            `pooled` joins those sets into one. `pulse` takes the middle pulse, with no SVD.
        eta: the share of the singular values' sum that the kept ones must reach.
        max_rank: the most range vectors kept.
        capacity: the most scatterers in a set.
        dynamic_range_db: how far below a range vector's peak scatterers are looked for.
        oversampling: of the grid of `omp` and `bp`.
        align: whether pulses may have walked in range, and must be aligned.
    """

    solver: str = "anm"
    vectors: str = "pooled"
    eta: float = 0.9
    max_rank: int = 8
    capacity: int = 24
    dynamic_range_db: float = 20.0
    oversampling: int = 4
    align: bool = True

    def __post_init__(self) -> None:
        """Refuse settings that make no signature."""
        for name, choices in (("solver", SOLVERS), ("vectors", VECTORS)):
            if (given := getattr(self, name)) not in choices:
                raise ValueError(f"{name} cannot be {given!r}: choose from {', '.join(choices)}")
        if not 0 < self.eta <= 1:
            raise ValueError(f"eta must be above 0 and at most 1, not {self.eta}")
        for name in ("max_rank", "capacity", "dynamic_range_db", "oversampling"):
            if not getattr(self, name) > 0:
                raise ValueError(f"{name} must be positive, not {getattr(self, name)}")
        if self.capacity > MAX_CAPACITY:
            raise ValueError(f"capacity must be at most {MAX_CAPACITY}, not {self.capacity}")


class BurstDecomposition(NamedTuple):
    """`spectra = left.T @ (values[:, None] * right)`, and how many of the values reach eta."""

    left: jax.Array
    values: jax.Array
    right: jax.Array
    rank: jax.Array


class Signature(NamedTuple):
    """What is kept of a burst. An unused set has weight 0, and an unused slot intensity 0.

    Attributes:
        ranges: `(sets, capacity)`, in cells behind the burst's centroid.
        intensities: `(sets, capacity)`, of unit length in each set.
        weights: `(sets,)`, the singular values, of sum 1.
        left: `(sets, pulses)`, the phase-compensated left vectors.
        envelope: `(cells,)`, the smoothed RMS profile, range 0 first, which aligns two targets.
        power: `(2 cells,)`, the `mean_power`, which is all that the speckle likelihood reads.
        outline: `(cells,)`, every second point of one part of that power's `sketch`.
        texture: `(2 cells,)`, the other part.
    """

    ranges: jax.Array
    intensities: jax.Array
    weights: jax.Array
    left: jax.Array
    envelope: jax.Array
    power: jax.Array | None = None
    outline: jax.Array | None = None
    texture: jax.Array | None = None


@jax.jit
def decompose(spectra: jax.Array, eta: ArrayLike = 0.9) -> BurstDecomposition:
    """The SVD of a burst `(pulses, samples)`, with each pulse's own phase taken out.

    A pulse's phase only multiplies its entry in every left vector. The best estimate of it is the
    phase of the first left vector, so that vector is made real.

    Args:
        spectra: the burst `X = U S V^H`, `(pulses, samples)`, aligned in range.
        eta: the share of the singular values' sum that the kept ones must reach.

    Returns:
        The left vectors, the singular values, the range vectors (rows of `V^H`) and the rank.

    Reference:
        The SSM-ANM paper, Eq. 13.

    >>> int(decompose(jnp.diag(jnp.array([6.0, 3.5, 0.5], complex))).rank)
    2
    """
    devices.one_lapack_thread()
    # Of the transpose, or XLA on a CPU hands LAPACK's column order to the FFTs, which refuse it.
    right, values, left = jnp.linalg.svd(spectra.T, full_matrices=False)
    rank = (values.cumsum() - values < eta * values.sum()).sum()
    return BurstDecomposition(left * jnp.exp(-1j * jnp.angle(left[0])), values, right.T, rank)


def signature(profiles: ArrayLike, extraction: Extraction = Extraction()) -> Signature:
    """Describe a burst of complex profiles `(pulses, cells)`. It works under `jit` and `vmap`.

    The result does not depend on the burst's gain, its place in range, or its pulses' phases.
    Profiles are unwindowed, with a cell for each frequency, as `signal.to_profile` makes them.

    Args:
        profiles: the burst.
        extraction: the solver, and how many vectors and scatterers to keep.

    Returns:
        The sets of scatterers, with their weights and left vectors, ready for `scores`.

    Reference:
        The SSM-ANM paper, Section 3.
    """
    _check_burst(jnp.shape(profiles), jnp.iscomplexobj(profiles))
    # In three compiled parts, so that all readings and burst lengths share the solver's.
    e = extraction
    parts, taus, envelope = _prepare(
        profiles, e.vectors == "pulse", e.align, e.max_rank, e.eta, e.dynamic_range_db
    )
    found = _extract_each(parts.right, taus, e.solver, e.oversampling, max(_SLOTS, e.capacity))
    made = _assemble(parts, found, envelope, e.vectors == "pooled", e.capacity)
    return completed(made._replace(power=mean_power(profiles, e.align)))


def completed(made: Signature) -> Signature:
    """One signature or a stack, with whatever fields it lacks. An envelope stands in for power."""
    if made.texture is not None:
        return made
    power = _envelope_power(made.envelope) if made.power is None else made.power
    outline, texture = _sketches(power)
    return made._replace(power=power, outline=outline, texture=texture)


@jax.jit
def _envelope_power(envelope: jax.Array) -> jax.Array:
    power = jnp.square(fourier.irfft(fourier.rfft(envelope), 2 * envelope.shape[-1]))
    return jnp.reshape(map_batched(centred, jnp.atleast_2d(power)), power.shape)


@jax.jit
def _sketches(power: jax.Array) -> tuple[jax.Array, jax.Array]:
    """Row by row, so that a library that is opened again has the very same."""

    def one(power: jax.Array) -> tuple[jax.Array, jax.Array]:
        outline, texture = sketch(power)
        return unit_length(outline[::2]), texture

    outline, texture = map_batched(one, power.reshape(-1, power.shape[-1]))
    return outline.reshape(*power.shape[:-1], -1), texture.reshape(power.shape)


def resample(stacked: Signature, stretch: float, cells: int) -> Signature:
    """Signatures as a radar of `cells` cells, each `stretch` times as long, would make them."""
    is_same = (stretch, cells) == (1, stacked.envelope.shape[1])
    return stacked if is_same else completed(_resample(stacked, stretch, cells))


@jax.jit(static_argnames=("stretch", "cells"))
def _resample(stacked: Signature, stretch: float, cells: int) -> Signature:
    found = Scatterers(stacked.ranges / stretch, stacked.intensities)
    if stretch > 1:  # Scatterers that the narrower band cannot resolve become one.
        found = jax.vmap(jax.vmap(lambda one: pool(one, stacked.ranges.shape[-1])))(found)
    # The envelope has range 0 first, where the power has it in the middle.
    squares = jnp.square(
        fourier.irfft(fourier.rfft(stacked.envelope), 2 * stacked.envelope.shape[1])
    )
    squares = resample_power(
        jnp.fft.fftshift(squares / squares.mean(1, keepdims=True), 1), stretch, cells
    )
    return Signature(
        found.ranges,
        unit_length(found.amplitudes),
        stacked.weights,
        stacked.left,
        _envelope(fourier.rfft(jnp.sqrt(jnp.fft.ifftshift(squares, 1))), cells),
        resample_power(jnp.asarray(stacked.power), stretch, cells),
    )


def signatures(
    bursts: npt.ArrayLike,
    extraction: Extraction = Extraction(),
    *,
    progress: Callable[[int], object] | None = None,
) -> Signature:
    """Check some bursts `(bursts, pulses, cells)`, and stack their signatures on the host.

    The bursts are shared out over all devices. `progress` is as in `data.in_chunks`.
    """
    bursts = checked_bursts(bursts)
    count, is_cpu = jax.device_count(), is_on_cpu()
    if is_cpu and 1 in (count, len(bursts)):
        made = devices.on_cores(lambda burst: signature(burst, extraction), [*bursts], progress)
        stacked: Signature = jax.tree.map(lambda *fields: np.stack(fields), *made)
        return stacked
    each = 4 if is_cpu else min(_BATCH, 1 << (len(bursts) - 1).bit_length())
    describe = functools.partial(devices.map_rows, signature, extraction=extraction)
    return in_chunks(describe, bursts, each * count, progress)


def checked_bursts(bursts: npt.ArrayLike) -> np.ndarray:
    """Bursts `(bursts, pulses, cells)` that can be matched, scaled to suit 32 bits."""
    bursts = np.asarray(bursts)
    _check_burst(bursts.shape[1:], bool(np.any(np.imag(bursts))) or not np.any(bursts))
    peaks = np.abs(bursts).max((1, 2), keepdims=True)
    if not len(bursts) or not (is_usable := np.isfinite(peaks) & (peaks > 0)).all():
        which = f"burst {is_usable.argmin()} is" if len(bursts) else "there are none, or one is"
        raise ValueError(f"cannot use the bursts: {which} all zero or holds NaN or infinity")
    return np.asarray(bursts / peaks)


def _check_burst(shape: tuple[int, ...], is_complex: bool) -> None:
    if not is_complex:
        raise ValueError(
            "scatterer matching needs complex profiles, and these are real. Magnitudes lack the "
            "phase that places a scatterer within a cell: recognise them with hrrpjax.fewshot"
        )
    if len(shape) != 2 or shape[0] < 2 or not 8 <= shape[1] <= MAX_CELLS:
        raise ValueError(f"a burst is 2 or more pulses by 8 to {MAX_CELLS} cells, not {shape}")


@jax.jit(static_argnames=("one_pulse", "align", "max_rank"))
def _prepare(
    profiles: jax.Array, one_pulse: bool, align: bool, max_rank: int, eta: float, range_db: float
) -> tuple[BurstDecomposition, jax.Array, jax.Array]:
    """The kept vectors, the weight `tau` for each unit range vector, and the envelope."""
    spectra = to_spectrum(unit_length(profiles.ravel()).reshape(profiles.shape))
    pulses, cells = spectra.shape
    noise = sparse.weight_for_noise(sparse.noise_floor(spectra), cells)
    if one_pulse:
        spectra = spectra[pulses // 2][None]
    elif align:
        spectra = motion.align_range(motion.centre(spectra))
    spectra = motion.centre(spectra)

    *parts, rank = decompose(spectra, eta)
    left, values, right = (x[:max_rank] for x in parts)
    values = jnp.where(jnp.arange(values.size) < rank, values, 0)
    weakest = jnp.abs(fourier.fft(right, 4 * cells)).max(1) * 10 ** (-range_db / 20)
    taus = jnp.where(values > 0, jnp.maximum(noise / values, weakest), jnp.inf)

    envelope = _envelope(motion.envelope_series(spectra), cells)
    return BurstDecomposition(left, values, right, rank), taus, envelope


def _envelope(series: jax.Array, cells: int) -> jax.Array:
    return unit_length(fourier.irfft(series[..., : int(_ENVELOPE_BAND * cells) + 1], cells))


@jax.jit(static_argnames=("solver", "oversampling", "slots"))
def _extract_each(
    vectors: jax.Array, taus: jax.Array, solver: str, oversampling: int, slots: int
) -> Scatterers:
    one = functools.partial(
        extract, solver=solver, oversampling=oversampling, slots=slots, ridge=_RIDGE
    )
    # On a CPU in turn, as `devices.on_cores` needs.
    found: Scatterers = map_batched(lambda given: one(*given), (vectors, taus))
    return found


@jax.jit(static_argnames=("is_pooled", "capacity"))
def _assemble(
    parts: BurstDecomposition,
    found: Scatterers,
    envelope: jax.Array,
    is_pooled: bool,
    capacity: int,
) -> Signature:
    weights, left = parts.values / parts.values.sum(), parts.left
    if is_pooled:
        found = pool(found._replace(amplitudes=weights[:, None] * found.amplitudes), capacity)
        found = jax.tree.map(lambda x: x[None], found)
        # Each pulse's strength. At rank 1 that is the first left vector.
        strengths = jnp.linalg.norm(weights[:, None] * left, axis=0, keepdims=True)
        weights, left = jnp.ones(1), unit_length(strengths).astype(left.dtype)
    ranges, amplitudes = (x[:, :capacity] for x in found)
    return Signature(ranges, unit_length(jnp.abs(amplitudes)), weights, left, envelope)
