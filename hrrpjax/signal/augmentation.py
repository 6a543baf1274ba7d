"""The four augmentations of measured profiles (Eq. 3 and 4 of the CROF-Net paper)."""

from typing import NamedTuple

import jax

from hrrpjax.signal.corruptions import add_pulses, occlude, random_gain, random_shift
from hrrpjax.signal.geometry import target_span, unit_length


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
    """Shift, scale, add pulses to and occlude one profile `(cells,)`, then normalise it.

    `unit_length(mask(gain * shift(x) + pulses))`, with pulses and mask inside the target's span.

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
