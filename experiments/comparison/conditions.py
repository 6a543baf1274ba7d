"""What is done to the profiles. Alignment comes after, as it would in a radar."""

import dataclasses

import jax
import numpy as np

from hrrpjax import ProfileSet, recognition, signal
from hrrpjax.data import in_chunks

DESCRIPTIONS = {
    "clean": "The test profiles as they are.",
    "moved": "Each test profile is rolled by up to 16 cells, and scaled by up to 20 dB.",
    "occluded": "A run of 30 % of the target's span is set to zero.",
    "noisy": "A tenth of all cells get Gaussian pulses, of an energy 5 dB under the profile's.",
}


def prepare(data: ProfileSet) -> ProfileSet:
    """What every method is given: magnitudes, aligned and of unit length."""
    if not len(data):
        return data
    aligned = recognition.to_window(data, recognition.Window(data.profiles.shape[1]))
    return dataclasses.replace(data, profiles=aligned / np.linalg.norm(aligned, axis=1)[:, None])


def under(key: jax.Array, data: ProfileSet, condition: str) -> ProfileSet:
    """The rows under one of `DESCRIPTIONS`, each with its own draw, prepared."""
    if condition == "clean":
        return prepare(data)
    magnitudes = np.abs(data.profiles)
    spoilt = in_chunks(lambda x: _spoil(key, x, magnitudes[x], condition), np.arange(len(data)))
    return prepare(dataclasses.replace(data, profiles=spoilt))


@jax.jit(static_argnums=3)
def _spoil(key: jax.Array, rows: jax.Array, profiles: jax.Array, condition: str) -> jax.Array:
    def spoil(row: jax.Array, profile: jax.Array) -> jax.Array:
        own = jax.random.fold_in(key, row)
        if condition == "moved":
            shift_key, gain_key = jax.random.split(own)
            return signal.random_gain(gain_key, signal.random_shift(shift_key, profile, 16), 20.0)
        if condition == "occluded":
            hidden = signal.occlude(own, profile, signal.target_span(profile), 0.3)
            return jax.numpy.where(hidden.any(), hidden, profile)
        return signal.pulse_noise(own, profile, 5.0)

    return jax.vmap(spoil)(rows, profiles)
