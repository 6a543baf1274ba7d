"""Keeping a recogniser: as a NumPy archive, or as a program that JAX alone can run.

The archive's format 2 holds any method's, as a pytree. Format 1 held the kernel's alone.
"""

from pathlib import Path
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np

from hrrpjax import kernel
from hrrpjax.data import build_tree, describe_tree, opening_archive, write_archive
from hrrpjax.devices import in_batches
from hrrpjax.recognition.assumptions import describe_training
from hrrpjax.recognition.calibration import by_rule
from hrrpjax.recognition.preprocessing import Window, normalise
from hrrpjax.recognition.recogniser import Recogniser, Training, TrainingRows
from hrrpjax.recognition.repeats import sketch

FORMAT_VERSION = 2
EXPORT_VERSION = 1

_ROWS_ON_CPU, _ROWS_ON_ACCELERATORS = 16, 256  # at once, in an export
_MOST_CENTRES, _RIDGE = 4096, 0.02  # of format 1


def save_recogniser(path: Path | str, recogniser: Recogniser) -> None:
    """Write `recogniser` to exactly `path`, whole or not at all.

    Raises:
        ValueError: its classifier is a function of the user's, which only `export` can keep.
    """
    structure, arrays = describe_tree(recogniser)
    write_archive(path, "recogniser", FORMAT_VERSION, {"tree": structure}, arrays)


def load_recogniser(path: Path | str, network: nn.Module | None = None) -> Recogniser:
    """Open what `save_recogniser` wrote.

    Args:
        path: the file.
        network: the user's own Flax module, if it was fitted with one. The file holds no code.

    Raises:
        FileNotFoundError: there is no such file.
        ValueError: it is damaged, is something else, is of a newer format, or needs its `network`.
    """
    with opening_archive(path, "recogniser", FORMAT_VERSION) as (settings, arrays):
        if "tree" not in settings:
            return _from_format_1(settings, arrays)
        recogniser = build_tree(settings["tree"], arrays, network)
        return recogniser.replace(
            **jax.device_put({"model": recogniser.model, "aspects": recogniser.aspects})
        )


def _from_format_1(settings: dict[str, Any], arrays: dict[str, np.ndarray]) -> Recogniser:
    names = ("taps", "thresholds", "mean", "unit", "damper", "template_unit")
    similarity = kernel.Kernel(
        **jax.device_put({name: arrays[name] for name in names}),
        design=kernel.Design(**{name: build_tree(x, {}) for name, x in settings["design"].items()}),
        frame=kernel.Frame(**settings["frame"]),
    )
    weights = kernel.Heads(*(arrays[name] for name in ("clean", "robust", "fault")))
    model, names = (
        kernel.make_model(similarity, arrays["centres"], weights),
        settings["class_names"],
    )
    is_weighted = arrays["clean"].any(1)  # as the corrupted copies are not
    rows = arrays["centres"][is_weighted]
    prepared = in_batches(lambda x: normalise(x, False), rows)
    training = None
    if len(rows) < _MOST_CENTRES and arrays["fault"][is_weighted].all():  # and none is simulated
        # A ridge regression's targets are its outputs plus the ridge times its weights.
        seen = in_batches(lambda x: kernel.similarities(similarity, model.centres, x), rows)
        targets = seen @ arrays["clean"] + _RIDGE * arrays["clean"][is_weighted]
        training = Training(TrainingRows(rows, targets.argmax(1)))
    return Recogniser(
        model,
        by_rule(settings["sharpness"], len(names)),
        arrays["known_scores"],
        sketch(prepared, np.arange(len(rows))),
        tuple(names),
        Window(**settings["window"]),
        tuple(settings["reading"].items()),
        describe_training(rows),
        subcell=False,
        training=training,
    )


def export(recogniser: Recogniser) -> bytes:
    """Serialise it for `jax.export.deserialize`, to run on a CPU, a CUDA GPU or a TPU.

    The program's `call` takes float32 magnitudes `(rows, window.cells)` at the model's spacing, and
    scales and aligns them itself. It returns a dict:

    - `label`, `confidence` and the best `score` `(rows,)`, and `probabilities` `(rows, classes)`. A
      row that is all zero, is not finite or is negative, as dB would be, gets the label -1 and NaN.
    - `classes`, the label of each class name.
    - `range_spacing_m`, or `None`, and `format_version`.
    """

    def program(profiles: jax.Array) -> dict[str, Any]:
        is_fit = (jnp.isfinite(profiles) & (profiles >= 0)).all(1) & profiles.any(1)
        scores, shares = jax.lax.platform_dependent(
            cpu=lambda: _in_chunks(recogniser, profiles, _ROWS_ON_CPU),
            default=lambda: _in_chunks(recogniser, profiles, _ROWS_ON_ACCELERATORS),
        )
        return {  # NaN goes in last, since a fused maximum on a CPU need not pass it on.
            "label": jnp.where(is_fit, shares.argmax(1), -1),
            "confidence": jnp.where(is_fit, shares.max(1), jnp.nan),
            "probabilities": jnp.where(is_fit[:, None], shares, jnp.nan),
            "score": jnp.where(is_fit, scores.max(1), jnp.nan),
            "classes": {name: label for label, name in enumerate(recogniser.class_names)},
            "range_spacing_m": recogniser.window.range_spacing_m,
            "format_version": EXPORT_VERSION,
        }

    shape = (*jax.export.symbolic_shape("rows"), recogniser.window.cells)
    exporter = jax.export.export(jax.jit(program), platforms=("cpu", "cuda", "tpu"))
    return bytes(exporter(jax.ShapeDtypeStruct(shape, jnp.float32)).serialize())


def _in_chunks(
    recogniser: Recogniser, profiles: jax.Array, size: int
) -> tuple[jax.Array, jax.Array]:
    """A few rows at a time, to bound the memory. By indexing, since their number is a symbol."""
    rows = profiles.shape[0]
    index = jnp.arange((rows + size - 1) // size)[:, None] * size
    chunks = jnp.take(profiles, index + jnp.arange(size), 0, mode="clip")
    found = jax.lax.map(lambda chunk: recogniser(chunk)[:2], chunks)
    return jax.tree.map(lambda x: x[jnp.divmod(jnp.arange(rows), size)], found)
