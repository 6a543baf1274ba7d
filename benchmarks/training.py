"""Time CROF-Net and the U-Net beside the same networks in PyTorch, eager and compiled.

python -m benchmarks.training --json training.json    (needs PyTorch, from the extra `bench`)
"""

import contextlib
import functools
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import torch
import torch._inductor.config

from benchmarks import timing, torch_crofnet, torch_unet
from hrrpjax import ProfileSet, fewshot, generative, metrics, training
from hrrpjax.fewshot.conformer import LAYERS

_TOLERANCE = 1e-3
_ROUNDS = 15
_FLAX_GELU = functools.partial(torch.nn.functional.gelu, approximate="tanh")


class Contest(NamedTuple):
    """Ways to do one job, each of which makes `calls` calls, and the arithmetic of one of ours."""

    jobs: dict[str, Callable[[], Any]]
    calls: int
    flops: int
    differences: dict[str, float]


def crofnet_step(backbone: fewshot.Conformer = fewshot.Conformer(), calls: int = 20) -> Contest:
    """Fine-tuning with no layer frozen: ten classes, ten shots, batches of 32 by 128 cells."""
    key, rng = jax.random.key(0), np.random.default_rng(0)
    rows = ProfileSet(rng.rayleigh(size=(100, 128)), np.arange(100) % 10, tuple("0123456789"))
    model, domain = fewshot.init_model(key, 10, 128, backbone), fewshot.as_domain(rows)
    stage = fewshot.Stage(backbone, 10_000, 1e-3, 0.05, dict.fromkeys(LAYERS, False))
    bank, batches = fewshot.init_bank(model, domain), fewshot.Batches(domain, domain)
    batch = batches(key)

    def peer(*gelu: torch_crofnet.Activation) -> tuple[torch_crofnet.CrofNet, tuple[Any, ...]]:
        own = [_tensor(bank.embeddings[: len(rows)]), _tensor(rows.labels)]
        given = [_tensor(np.asarray(x, np.int64) if x.dtype == np.int32 else x) for x in batch]
        margin = _tensor(np.float32(stage.objective.margin))
        return torch_crofnet.CrofNet(model, *gelu).to(margin.device), (*own, given, margin)

    plain = stage.replace(augmentation=fewshot.Augmentation.none())
    gradient = jax.jit(jax.value_and_grad(plain.loss, has_aux=True))
    with _exactly():
        (loss, _), grads = gradient(model.params, bank, batch, key, stage.steps)
        network, inputs = peer(_FLAX_GELU)
        theirs = torch_crofnet.loss(network, *inputs)
        differences = {
            "loss": _difference([loss], [theirs]),
            "gradient": _gradient_difference(torch_crofnet.state_dict(grads), network, theirs),
        }
    optimizer = functools.partial(torch.optim.AdamW, weight_decay=stage.weight_decay)
    jobs = _our_steps(stage, batch, model.params, bank, calls)
    jobs |= _their_steps(peer, torch_crofnet.loss, optimizer, calls)
    flops = metrics.count_flops(gradient, model.params, bank, batch, key, 0)
    return Contest(jobs, calls, flops, differences)


def _our_steps(
    task: training.Task, batch: Any, params: Any, model_state: Any, calls: int
) -> dict[str, Callable[[], Any]]:
    """The loop's step on one batch, which is what PyTorch gets too."""
    step, key = jax.jit(training.train_step, donate_argnums=1), jax.random.key(0)
    on_device, batch = jax.device_put((task, batch))
    state = jax.tree.map(jnp.copy, training.init_state(task, params, model_state))

    def job() -> training.TrainState:
        nonlocal state
        for _ in range(calls):
            state, _ = step(on_device, state, batch, key)
        return state

    return {"hrrpjax": job}


