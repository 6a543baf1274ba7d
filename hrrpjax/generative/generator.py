"""A trained generator of any kind, and sampling it."""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from numpy.typing import ArrayLike

from hrrpjax import devices
from hrrpjax.data import ProfileSet, batch_size, in_chunks
from hrrpjax.generative.conditions import SIZES, Conditions, Encoding, check_conditions, encode
from hrrpjax.generative.diffusion import UNet, cosine_schedule, signal_and_noise
from hrrpjax.generative.gan import Upsampler
from hrrpjax.generative.layers import Size
from hrrpjax.generative.paper import paper_schedule
from hrrpjax.generative.paper_networks import PaperUNet, PaperUpsampler, paper_scalars
from hrrpjax.generative.preparation import centred
from hrrpjax.generative.samplers import Sampler, reverse_process
from hrrpjax.training import PyTree

_CELLS_AT_ONCE = 2**14  # A CPU is fastest while the feature maps stay in its cache.
_LEAP_TIMESTEP = 500  # where the teacher's network already passes part of its input on


class Scale(struct.PyTreeNode):
    """Between the data's amplitudes and the networks', as found on the training rows.

    Attributes:
        centre: the mean profile `(cells,)`.
        unit: twice the deviation from it, which gives the networks the contrast of an image.
        bounds: the least and the greatest value. Generated profiles stay within them.

    For the authors' networks, `centre` and `unit` put 0 at -1 and the greatest value at 1.
    """

    centre: jax.Array
    unit: jax.Array
    bounds: jax.Array

    def shrink(self, profiles: ArrayLike) -> jax.Array:
        """To the networks' scale."""
        return (jnp.asarray(profiles) - self.centre) / self.unit

    def restore(self, x: jax.Array) -> jax.Array:
        """To the data's scale, within its bounds."""
        return jnp.clip(x * self.unit + self.centre, *self.bounds)

    def clip(self, x: jax.Array) -> jax.Array:
        """Within the data's bounds, on the networks' scale."""
        return self.shrink(self.restore(x))


class Generator(struct.PyTreeNode):
    """Trained weights, and all that it takes to use them.

    `model` is `ddpm`, `gan`, `distilled`, or the authors' `ddpm-paper` or `gan-paper`. If it
    `is_centred`, its training rows were moved to the middle of the window, and it draws there.
    Their aspects lie in `sector_deg`, outside which it has nothing to go by.
    """

    weights: PyTree
    scale: Scale
    model: str = struct.field(pytree_node=False)
    size: Size = struct.field(pytree_node=False)
    encoding: Encoding = struct.field(pytree_node=False)
    can_be_guided: bool = struct.field(pytree_node=False)
    range_spacing_m: float | None = struct.field(pytree_node=False)
    noise_channels: int = struct.field(pytree_node=False, default=0)
    can_restore: bool = struct.field(pytree_node=False, default=False)
    is_centred: bool = struct.field(pytree_node=False, default=False)
    sector_deg: tuple[float, float] = struct.field(pytree_node=False, default=(0.0, 360.0))

    @property
    def schedule(self) -> np.ndarray:
        """A DDPM's `alpha_bar` `(801,)`."""
        return paper_schedule() if self.model == "ddpm-paper" else cosine_schedule()

    def check_window(self, data: ProfileSet) -> None:
        """Raise `ValueError` unless the cells of `data` are as many and as wide as its own."""
        cells, own_m, given_m = self.scale.centre.size, self.range_spacing_m, data.range_spacing_m
        if data.profiles.shape[1] != cells:
            raise ValueError(
                f"its profiles have {data.profiles.shape[1]} cells, and the generator's {cells}"
            )
        if own_m and given_m and abs(given_m / own_m - 1) > 0.01:
            raise ValueError(f"its cells are {given_m:g} m wide, and the generator's {own_m:g} m")

    def conform(self, data: ProfileSet) -> ProfileSet:
        """The magnitudes of `data`, which must pass `check_window`, centred if it `is_centred`."""
        self.check_window(data)
        return centred(data) if self.is_centred else data.magnitudes()

    def denoise(
        self, noisy: jax.Array, timestep: jax.Array, features: jax.Array, guidance: float = 1.0
    ) -> jax.Array:
        """A DDPM's estimate of the clean `(rows, cells)`, on the networks' scale and unbounded."""
        alpha, sigma = signal_and_noise(self.schedule, timestep)
        network = (PaperUNet if self.model == "ddpm-paper" else UNet)(self.size)

        def predict(features: jax.Array) -> jax.Array:
            timesteps = jnp.full(len(noisy), timestep)
            return jnp.asarray(network.apply(self.weights, noisy, timesteps, features))

        if self.model == "ddpm-paper":
            return (noisy - sigma * predict(features)) / alpha
        if guidance == 1 or not self.can_be_guided:
            return alpha * noisy - sigma * predict(features)
        given, free = jax.vmap(predict)(jnp.stack([features, jnp.zeros_like(features)]))
        return alpha * noisy - sigma * (free + guidance * (given - free))

    def reverse(
        self, key: jax.Array, features: jax.Array, sampler: Sampler, start: jax.Array | None = None
    ) -> jax.Array:
        """A DDPM's `reverse_process`, to `(rows, cells)` on the networks' scale."""

        def denoise(noisy: jax.Array, timestep: jax.Array) -> jax.Array:
            return self.scale.clip(self.denoise(noisy, timestep, features, sampler.guidance))

        shape = len(features), self.scale.centre.size
        return reverse_process(key, denoise, shape, sampler, self.schedule, start)

    def leap(self, noise: jax.Array, features: jax.Array) -> jax.Array:
        """A distilled generator's one step from noise `(rows, cells)`, on the networks' scale."""
        return self.denoise(noise, jnp.array(_LEAP_TIMESTEP), features)


