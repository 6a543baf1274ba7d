"""Profiles from a target's size or class, and its aspect: a diffusion model and a GAN.

After Brient, Velasco-Forero and Kassab, "Conditional Generative Models for High-Resolution Range
Profiles: Capturing Geometry-Driven Trends in a Large-Scale Maritime Dataset".
"""

from hrrpjax.generative.conditions import (
    CONDITIONS,
    Conditions,
    Encoding,
    check_conditions,
    conditions_of,
    encode,
    fit_encoding,
)
from hrrpjax.generative.controls import mean_profiles, nearest_profiles, resampled_profiles
from hrrpjax.generative.diffusion import TIMESTEPS, Diffusion, UNet, cosine_schedule
from hrrpjax.generative.distillation import Distillation, distil
from hrrpjax.generative.estimation import (
    Geometry,
    estimate,
    geometry_grid,
    infer_geometry,
    keel_angle_deg,
)
from hrrpjax.generative.evaluation import (
    CONTROLS,
    DistributionScores,
    Reference,
    Scores,
    audit,
    control_draws,
    draw_like,
    evaluate,
    evaluate_controls,
    lrp_correlation,
    reference,
    score,
    score_distribution,
    some_rows,
)
from hrrpjax.generative.fitting import GeneratorFit, fit
from hrrpjax.generative.gan import Discriminator, Gan, Upsampler
from hrrpjax.generative.generator import Generator, generate, sample
from hrrpjax.generative.layers import Size
from hrrpjax.generative.paper import PaperDiffusion, PaperGan
from hrrpjax.generative.preparation import centred, hold_out
from hrrpjax.generative.recipe import check_recipe, narrow_recipe
from hrrpjax.generative.restoration import Restoration, restore, zeroed_cells
from hrrpjax.generative.samplers import SAMPLERS, Sampler, reverse_process
from hrrpjax.generative.storage import load_generator, save_generator

__all__ = [
    "CONDITIONS",
    "CONTROLS",
    "SAMPLERS",
    "TIMESTEPS",
    "Conditions",
    "Diffusion",
    "Discriminator",
    "Distillation",
    "DistributionScores",
    "Encoding",
    "Gan",
    "Generator",
    "GeneratorFit",
    "Geometry",
    "PaperDiffusion",
    "PaperGan",
    "Reference",
    "Restoration",
    "Sampler",
    "Scores",
    "Size",
    "UNet",
    "Upsampler",
    "audit",
    "centred",
    "check_conditions",
    "check_recipe",
    "conditions_of",
    "control_draws",
    "cosine_schedule",
    "distil",
    "draw_like",
    "encode",
    "estimate",
    "evaluate",
    "evaluate_controls",
    "fit",
    "fit_encoding",
    "generate",
    "geometry_grid",
    "hold_out",
    "infer_geometry",
    "keel_angle_deg",
    "load_generator",
    "lrp_correlation",
    "mean_profiles",
    "narrow_recipe",
    "nearest_profiles",
    "reference",
    "resampled_profiles",
    "restore",
    "reverse_process",
    "sample",
    "save_generator",
    "score",
    "score_distribution",
    "some_rows",
    "zeroed_cells",
]
