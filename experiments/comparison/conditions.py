"""What is done to the test profiles. Alignment comes after, as it would in a radar."""

import jax
import numpy as np

from hrrpjax import ProfileSet, recognition, signal

DESCRIPTIONS = {
    "clean": "As they are.",
    "moved": "Each test profile is rolled by up to 16 cells, and scaled by up to 20 dB.",
    "occluded": "A run of 30 % of the target's span is set to zero.",
    "noisy": "A tenth of all cells get Gaussian pulses, of an energy 5 dB under the profile's.",
}


def prepare(profiles: np.ndarray) -> np.ndarray:
    """What every method is given: magnitudes, aligned and of unit length."""
    window = recognition.Window(profiles.shape[1])
    return np.asarray(signal.unit_length(recognition.to_window(ProfileSet(profiles), window)))


def under(key: jax.Array, profiles: np.ndarray, condition: str) -> np.ndarray:
    """The rows `(rows, cells)` under one of `DESCRIPTIONS`, each with its own draw, prepared."""

    def spoil(key: jax.Array, profile: jax.Array) -> jax.Array:
        if condition == "moved":
            shift_key, gain_key = jax.random.split(key)
            return signal.random_gain(gain_key, signal.random_shift(shift_key, profile, 16), 20.0)
        if condition == "occluded":
            return signal.occlude(key, profile, signal.target_span(profile), 0.3)
        return signal.pulse_noise(key, profile, 5.0) if condition == "noisy" else profile

    return prepare(
        np.asarray(jax.vmap(spoil)(jax.random.split(key, len(profiles)), np.abs(profiles)))
    )
