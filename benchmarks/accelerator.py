"""Each main computation on the accelerator, checked against the CPU and timed beside it.

python -m benchmarks.accelerator --json accelerator.json

It needs no peer, no data and no network. It fails if a result differs from the CPU's.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from benchmarks import timing
from hrrpjax import (
    ProfileSet,
    fewshot,
    generative,
    matching,
    recognition,
    sim,
    sparse,
    training,
)
from hrrpjax.data import map_batched
from hrrpjax.fewshot.conformer import LAYERS
from hrrpjax.generative.conditions import check_conditions
from hrrpjax.generative.generator import generate
from hrrpjax.matching.speckle import best_templates, sketch
from hrrpjax.signal import to_profile

_TOLERANCE = 0.02  # in relative norm. Networks multiply in TF32 on a GPU.
_ROWS = 256


class Computation(NamedTuple):
    """A pure function, and its arguments."""

    function: Callable[..., Any]
    arguments: tuple[Any, ...]


def recognise(rows: int) -> Computation:
    """The kernel recogniser with its aspect model, fitted to ten shots of ten classes."""
    recogniser = recognition.fit(jax.random.key(0), _profiles(100))
    return Computation(lambda own, x: own(x)[:2], (recogniser, _profiles(rows).profiles))


def crofnet_step(rows: int) -> Computation:
    """One update of CROF-Net, with its augmentation."""
    key, backbone = jax.random.key(0), fewshot.Conformer()
    model, domain = fewshot.init_model(key, 10, 128, backbone), fewshot.as_domain(_profiles(100))
    stage = fewshot.Stage(backbone, 1000, 1e-3, 0.05, dict.fromkeys(LAYERS, False))
    batch = fewshot.Batches(domain, domain)(key)
    return _step(stage, model.params, fewshot.init_bank(model, domain), batch)


def ddpm_step(rows: int) -> Computation:
    """One update of the narrow DDPM."""
    return _generator_step(generative.narrow_recipe("ddpm"), rows)


def gan_step(rows: int) -> Computation:
    """One update of the narrow GAN."""
    return _generator_step(generative.narrow_recipe("gan"), rows)


def ddpm_sample(rows: int) -> Computation:
    """The default sampler."""
    recipe = generative.Diffusion(generative.Size((16, 32), 1, 32, 4), steps=1, held_out_share=0)
    generator = generative.fit(jax.random.key(0), _profiles(100), (), recipe).generator
    given = jax.random.key(1), generator, check_conditions(generator.encoding, rows)
    return Computation(functools.partial(generate, sampler=generative.Sampler()), given)


def anm(rows: int) -> Computation:
    """The spectra that ANM finds in problems of three scatterers."""
    return _solver(sparse.anm, rows)


def anm_admm(rows: int) -> Computation:
    """The same by the semidefinite program."""
    return _solver(sparse.anm_admm, max(2, rows // 16))


def match(rows: int) -> Computation:
    """The default matcher's score of each burst, for each type of a small library."""
    library = matching.build_library(np.asarray(_bursts(8)), [*"aabbccdd"], np.arange(8.0))
    powers, by_type = library.templates.power, jnp.arange(8).reshape(4, 2)

    def scores(bursts: jax.Array, powers: jax.Array) -> jax.Array:
        def best(burst: jax.Array) -> jax.Array:
            return best_templates(matching.mean_power(burst), powers, sketches, by_type)[0]

        sketches = sketch(powers)
        return map_batched(best, bursts)

    return Computation(scores, (_bursts(rows), powers))


def simulate(rows: int) -> Computation:
    """Echoes of a vehicle's scattering centres."""
    aspects_deg = np.linspace(0, 180, rows, dtype=np.float32)
    return Computation(lambda *x: jnp.abs(sim.bursts(*x, 1.0)), (sim.vehicle("T72"), aspects_deg))


COMPUTATIONS = (
    recognise,
    crofnet_step,
    ddpm_step,
    gan_step,
    ddpm_sample,
    anm,
    anm_admm,
    match,
    simulate,
)


def _profiles(rows: int) -> ProfileSet:
    rng, labels = np.random.default_rng(rows), np.arange(rows) % 10
    profiles = rng.rayleigh(size=(rows, 128)) * (
        0.03 + (np.abs(np.arange(128) - 64) < 12 + labels[:, None])
    )
    return ProfileSet(
        profiles.astype(np.float32), labels, tuple("0123456789"), rng.uniform(0, 90, rows)
    )


def _bursts(count: int) -> jax.Array:
    echoes = sim.bursts(sim.vehicle("T72"), 10.0 + np.arange(count), 1.0)
    return to_profile(sim.add_noise(jax.random.key(0), echoes, 20.0))


def _step(task: training.Task, params: Any, model_state: Any, batch: Any) -> Computation:
    def step(*arguments: Any) -> Any:
        state, metrics = training.train_step(*arguments)
        return metrics["loss"], jnp.concatenate([x.ravel() for x in jax.tree.leaves(state.params)])

    state = jax.jit(training.init_state)(task, params, model_state)
    return Computation(step, (task, state, batch, jax.random.key(1)))


def _generator_step(task: generative.Diffusion | generative.Gan, rows: int) -> Computation:
    batch = _profiles(rows).profiles, np.ones((rows, 10), np.float32)
    params = jax.jit(task.init)(jax.random.key(0), *batch)
    return _step(task, params, params["generator"], batch)


def _solver(solve: Callable[..., Any], rows: int) -> Computation:
    rng = np.random.default_rng(0)
    y = np.exp(2j * np.pi * rng.random((rows, 3, 1)) * np.arange(64)).sum(1)
    y += rng.normal(0, 0.12, (rows, 64, 2)) @ [1, 1j]
    tau = np.full(rows, sparse.weight_for_noise(0.17, 64))
    return Computation(jax.vmap(lambda *x: solve(*x).signal), (y, tau))


def compare(computation: Computation) -> dict[str, float]:
    """The time on the default device and on the CPU, and how far their results are apart."""
    function, found, results = jax.jit(computation.function), {}, []
    for name, device in (("device_s", jax.devices()[0]), ("cpu_s", jax.devices("cpu")[0])):
        arguments = jax.device_put(computation.arguments, device)
        found[name] = timing.median(function, *arguments, rounds=3)
        results.append(jax.tree.leaves(jax.device_get(function(*arguments))))
    gaps = [np.linalg.norm(a - b) / np.linalg.norm(b) for a, b in zip(*results, strict=True)]
    return found | {"difference": float(np.max(gaps))}


def measure() -> dict[str, Any]:
    """Print a line for each computation as soon as it is done."""
    print("| Computation | Device | CPU | Ratio | Difference |\n|---|---|---|---|---|")
    found, ratios = {}, {}
    for make in COMPUTATIONS:
        own = found[name := make.__name__] = compare(make(_ROWS))
        ratios[name] = own["cpu_s"] / own["device_s"]
        times = " | ".join(f"{1e3 * own[x]:,.1f} ms" for x in ("device_s", "cpu_s"))
        print(f"| `{name}` | {times} | {ratios[name]:.3g} | {own['difference']:.0e} |", flush=True)
    if wrong := [name for name, own in found.items() if not own["difference"] < _TOLERANCE]:
        raise RuntimeError(f"the device and the CPU disagree on {', '.join(wrong)}")
    return {"ratios": ratios, **found}


if __name__ == "__main__":
    timing.main(__doc__, measure)
