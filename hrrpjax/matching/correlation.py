"""The plainest matcher, as a control: the correlation of whole profiles at their best shift."""

import jax
import jax.numpy as jnp
from jax.typing import ArrayLike

from hrrpjax.signal import to_profile, to_spectrum, unit_length


@jax.jit
def rms_profile(profiles: ArrayLike) -> jax.Array:
    """The RMS over pulses of complex `(..., pulses, cells)`, of unit length, `(..., 4 cells)`."""
    spectra = to_spectrum(profiles)
    magnitudes = jnp.abs(to_profile(spectra, 4 * spectra.shape[-1]))
    peak = jnp.maximum(magnitudes.max((-2, -1), keepdims=True), 1e-37)
    return unit_length(jnp.linalg.norm(magnitudes / peak, axis=-2))


@jax.jit
def profile_correlation(query: jax.Array, templates: jax.Array) -> jax.Array:
    """The best circular correlation `(templates,)` of one `rms_profile` with each of a stack."""
    return jnp.fft.irfft(jnp.fft.rfft(templates) * jnp.fft.rfft(query).conj()).max(-1)