def crofnet_latency(backbone: fewshot.Conformer = fewshot.Conformer(), calls: int = 200) -> Contest:
    """From one profile on the host to its label on the host, by the public `predict`.

    Both sides may compile the weights in as constants, as a deployed model would.
    """
    model = fewshot.init_model(jax.random.key(0), 10, 128, backbone)
    profiles = np.random.default_rng(0).rayleigh(size=(calls, 1, 128)).astype(np.float32)

    def peer(*gelu: torch_crofnet.Activation) -> torch_crofnet.CrofNet:
        return torch_crofnet.CrofNet(model, *gelu).to(_device()).eval()

    # Inductor fails on the fused encoder, which any other activation turns off.
    fused, unfused = peer(), peer(functools.partial(torch.nn.functional.gelu))

    @torch.inference_mode()
    def label_all(label: Callable[[torch.Tensor], torch.Tensor]) -> list[float]:
        return [label(torch.as_tensor(x, device=_device())).item() for x in profiles]

    def compiled(label: Callable[[torch.Tensor], torch.Tensor], **settings: bool) -> Any:
        """Dynamo reads the global settings as it compiles, and keeps a program for each lambda."""
        with torch._inductor.config.patch(**settings):
            (job := functools.partial(label_all, torch.compile(label)))()
        return job

    with _exactly():
        features = fewshot.features(model, profiles[:, 0])
        cosines = fewshot.class_cosines(features, model.params["centers"])
        theirs = peer(_FLAX_GELU)(_tensor(profiles[:, 0]))[1]
    frozen = jax.jit(functools.partial(fewshot.predict, model))
    jobs: dict[str, Callable[[], Any]] = {
        "hrrpjax": lambda: [np.asarray(frozen(x)).item() for x in profiles],
        "hrrpjax_weights_as_arguments": lambda: [
            np.asarray(fewshot.predict(model, x)).item() for x in profiles
        ],
        "torch_eager": lambda: label_all(lambda x: fused(x)[1].argmax(1)),
        "torch_compiled": compiled(lambda x: unfused(x)[1].argmax(1)),
        "torch_frozen": compiled(lambda x: unfused(x)[1].argmax(1), freezing=True),
        "torch_frozen_in_cpp": compiled(
            lambda x: unfused(x)[1].argmax(1), freezing=True, cpp_wrapper=True
        ),
    }
    differences = {"cosines": _difference([cosines], [theirs])}
    flops = metrics.count_flops(fewshot.predict, model, profiles[0])
    return Contest(jobs, calls, flops, differences)


def unet_step(task: generative.Diffusion = generative.Diffusion(), calls: int = 5) -> Contest:
    """The paper's size of network, on batches of 128 by 200 cells, with the weights' average."""
    key, rng = jax.random.key(0), np.random.default_rng(0)
    batch = tuple(rng.normal(size=(task.batch_size, n)).astype(np.float32) for n in (200, 10))
    # Moved off their start, where half of the layers are zero and most gradients with them.
    params = jax.tree.map(
        lambda x: x + rng.normal(0, 0.02, x.shape).astype(x.dtype), jax.jit(task.init)(key, *batch)
    )

    def peer() -> tuple[torch_unet.UNet, tuple[Any, ...]]:
        network = torch_unet.UNet(task.size, 200, 10)
        weights = params["generator"]["params"]
        network.load_state_dict(torch_unet.state_dict(network, weights, task.size))
        inputs = np.float32(generative.cosine_schedule()), *batch
        return network.to(_device()), tuple(map(_tensor, inputs))

    def energy(weights: Any, *inputs: Any) -> tuple[jax.Array, Any]:
        v = jnp.asarray(generative.UNet(task.size).apply(weights, *inputs))
        return jnp.square(v).mean(), v

    inputs = batch[0], rng.integers(1, generative.TIMESTEPS + 1, task.batch_size), batch[1]
    gradient = jax.jit(jax.grad(energy, has_aux=True))
    with _exactly():
        grads, v = gradient(params["generator"], *inputs)
        network, _ = peer()
        theirs = network(*map(_tensor, inputs))
        ours = torch_unet.state_dict(network, grads["params"], task.size)
        differences = {
            "output": _difference([v], [theirs]),
            "gradient": _gradient_difference(ours, network, theirs.square().mean()),
        }
    optimizer = functools.partial(torch.optim.Adam, betas=(0.9, 0.99))
    jobs = _our_steps(task, batch, params, params["generator"], calls)
    jobs |= _their_steps(peer, torch_unet.loss, optimizer, calls, task.averaging)
    flops = metrics.count_flops(gradient, params["generator"], *inputs)
    return Contest(jobs, calls, flops, differences)


