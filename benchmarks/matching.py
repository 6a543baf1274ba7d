"""Time matching against 724 templates, and SSM-ANM's score beside the same in vectorised NumPy.

python -m benchmarks.matching --json matching.json
"""

from typing import Any

import jax
import numpy as np

from benchmarks import timing
from hrrpjax import matching, sim
from hrrpjax.matching.score import FAR, REACH
from hrrpjax.signal import to_profile

TYPES = ("T72", "BMP2", "BTR70", "2S1")


def numpy_scores(
    query: matching.Signature,
    templates: matching.Signature,
    errors: matching.Errors,
    templates_last: bool = False,
) -> np.ndarray:
    """`matching.scores` by broadcasting, in 32 bits, with one table of distances for both ways.

    With `templates_last` the table is laid out to suit NumPy's inner loops.
    """
    count, cells = templates.envelope.shape
    reach = max(2, round(REACH * cells))
    lags = np.arange(-reach, reach)
    fits = templates.envelope @ query.envelope[(np.arange(cells)[:, None] + lags) % cells]
    at = fits[:, 1:-1].argmax(1) + 1
    before, top, after = (fits[np.arange(count), at + k] for k in (-1, 0, 1))
    between = (after - before) / np.maximum(4 * top - 2 * (after + before), 1e-30)
    ranges = templates.ranges + (lags[at].astype(np.float32) + between.clip(-1, 1))[:, None, None]

    def points(ranges: np.ndarray, intensities: Any) -> tuple[np.ndarray, ...]:
        is_used = intensities > 0
        share = (is_used / np.maximum(is_used.sum(-1, keepdims=True), 1)).astype(np.float32)
        return np.where(is_used, ranges / errors.range, FAR), intensities / errors.intensity, share

    theirs = points(ranges, templates.intensities)
    ours = points(np.asarray(query.ranges), query.intensities)
    if templates_last:  # (template's set, query's set, template's slot, query's slot, template)
        x, y, share = (a.transpose(1, 2, 0).copy()[:, None, :, None] for a in theirs)
        qx, qy, q_share = (a[:, None, :, None] for a in ours)
        axes = (2, 3)
    else:  # the same, with the template first
        x, y, share = (a[:, :, None, :, None] for a in theirs)
        qx, qy, q_share = (a[:, None, :] for a in ours)
        axes = (3, 4)
    table = np.square(x - qx) + np.square(y - qy)
    there = (np.sqrt(table.min(axes[0], keepdims=True)) * q_share).sum(axes)
    back = (np.sqrt(table.min(axes[1], keepdims=True)) * share).sum(axes)
    distance = np.maximum(np.maximum(there, back), 1)
    distance = np.moveaxis(distance, -1, 0) if templates_last else distance
    left = np.abs(templates.left.reshape(-1, query.left.shape[1]) @ query.left.conj().T)
    weights = templates.weights[:, :, None] * query.weights
    return np.asarray((weights * left.reshape(weights.shape) / distance).max((1, 2)))


def _bursts(seed: int, aspects_deg: np.ndarray) -> np.ndarray:
    echoes = np.concatenate([sim.bursts(sim.vehicle(name), aspects_deg, 1.0) for name in TYPES])
    return np.asarray(to_profile(sim.add_noise(jax.random.key(seed), echoes, 20.0)))


def _beside_numpy(library: matching.Library, bursts: np.ndarray) -> dict[str, Any]:
    """We score all the queries in one call under `vmap`, and also one by one, as NumPy does."""
    stacked = matching.signatures(bursts, library.extraction)
    queries = [jax.tree.map(lambda x, i=i: x[i], stacked) for i in range(len(bursts))]
    templates, errors = library.templates, library.errors
    on_host = jax.device_get(templates)
    each, together = jax.device_put((queries, stacked))
    score_all = jax.jit(jax.vmap(matching.scores, (0, None, None)))
    jobs: dict[str, Any] = {
        "hrrpjax": lambda: score_all(together, templates, errors),
        "hrrpjax_one_by_one": lambda: [matching.scores(q, templates, errors) for q in each],
        "numpy": lambda: [numpy_scores(q, on_host, errors) for q in queries],
        "numpy_templates_last": lambda: [numpy_scores(q, on_host, errors, True) for q in queries],
    }
    compile_s = timing.seconds(score_all.lower(together, templates, errors).compile)
    ours, *others = (np.array(job()) for job in jobs.values())
    times = {name: total / len(queries) for name, total in timing.race(jobs, 15).items()}
    best_numpy = min(times["numpy"], times["numpy_templates_last"])
    return {
        "ratios": {
            "best_numpy_one_by_one": best_numpy / times["hrrpjax_one_by_one"],
            "numpy": times["numpy"] / times["hrrpjax"],
            "numpy_one_by_one": times["numpy"] / times["hrrpjax_one_by_one"],
            "numpy_templates_last": times["numpy_templates_last"] / times["hrrpjax"],
        },
        "seconds_per_query": times,
        "compile_seconds": compile_s,
        # Rounding may choose between two equally good alignments of a poor template.
        "share_equal_to_1e-4": float(np.isclose(others, ours, 0, 1e-4).mean()),
    }


def numpy_correlation(burst: np.ndarray, series: np.ndarray) -> np.ndarray:
    """What users write: the RMS profile's best circular correlation with each template's."""
    magnitudes = np.abs(np.fft.ifft(np.fft.fft(burst), 2 * (series.shape[1] - 1)))
    profile = np.linalg.norm(magnitudes, axis=0)
    return np.asarray(np.fft.irfft(series * np.fft.rfft(profile).conj()).max(1))


def _whole(
    library: matching.Library, templates: np.ndarray, bursts: np.ndarray
) -> dict[str, float]:
    """Seconds for each burst, from its profiles to its scores."""
    series = np.fft.rfft(np.asarray(matching.rms_profile(templates)))
    papers = library._replace(method="ssm-anm")
    jobs: dict[str, Any] = {
        "default": lambda: [matching.match(library, burst) for burst in bursts],
        "default_batch": lambda: matching.match(library, bursts),
        "ssm_anm": lambda: [matching.match(papers, burst) for burst in bursts],
        "ssm_anm_batch": lambda: matching.match(papers, bursts),
        "numpy_correlation": lambda: [numpy_correlation(burst, series) for burst in bursts],
    }
    return {name: total / len(bursts) for name, total in timing.race(jobs, 7).items()}


def measure() -> dict[str, Any]:
    """Simulated vehicles at 20 dB: 181 aspects of four types, and queries between those aspects."""
    aspects_deg = np.arange(181.0)
    templates, bursts = _bursts(0, aspects_deg), _bursts(1, aspects_deg + 0.4)
    chosen, types = bursts[::22][:32], np.repeat(TYPES, len(aspects_deg)).tolist()

    def library(vectors: str) -> matching.Library:
        extraction = matching.Extraction(vectors=vectors)
        return matching.build_library(templates, types, np.tile(aspects_deg, 4), extraction)

    pooled = library("pooled")
    whole, scored = _whole(pooled, templates, bursts[::6]), _beside_numpy(pooled, chosen)
    scored["ratios"]["whole_match_numpy_correlation"] = (
        whole["numpy_correlation"] / whole["default"]
    )
    return {
        **scored,
        "whole_match_seconds": whole["default"],
        "bursts_per_second": 1 / whole["default_batch"],
        "seconds_per_burst": whole,
        "eight_separate_vectors": _beside_numpy(library("separate"), chosen[::8]),
    }


if __name__ == "__main__":
    timing.main(__doc__, measure)
