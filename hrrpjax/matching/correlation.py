"""The controls: correlation of whole profiles, and of range vectors, the paper's own rival."""

import jax
import jax.numpy as jnp
from jax.typing import ArrayLike

from hrrpjax.matching.signature import decompose
from hrrpjax.signal import to_profile, to_spectrum, unit_length


@jax.jit
def rms_profile(profiles: ArrayLike) -> jax.Array:
    """The RMS over pulses of complex `(..., pulses, cells)`, of unit length, `(..., 4 cells)`."""
    spectra = to_spectrum(profiles)
    magnitudes = jnp.abs(to_profile(spectra, 4 * spectra.shape[-1]))
    peak = jnp.maximum(magnitudes.max((-2, -1), keepdims=True), 1e-37)
    return unit_length(jnp.linalg.norm(magnitudes / peak, axis=-2))


@jax.jit
def vector_profiles(profiles: ArrayLike, eta: ArrayLike = 0.9) -> jax.Array:
    """The magnitudes `(vectors, 4 cells)` of a burst's range vectors, of unit length together.

    Each is weighted by its singular value, and is 0 once those have reached `eta` of their sum.

    Reference:
        The SSM-ANM paper, Remark 2.
    """
    _, values, right, rank = decompose(to_spectrum(profiles), eta)
    weights = unit_length(jnp.where(jnp.arange(values.size) < rank, values, 0))
    return weights[:, None] * unit_length(jnp.abs(to_profile(right, 4 * right.shape[1])))


@jax.jit
def profile_correlation(query: jax.Array, templates: jax.Array) -> jax.Array:
    """The best circular correlation `(templates,)` of one `rms_profile` with each of a stack.

    Given `vector_profiles`, it adds up the correlations of like-ranked vectors, at one shift.
    """
    series = jnp.fft.rfft(templates) * jnp.fft.rfft(query).conj()
    return jnp.fft.irfft(series.reshape(len(series), -1, series.shape[-1]).sum(1)).max(-1)
