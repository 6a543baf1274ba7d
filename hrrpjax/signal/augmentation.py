"""Random corruptions of one magnitude profile `(cells,)`, and CROF-Net's augmentation by them.

Batch them with `jax.vmap`.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax.typing import ArrayLike

from hrrpjax.devices.arrays import Array, namespace
from hrrpjax.signal.geometry import Span, target_span, unit_length

PULSE_RATE = 0.1


def random_shift(key: jax.Array, profile: jax.Array, max_cells: int | jax.Array) -> jax.Array:
    """Roll by a whole number of cells, uniform in `[-max_cells, max_cells]`: range-gate jitter."""
    return jnp.roll(profile, jax.random.randint(key, (), -max_cells, max_cells + 1))


def random_gain(key: jax.Array, profile: jax.Array, max_db: float | jax.Array) -> jax.Array:
    """Scale by one gain, uniform in `[-max_db, max_db]`: a fluctuating cross-section."""
    return profile * 10 ** (jax.random.uniform(key, minval=-max_db, maxval=max_db) / 20)


def add_pulses(
    key: jax.Array, profile: jax.Array, span: Span, rate: ArrayLike, amplitude: ArrayLike
) -> jax.Array:
    """Hit each cell of `span` with probability `rate` by a pulse uniform in `[0, amplitude)`."""
    hit_key, height_key = jax.random.split(key)
    hit = span.mask(profile.size) & (jax.random.uniform(hit_key, profile.shape) < rate)
    return profile + hit * amplitude * jax.random.uniform(height_key, profile.shape)


def occlude(key: jax.Array, profile: jax.Array, span: Span, share: ArrayLike) -> jax.Array:
    """Zero one run of cells at a random place inside `span`, `share` of its length."""
    length = jnp.round(share * (span.stop - span.first)).astype(int)
    first = jax.random.randint(key, (), span.first, span.stop - length + 1)
    return jnp.where(Span(first, first + length).mask(profile.size), 0, profile)


def pulse_noise(
    key: jax.Array, profile: jax.Array, snr_db: ArrayLike, rate: ArrayLike = PULSE_RATE
) -> jax.Array:
    """Add Gaussian pulses to about `rate` of all cells, their energy `snr_db` under the rest."""
    hit_key, height_key = jax.random.split(key)
    hit = jax.random.uniform(hit_key, profile.shape) < rate
    return add_at_snr(profile, hit * jax.random.normal(height_key, profile.shape), snr_db)


def add_at_snr(profile: Array, noise: Array, snr_db: ArrayLike) -> Array:
    """The magnitudes of `(..., cells)` plus `noise`, whose energy is set `snr_db` under theirs."""
    xp = namespace(profile, noise, snr_db)
    size = xp.linalg.norm(profile, axis=-1, keepdims=True)
    return xp.abs(profile + unit_length(noise) * size * 10 ** (-xp.asarray(snr_db) / 20))


class Augmentation(NamedTuple):
    """The magnitudes that the paper leaves open.

    Attributes:
        shift_cells: the largest circular shift, either way.
        gain_db: the largest gain, either way.
        pulse_chance: how often a profile gets pulses.
        pulse_rate: the share of the target's cells that they hit.
        pulse_height: the tallest pulse, relative to the profile's peak before the gain.
        occlusion_chance: how often a profile loses a run of cells.
        occlusion_share: the longest such run, relative to the target's span.
    """

    shift_cells: int = 2
    gain_db: float = 2.0
    pulse_chance: float = 1.0
    pulse_rate: float = 0.7
    pulse_height: float = 0.1
    occlusion_chance: float = 0.3
    occlusion_share: float = 0.15

    @classmethod
    def none(cls) -> "Augmentation":
        """The one that changes nothing."""
        return cls(shift_cells=0, gain_db=0.0, pulse_chance=0.0, occlusion_chance=0.0)


def augment(
    key: jax.Array, profile: jax.Array, strength: Augmentation = Augmentation()
) -> jax.Array:
    """Shift, scale, add pulses to and occlude one profile, as CROF-Net does in training.

        unit_length(mask(gain * shift(x) + pulses))

    The pulses and the mask lie inside the target's span.

    Args:
        key: the source of all four draws.
        profile: magnitudes `(cells,)`. Batch them with `jax.vmap`.
        strength: how large each change may be.

    Returns:
        Magnitudes `(cells,)` of unit length.

    Reference:
        The CROF-Net paper, Eq. 3 and 4.

    >>> augment(jax.random.key(0), jax.numpy.ones(32)).shape
    (32,)
    """
    shift_key, gain_key, pulse_key, occlusion_key, chance_key = jax.random.split(key, 5)
    pulse_draw, occlusion_draw, length_draw = jax.random.uniform(chance_key, (3,))
    rate = (pulse_draw < strength.pulse_chance) * strength.pulse_rate
    share = (occlusion_draw < strength.occlusion_chance) * length_draw * strength.occlusion_share

    x = random_shift(shift_key, profile, strength.shift_cells)
    span = target_span(x)
    x = random_gain(gain_key, x, strength.gain_db)
    x = add_pulses(pulse_key, x, span, rate, strength.pulse_height * profile.max())
    return unit_length(occlude(occlusion_key, x, span, share))
