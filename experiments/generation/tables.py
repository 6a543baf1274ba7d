"""What the generation reports share: their columns, and the note on the networks' sizes."""

from collections.abc import Iterable, Sequence

import jax
import numpy as np
from ml_collections import ConfigDict

from experiments.generation import settings
from experiments.summary import Record
from hrrpjax import generative, metrics
from hrrpjax.generative.generator import features_of
from hrrpjax.plots.page import Section, TextTable

PAPER_SCORES = ("psnr", "mse_f", "cos_f")
CONTROLS_KEY = (
    "The controls use no model: mean is the training rows' mean near the condition, "
    "resampled draws from those same rows, nearest-training is the most like of them, and "
    "same-target is another real profile of the very target."
)
SCORES_KEY = (
    "A lower energy score is better. Diversity is the distance between two draws at one condition, "
    "and should be near a real target's. Novelty is the median distance to the nearest training "
    "row, over that of held-out real rows. Copies lie three times nearer to one training row than "
    "to any other."
)

_COLUMNS = {
    "model": ("Model", "{}"),
    "conditioning": ("Conditioning", "{}"),
    "sampler": ("Sampler", "{}"),
    "steps": ("Steps", "{}"),
    "guidance": ("Guidance", "{:g}"),
    "ms_per_profile": ("ms a profile", "{:.3g}"),
    "psnr": ("PSNR (dB)", "{:.1f}"),
    "mse_f": ("MSE_f", "{:#.3g}"),
    "cos_f": ("cos_f", "{:.2f}"),
    "paper": ("The paper's three, on its data", "{}"),
    "distance": ("Fréchet distance", "{:.1f}"),
    "energy_score": ("Energy score", "{:#.4g}"),
    "diversity": ("Diversity", "{:.1f}"),
    "novelty": ("Novelty", "{:.2f}"),
    "copies": ("Copies", "{:.1%}"),
    "lrp_correlation": ("LRP with TLOP", "{:.3f}"),
    "class_distance": ("Fréchet distance, mean of the classes", "{:.1f}"),
    "energy_gain": ("Energy score less the DDPM's, paired", "{}"),
    "looks": ("Looks", "{}"),
    "known": ("Known", "{}"),
    "length_error": ("Error of length", "{:.1%}"),
    "angle_error_deg": ("Error of angle (°)", "{:.1f}"),
    "accuracy": ("Accuracy", "{:.1%}"),
}
_PAPER_PARAMETERS = {"ddpm": "730,000", "gan": "697,000"}


def table(records: Iterable[Record], *fields: str) -> TextTable:
    """A row for each record. A field that it lacks is left empty."""
    rows = [
        ["" if record.get(key) is None else _COLUMNS[key][1].format(record[key]) for key in fields]
        for record in records
    ]
    return TextTable([_COLUMNS[key][0] for key in fields], rows)


def networks(config: ConfigDict, data: generative.Reference, used: Sequence[str]) -> Section:
    """Each model's size and training, and whether it is narrower than the paper's."""
    encoding = generative.fit_encoding(data.training, used)
    given = generative.conditions_of(data.queries, used)
    conditions = generative.check_conditions(encoding, len(data.rows), **given)
    rows, narrow = [], []
    for model in config.models:
        recipe = settings.recipe(config, model)
        batch = data.queries.profiles, features_of(recipe.model, encoding, conditions)
        count = metrics.count_parameters(jax.eval_shape(recipe.init, jax.random.key(0), *batch))
        training = f"{recipe.steps:,} of {recipe.batch_size} rows", f"{recipe.learning_rate:g}"
        rows.append([model, f"{count:,}", _PAPER_PARAMETERS[model], *training])
        narrow.append(np.max(recipe.size.channels) < np.max(type(recipe)().size.channels))
    sampler = settings.sampler(config)
    return Section(
        "Networks",
        "These networks are narrower than the paper's. "
        * any(narrow)
        + f"They learnt from {len(data.training):,} rows, less those held out to stop on, in one "
        "run each, so no figure has an error over seeds. Unless a table says otherwise, the DDPM "
        "is sampled by "
        f"{sampler.method} in {sampler.steps} steps, with a guidance of {sampler.guidance:g}.",
        TextTable(["Model", "Parameters", "The paper's", "Most updates", "Peak rate"], rows),
    )
