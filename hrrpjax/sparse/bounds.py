"""How well any unbiased method can place scatterers."""

import jax
import jax.numpy as jnp
from jax.typing import ArrayLike

from hrrpjax.sparse.problem import atoms


@jax.jit(static_argnames="samples")
def cramer_rao(
    frequencies: ArrayLike, amplitudes: ArrayLike, sigma: ArrayLike, samples: int
) -> jax.Array:
    """The least standard deviation of each frequency `(atoms,)`, in cycles per sample.

    Amplitudes are `(atoms,)` for one pulse or `(pulses, atoms)` for a burst, and are taken to be
    unknown in every pulse. See "MUSIC, Maximum Likelihood, and Cramer-Rao Bound".
    """
    relative = jnp.atleast_2d(jnp.asarray(amplitudes)) / sigma
    columns = atoms(frequencies, samples).T
    slopes = 2j * jnp.pi * (jnp.arange(samples) - samples / 2)[:, None] * columns
    with jax.default_matmul_precision("highest"):
        basis, _ = jnp.linalg.qr(columns)
        slopes -= basis @ (basis.conj().T @ slopes)
        fisher = 2 * ((slopes.conj().T @ slopes) * (relative.conj().T @ relative)).real
    return jnp.sqrt(jnp.diag(jnp.linalg.inv(fisher)))
