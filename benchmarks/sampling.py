"""Time the default sampler beside the paper's 800 ancestral steps, and compare their profiles.

It first trains the narrow DDPM of `generation/samplers` on a smaller simulated fleet.

python -m benchmarks.sampling --json sampling.json
"""

import functools
import tempfile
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
    """Both sample the same network with the same guidance, so only the steps differ."""
    config = configuration.load("generation/samplers", _FLEET)
    with tempfile.TemporaryDirectory() as folder:
        real = ships.open_fleet(config, Path(folder))()
        generator, _ = models.train(config, Path(folder), "ddpm", real.training, samplers.USED)
    key = jax.random.key(config.seeds.sampling)
    both = {
        "default": generative.Sampler(),
        "ancestral": generative.Sampler("ancestral", generative.TIMESTEPS),
    }
    given = generative.conditions_of(real.queries.take(range(_TIMED_ROWS)), samplers.USED)
    draw = functools.partial(generative.sample, key, generator, None)
    seconds = timing.race({name: functools.partial(draw, x, **given) for name, x in both.items()})
    scores = {
        name: generative.evaluate(key, generator, real, x)._asdict() for name, x in both.items()
    }
    return {
        "ratios": {"ancestral": seconds["ancestral"] / seconds["default"]},
        "seconds_per_profile": {name: total / _TIMED_ROWS for name, total in seconds.items()},
        "default_over_ancestral": {
            name: scores["default"][name] / scores["ancestral"][name]
            for name in ("mse_f", "diversity", "distance")
        },
        "scores": scores,
    }


if __name__ == "__main__":
    timing.main(__doc__, measure)
