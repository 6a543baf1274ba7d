"""The recipes of either kind: those that suit a CPU, and checking any."""

import numpy as np
from flax import struct

from hrrpjax.data import ProfileSet
from hrrpjax.generative.diffusion import Diffusion
from hrrpjax.generative.gan import Gan
from hrrpjax.generative.layers import Size
from hrrpjax.generative.paper import PaperDiffusion, PaperGan
from hrrpjax.generative.paper_networks import GROUPS
from hrrpjax.training import DTYPES

GeneratorRecipe = Diffusion | Gan | PaperDiffusion | PaperGan

_MAY_BE_ZERO = (
    "mse_weight",
    "energy_weight",
    "noise_channels",
    "aspect_jitter_deg",
    "condition_noise",
)


def narrow_recipe(
    model: str, by_class: bool = False, like: ProfileSet | None = None
) -> Diffusion | Gan:
    """A `ddpm` or a `gan` that trains in minutes on two cores.

    The usual one suits long profiles with sizes as conditions. With `by_class`, most weights go to
    the conditions' embedding, for few rows of classes that each have their own pattern. Aspects
    are then jittered by 2.5°, or by what suits the rows `like`: twice their spacing, up to 10°.
    """
    size = Size((32, 48), 1, 192, 4) if by_class else Size((24, 32, 40, 48), 1, 64, 4)
    recipes: dict[str, Diffusion | Gan] = {
        "ddpm": Diffusion(size, steps=8000, learning_rate=6e-3),
        "gan": Gan(size, Size((8, 16, 24), 1, 32, 4), steps=3000, learning_rate=3e-3),
    }
    jitter_deg = 2.5
    if like is not None and like.aspect_deg is not None and like.labels is not None:
        gaps_deg = np.diff(np.sort(like.aspect_deg % 360 + 720 * like.labels), append=np.inf)
        jitter_deg = min(2 * float(np.median(gaps_deg)), 10.0)
    return recipes[model].replace(batch_size=64, aspect_jitter_deg=jitter_deg * by_class)


def check_recipe(recipe: struct.PyTreeNode) -> None:
    """Raise `ValueError` for settings with which nothing would be learnt."""
    for name, value in vars(recipe).items():
        if isinstance(value, Size):
            is_right = bool(value.channels) and min(*value.channels, *value[1:]) >= 1
            if isinstance(recipe, PaperDiffusion | PaperGan):
                is_right &= value.patch == 1 and not np.remainder(value.channels, GROUPS).any()
        elif name == "dtype":
            is_right = value in DTYPES
        elif name in ("averaging", "unconditional_share", "loose_share", "dropout"):
            is_right = 0 <= value < 1
        elif name == "held_out_share":
            is_right = 0 <= value <= 0.5
        else:
            is_right = value >= 0 if name in _MAY_BE_ZERO else value > 0
        if not is_right:
            raise ValueError(f"{name} cannot be {value}")
