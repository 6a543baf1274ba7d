"""A level ground or sea under a target, and what it does to a wave."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax.typing import ArrayLike


class Ground(NamedTuple):
    """An endless plane that reflects by Fresnel's formulas, and has no echo of its own.

    Attributes:
        permittivity: relative, with a negative imaginary part for losses.
        roughness_m: the RMS height. It weakens the mirrored wave by Ament's factor.
        height_m: the plane's z, by default that of the mesh's lowest point. What lies under it is
            hidden, so for a ship give the waterline.
    """

    permittivity: complex
    roughness_m: float = 0.0
    height_m: float | None = None

    def coefficients(self, sine: ArrayLike, wavenumber: ArrayLike) -> tuple[jax.Array, jax.Array]:
        """For H and for V, given the sine of the grazing angle. Metal has -1 and 1.

        >>> [round(float(x.real), 2) for x in Ground(4.0).coefficients(1.0, 200.0)]
        [-0.33, 0.33]
        """
        root = jnp.sqrt(self.permittivity - 1 + jnp.square(sine) + 0j)
        smooth = jnp.exp(-2 * jnp.square(jnp.multiply(wavenumber, sine) * self.roughness_m))
        horizontal, vertical = ((x - root) / (x + root) for x in (sine, self.permittivity * sine))
        return smooth * horizontal, smooth * vertical


# Usual values at X band: of fairly dry soil, of a calm sea, and of a test range's ground plane.
GROUNDS = {
    "soil": Ground(5 - 0.5j, 0.01),
    "sea": Ground(55 - 37j, 0.05),
    "metal": Ground(-1e12j),
}
