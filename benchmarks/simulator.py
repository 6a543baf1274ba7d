"""Time scattering centres and rays, each beside the same work in vectorised NumPy.

The rays' targets are `meshes/tank.stl` and `meshes/ddg_min.stl` under `HRRPJAX_DATA`. Without those
a built-in aircraft stands in for the tank.

python -m benchmarks.simulator --json simulator.json
"""

import os
import resource
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import jax
import numpy as np
import trimesh

from benchmarks import timing
from benchmarks.numpy_rays import numpy_trace
from hrrpjax import sim
from hrrpjax.devices import count_cores
from hrrpjax.signal import SPEED_OF_LIGHT_M_S, Band
from hrrpjax.sim.physics import ROUGH_GROUND, SHADOW_DEPTH_M
from hrrpjax.sim.scatterers import REFERENCE_HZ
from hrrpjax.sim.tracing import check_job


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


def centres() -> dict[str, Any]:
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


def rays() -> dict[str, Any]:
    """Time a whole turn of a mesh, and then a few aspects beside the peer at equal accuracy.

    Each one's error is from its own result on a much finer grid, since the peer lacks edges and
    curvature. The peer gets the coarsest grid that is as accurate as ours, and as many threads.
    """
    folder = Path(os.environ.get("HRRPJAX_DATA", ""), "meshes")
    has_files = (folder / "tank.stl").exists()
    mesh = sim.load_mesh(folder / "tank.stl") if has_files else sim.aircraft("trainer")
    frequencies_hz, some_deg = sim.WIDE_BAND.frequencies_hz, np.arange(8) * 45 + 19.0
    found: dict[str, Any] = {"mesh": "tank.stl" if has_files else "trainer"}
    found["turn_s"] = timing.seconds(lambda: sim.trace(mesh, frequencies_hz, np.arange(360), 15))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    found["peak_mb"] = peak / (1e6 if sys.platform == "darwin" else 1e3)

    def ours(spacing_m: float | None = None) -> np.ndarray:
        return sim.trace(mesh, frequencies_hz, some_deg, 15, spacing_m=spacing_m)

    def peer(per_wavelength: int, is_tuned: bool = True) -> np.ndarray:
        grid = SPEED_OF_LIGHT_M_S / sim.WIDE_BAND.centre_hz / per_wavelength, is_tuned
        with ThreadPoolExecutor(min(count_cores(), 8)) as pool:
            each = [
                pool.submit(numpy_trace, job.scene, frequencies_hz, (x, 15), *grid)
                for x in some_deg
            ]
        return np.stack([x.result() for x in each])

    def error_db(echoes: np.ndarray, truth: np.ndarray) -> float:
        shares = np.linalg.norm(echoes - truth, axis=1) / np.linalg.norm(truth, axis=1)
        return float(20 * np.log10(shares).mean())

    job = check_job(mesh, frequencies_hz, some_deg, 15)
    truth = peer(24)
    found["error_db"] = error_db(ours(), ours(job.spacing_m / 4))
    for density in (4, 5, 6, 7, 8, 10, 12, 16):
        found |= {"peer_rays": density, "peer_error_db": error_db(peer(density), truth)}
        if found["peer_error_db"] <= found["error_db"]:
            break
    peers = {"numpy_rays": lambda: peer(density, False), "tuned_numpy_rays": lambda: peer(density)}
    times = timing.race({"hrrpjax": ours, **peers}, 3)
    found["seconds_per_aspect"] = {name: x / len(some_deg) for name, x in times.items()}

    fine = sim.Mesh(*trimesh.remesh.subdivide(*trimesh.remesh.subdivide(*mesh[:2])))
    fine = sim.Mesh(*trimesh.remesh.subdivide(*trimesh.remesh.subdivide(*fine[:2])))
    found["faces"] = len(mesh.faces), len(fine.faces)
    found["fine_turn_s"] = timing.seconds(
        lambda: sim.trace(fine, frequencies_hz, np.arange(360), 15)
    )
    if has_files:
        ship, sea = sim.load_mesh(folder / "ddg_min.stl", nose="+y"), sim.GROUNDS["sea"]
        job_hz = Band(9.4e9, 50e6, 200).frequencies_hz
        seconds = timing.seconds(
            lambda: sim.trace(ship, job_hz, np.arange(7, 360, 15), 1, ground=sea)
        )
        found["ship_s_per_aspect"] = seconds / 24
    return found


def measure() -> dict[str, Any]:
    """The rays come first, so that their time includes compiling and their memory is their own."""
    traced, found = rays(), centres()
    times = traced["seconds_per_aspect"]
    found["ratios"] |= {name: x / times["hrrpjax"] for name, x in times.items() if "rays" in name}
    return found | {"rays": traced}


if __name__ == "__main__":
    timing.main(__doc__, measure)
