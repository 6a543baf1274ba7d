"""Time the simulator's echo beside the same sum in vectorised NumPy.

python -m benchmarks.simulator --json simulator.json
"""

from typing import Any

import jax
import numpy as np

from benchmarks import timing
from hrrpjax import sim
from hrrpjax.signal import SPEED_OF_LIGHT_M_S
from hrrpjax.sim.physics import ROUGH_GROUND, SHADOW_DEPTH_M
from hrrpjax.sim.scatterers import REFERENCE_HZ


def numpy_echo(
    target: sim.Target, frequencies_hz: np.ndarray, aspect_deg: float, depression_deg: float
) -> np.ndarray:
    """`sim.echo` from its formulas, in double precision."""
    a, d = np.radians(aspect_deg), np.radians(depression_deg)
    up = np.array([np.cos(d) * np.cos(a), np.cos(d) * np.sin(a), np.sin(d)])
    down = up * [1, 1, -1]

    def passes(direction: np.ndarray) -> np.ndarray:
        crossings = np.asarray(target.boxes_m - target.position_m[:, None, None]) / direction
        inside_m = crossings.max(2).min(2) - crossings.min(2).max(2).clip(0)
        return np.exp(-inside_m.clip(0).sum(1) / SHADOW_DEPTH_M)

    direct, bounced = passes(up), ROUGH_GROUND * passes(down)
    paths = [(up, direct**2), ((up + down) / 2, 2 * direct * bounced), (down, bounced**2)]
    k = 2 * frequencies_hz[:, None] / SPEED_OF_LIGHT_M_S
    dispersion = (1j * frequencies_hz[:, None] / REFERENCE_HZ) ** target.exponent
    total = np.zeros(len(frequencies_hz), complex)
    for look, gain in paths:
        norm = np.linalg.norm(look)
        lobe = (target.normal @ look / norm).clip(0) ** target.directivity
        first, second = (target.edges_m @ look).T
        phase = np.exp(2j * np.pi * k * (target.position_m @ look + target.radius_m * norm))
        shape = dispersion * np.sinc(k * first) * np.sinc(k * second)
        total += (shape * phase) @ (gain * lobe * target.amplitude)
    return total


def measure() -> dict[str, Any]:
    """Time 360 pulses of a T72, five times each in turn, and report the medians."""
    target, frequencies_hz = sim.vehicle("T72"), sim.Sensor().band.frequencies_hz
    aspects_deg = np.arange(360) + 0.5

    @jax.jit
    def sweep(target: sim.Target, aspects_deg: jax.Array) -> jax.Array:
        return jax.lax.map(lambda a: sim.echo(target, frequencies_hz, a, 17.0), aspects_deg)

    jobs = {
        "hrrpjax": lambda: np.asarray(sweep(target, aspects_deg)),
        "numpy": lambda: np.stack(
            [numpy_echo(target, frequencies_hz, a, 17.0) for a in aspects_deg]
        ),
    }
    ours, theirs = (job() for job in jobs.values())
    seconds = {name: total / len(aspects_deg) for name, total in timing.race(jobs).items()}
    return {
        "ratios": {"numpy": seconds["numpy"] / seconds["hrrpjax"]},
        "seconds_per_pulse": seconds,
        "relative_error": float(np.linalg.norm(ours - theirs) / np.linalg.norm(theirs)),
    }


if __name__ == "__main__":
    timing.main(__doc__, measure)
