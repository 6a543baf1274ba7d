"""Time the scoring of 724 templates beside the same score in vectorised NumPy.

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
    queries = [matching.Signature(*fields) for fields in zip(*stacked, strict=True)]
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
    return {
        "ratios": {
            "numpy": times["numpy"] / times["hrrpjax"],
            "numpy_one_by_one": times["numpy"] / times["hrrpjax_one_by_one"],
            "numpy_templates_last": times["numpy_templates_last"] / times["hrrpjax"],
        },
        "seconds_per_query": times,
        "compile_seconds": compile_s,
        # Rounding may choose between two equally good alignments of a poor template.
        "share_equal_to_1e-4": float(np.isclose(others, ours, 0, 1e-4).mean()),
    }


def measure() -> dict[str, Any]:
    """Simulated vehicles at 20 dB: 181 aspects of four types, and queries between those aspects."""
    aspects_deg = np.arange(181.0)
    templates, bursts = _bursts(0, aspects_deg), _bursts(1, aspects_deg + 0.4)
    chosen, types = bursts[::22][:32], np.repeat(TYPES, len(aspects_deg)).tolist()

    def library(vectors: str) -> matching.Library:
        extraction = matching.Extraction(vectors=vectors)
        return matching.build_library(templates, types, np.tile(aspects_deg, 4), extraction)

    pooled = library("pooled")
    whole_s = timing.median(lambda: [matching.match(pooled, burst) for burst in chosen], rounds=3)
    return {
        **_beside_numpy(pooled, chosen),
        "whole_match_seconds": whole_s / len(chosen),
        "eight_separate_vectors": _beside_numpy(library("separate"), chosen[::8]),
    }


if __name__ == "__main__":
    timing.main(__doc__, measure)