def rows_at_once(generator: Generator) -> int:
    """How many profiles to draw together on one device."""
    return max(1, batch_size(_CELLS_AT_ONCE) // generator.scale.centre.size)


def features_of(model: str, encoding: Encoding, conditions: Conditions) -> jax.Array:
    """The conditions as the networks of `model` take them, `(rows, features)`."""
    return (paper_scalars if model.endswith("-paper") else encode)(encoding, conditions)


def sample(
    key: jax.Array,
    generator: Generator,
    count: int | None = None,
    sampler: Sampler = Sampler(),
    **conditions: ArrayLike | Sequence[str],
) -> ProfileSet:
    """Generate profiles on the training data's scale, with their conditions beside them.

    Their `domain` is `generated`.

    Args:
        key: the source of the noise.
        generator: of any model.
        count: how many. By default, one for each row of the conditions.
        sampler: how to sample a DDPM. The other models ignore it, as a DDPM that never had its
            conditions hidden in training ignores its guidance.
        **conditions: those that the generator was trained with, of `aspect_deg`, `length_m`,
            `width_m` and `class_name`. Each is one value, or one for each row.

    Raises:
        ValueError: see `check_conditions`.
    """
    checked = check_conditions(generator.encoding, count, **conditions)
    rows, has_classes = len(checked.labels), "class_name" in conditions
    rounds = -(-rows // rows_at_once(generator))
    # Equal rounds share one compilation, and the last one's spare rows are dropped.
    chosen = np.resize(np.arange(rows), (rounds, -(-rows // rounds)))
    keys = jax.random.split(key, rounds)

    def draw(some: np.ndarray) -> jax.Array:
        """A round on each device, so the noise does not depend on how many there are."""
        given = keys[some], checked.take(chosen[some])
        if len(some) == 1:
            return _generate_round(given, generator, sampler)
        return devices.on_shards(_generate_round, devices.split(given), generator, sampler=sampler)

    profiles = in_chunks(draw, np.arange(rounds), 1 if rounds == 1 else jax.device_count())
    known: dict[str, Any] = {
        x: np.array(getattr(checked, x)) for x in ("aspect_deg", *SIZES) if x in conditions
    }
    return ProfileSet(
        np.concatenate(profiles)[:rows],
        np.array(checked.labels) if has_classes else None,
        generator.encoding.class_names if has_classes else None,
        range_spacing_m=generator.range_spacing_m,
        domain=np.full(rows, "generated"),
        **known,
    )


@jax.jit(static_argnames="sampler")
def generate(
    key: jax.Array, generator: Generator, conditions: Conditions, sampler: Sampler = Sampler()
) -> jax.Array:
    """Generate profiles with no checks. This is the pure core of `sample`, for `jit` and `grad`.

    Args:
        key: the source of the noise.
        generator: of any model.
        conditions: one value `(rows,)` of each, as from `check_conditions`.
        sampler: how to sample a DDPM.

    Returns:
        Profiles `(rows, cells)` on the training data's scale.
    """
    features = features_of(generator.model, generator.encoding, conditions)
    scale, size, cells = generator.scale, generator.size, generator.scale.centre.size

    match generator.model:
        case "gan":
            x = Upsampler(size, cells, generator.noise_channels).apply(
                generator.weights, key, features
            )
        case "gan-paper":
            x = PaperUpsampler(size, cells).apply(generator.weights, key, features)
        case "distilled":
            x = generator.leap(jax.random.normal(key, (len(features), cells)), features)
        case _:
            x = generator.reverse(key, features, sampler)
    return scale.restore(jnp.asarray(x))


def _generate_round(shard: PyTree, generator: Generator, sampler: Sampler) -> jax.Array:
    key, conditions = jax.tree.map(lambda x: x[0], shard)
    return generate(key, generator, conditions, sampler)[None]
