"""Time and score the default and the distilled sampler beside the paper's 800 ancestral steps.

It first trains and distils the narrow DDPM of `generation/samplers`, on a smaller simulated fleet.

python -m benchmarks.sampling --json sampling.json
"""

import functools
import tempfile
import time
from pathlib import Path
from typing import Any

import jax

from benchmarks import timing
from experiments import configuration
from experiments.generation import models, samplers, ships
from hrrpjax import generative

_FLEET = {"ships.count": "400", "ships.training_rows": "30", "ships.held_out_rows": "360"}
_TIMED_ROWS = 80


def measure() -> dict[str, Any]:
    """All three have one network's shape and no guidance, so only the steps differ."""
    config = configuration.load("generation/samplers", _FLEET)
    key = jax.random.key(config.seeds.sampling)
    with tempfile.TemporaryDirectory() as folder:
        real = ships.open_fleet(config, Path(folder))()
        start = time.perf_counter()
        teacher, _ = models.train(config, Path(folder), "ddpm", real.training, samplers.USED)
    middle = time.perf_counter()
    student, _ = generative.distil(jax.random.key(config.seeds.training), teacher, real.training)
    costs = {"training": middle - start, "distillation": time.perf_counter() - middle}
    ways = {
        "default": (teacher, generative.Sampler()),
        "distilled": (student, generative.Sampler()),
        "ancestral": (teacher, generative.Sampler("ancestral", generative.TIMESTEPS)),
    }
    given = generative.conditions_of(real.queries.take(range(_TIMED_ROWS)), samplers.USED)
    seconds = timing.race(
        {
            name: functools.partial(generative.sample, key, generator, None, sampler, **given)
            for name, (generator, sampler) in ways.items()
        }
    )
    scores = {
        name: generative.evaluate(key, generator, real, sampler)._asdict()
        for name, (generator, sampler) in ways.items()
    }
    return {
        "ratios": {
            "ancestral": seconds["ancestral"] / seconds["default"],
            "distilled": seconds["ancestral"] / seconds["distilled"],
        },
        "seconds_per_profile": {name: total / _TIMED_ROWS for name, total in seconds.items()},
        "seconds_of": costs,
        **{
            f"{way}_over_ancestral": {
                name: scores[way][name] / scores["ancestral"][name]
                for name in ("mse_f", "energy_score", "diversity", "distance")
            }
            for way in ("default", "distilled")
        },
        "scores": scores,
    }


if __name__ == "__main__":
    timing.main(__doc__, measure)