def _their_steps(
    peer: Callable[[], tuple[torch.nn.Module, tuple[Any, ...]]],
    loss: Callable[..., torch.Tensor],
    make_optimizer: Callable[..., torch.optim.Optimizer],
    calls: int,
    averaging: float | None = None,
) -> dict[str, Callable[[], Any]]:
    def steps(loss: Callable[..., torch.Tensor]) -> Callable[[], float]:
        network, inputs = peer()
        weights = list(network.parameters())
        optimizer, averaged = (
            make_optimizer(weights, fused=True),
            [x.detach().clone() for x in weights],
        )

        def job() -> float:
            for _ in range(calls):
                optimizer.zero_grad()
                (value := loss(network, *inputs)).backward()
                torch.nn.utils.clip_grad_norm_(weights, 1.0, foreach=True)
                optimizer.step()
                if averaging is not None:
                    torch.optim.swa_utils.get_ema_multi_avg_fn(averaging)(averaged, weights, None)
            return value.item()

        return job

    return {"torch_eager": steps(loss), "torch_compiled": steps(torch.compile(loss))}


@contextlib.contextmanager
def _exactly() -> Iterator[None]:
    """Both sides in full precision. After it both may use TF32 on a GPU, as JAX does by default."""
    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = False
    with jax.default_matmul_precision("highest"):
        yield
    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = True


def _device() -> str:
    return "cuda" if jax.default_backend() == "gpu" else "cpu"


def _tensor(x: Any) -> torch.Tensor:
    return torch.tensor(np.asarray(x), device=_device())


def _difference(ours: Iterable[Any], theirs: Iterable[torch.Tensor]) -> float:
    """The largest relative distance between a pair of arrays."""
    pairs = zip(map(np.asarray, ours), (x.numpy(force=True) for x in theirs), strict=True)
    return max(float(np.linalg.norm(a - b) / np.linalg.norm(b)) for a, b in pairs)


def _gradient_difference(
    ours: Mapping[str, torch.Tensor], network: torch.nn.Module, loss: torch.Tensor
) -> float:
    names, weights = zip(*network.named_parameters(), strict=True)
    return _difference([ours[name] for name in names], torch.autograd.grad(loss, weights))


def _products(size: int = 2048) -> Contest:
    square = np.random.default_rng(0).random((size, size), np.float32)
    ours, theirs = jnp.asarray(square), _tensor(square)
    jobs = {"hrrpjax": lambda: ours @ ours, "torch": lambda: (theirs @ theirs)[0, 0].item()}
    return Contest(jobs, 1, 2 * size**3, {})


def run(contest: Contest, rounds: int = _ROUNDS) -> dict[str, Any]:
    """Our time against the faster PyTorch's, and against large matrix products timed in turn."""
    if (worst := max(contest.differences.values())) > _TOLERANCE:
        raise RuntimeError(f"the two networks differ by {worst:.1g}: {contest.differences}")
    products = _products()
    jobs = contest.jobs | {f"product_{name}": job for name, job in products.jobs.items()}
    totals = timing.race(jobs, rounds)
    seconds = {name: totals[name] / contest.calls for name in contest.jobs}
    peer = min(time for name, time in seconds.items() if name.startswith("torch"))
    best_rate = products.flops / min(totals[f"product_{name}"] for name in products.jobs)
    return {
        "ratio": peer / seconds["hrrpjax"],
        "seconds": seconds,
        "gflop": contest.flops / 1e9,
        "product_gflop_per_s": best_rate / 1e9,
        "share_of_product_rate": contest.flops / seconds["hrrpjax"] / best_rate,
        "relative_differences": contest.differences,
    }


def measure() -> dict[str, Any]:
    """All three contests, on random profiles, whose values do not affect the time."""
    contests: list[Callable[[], Contest]] = [crofnet_step, crofnet_latency, unet_step]
    found = {contest.__name__: run(contest()) for contest in contests}
    ratios = {name: figures.pop("ratio") for name, figures in found.items()}
    return {"ratios": ratios, **found, "torch": torch.__version__}


if __name__ == "__main__":
    timing.main(__doc__, measure)
