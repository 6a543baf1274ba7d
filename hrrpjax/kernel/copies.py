"""Occluded and jammed copies of training rows, from which the robust head learns."""

import jax
import numpy as np

from hrrpjax import signal
from hrrpjax.data.groups import host_generator
from hrrpjax.devices import in_batches
from hrrpjax.devices.arrays import Array, namespace, portable
from hrrpjax.signal.augmentation import PULSE_RATE, add_at_snr


def corrupted_copies(key: jax.Array, profiles: np.ndarray, originals: np.ndarray) -> np.ndarray:
    """A copy of each of the rows `originals`. A row's successive copies differ in kind."""
    if not len(originals):
        return profiles[:0]
    draw, numbers = host_generator(key), np.arange(len(originals))
    shape = len(originals), profiles.shape[1]
    is_occluded = (originals + numbers // len(profiles)) % 2 == 0
    pulses = (draw.random(shape, np.float32) < PULSE_RATE) * draw.standard_normal(shape, np.float32)
    given = profiles[originals], is_occluded, *draw.random((2, len(originals))), pulses
    return in_batches(lambda rows: _corrupt(*(x[rows] for x in given)), numbers, 512)


@portable
def _corrupt(
    profiles: Array, is_occluded: Array, strength: Array, place: Array, pulses: Array
) -> Array:
    """Hide 10 to 40 % of the target, or add pulses 12 to 3 dB under it."""
    xp, profiles = namespace(profiles), signal.align_circular(signal.above_floor(profiles))
    first, stop = signal.target_span(profiles)
    length = xp.round((0.1 + 0.3 * strength) * (stop - first))
    first += xp.floor(place * (stop - first - length + 1)).astype(first.dtype)
    hidden = xp.where(signal.Span(first, first + length).mask(profiles.shape[1]), 0, profiles)
    hidden = xp.where(hidden.any(1, keepdims=True), hidden, profiles)
    jammed = add_at_snr(profiles, pulses, 12 - 9 * strength[:, None])
    return xp.where(is_occluded[:, None], hidden, jammed)
