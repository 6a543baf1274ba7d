"""A recogniser as a program that JAX alone can run."""

from typing import Any

import jax
import jax.numpy as jnp

from hrrpjax.recognition.recogniser import Recogniser, probabilities

FORMAT_VERSION = 1


def export(recogniser: Recogniser) -> bytes:
    """Serialise it for `jax.export.deserialize`, to run on a CPU, a CUDA GPU or a TPU.

    The program's `call` takes float32 magnitudes `(rows, window.cells)` at the model's spacing, and
    scales and aligns them itself. It returns a dict:

    - `label` and `confidence` `(rows,)`, and `probabilities` `(rows, classes)`. A row that is all
      zero, is not finite or has negative values, as dB would, gets the label -1 and NaN.
    - `classes`, the label of each class name.
    - `range_spacing_m`, or `None`, and `format_version`.
    """

    def program(profiles: jax.Array) -> dict[str, Any]:
        is_fit = (jnp.isfinite(profiles) & (profiles >= 0)).all(1) & profiles.any(1)
        shares = jnp.where(is_fit[:, None], probabilities(recogniser, profiles), jnp.nan)
        return {
            "label": jnp.where(is_fit, shares.argmax(1), -1),
            "confidence": shares.max(1),
            "probabilities": shares,
            "classes": {name: label for label, name in enumerate(recogniser.class_names)},
            "range_spacing_m": recogniser.window.range_spacing_m,
            "format_version": FORMAT_VERSION,
        }

    shape = (*jax.export.symbolic_shape("rows"), recogniser.window.cells)
    exporter = jax.export.export(jax.jit(program), platforms=("cpu", "cuda", "tpu"))
    return bytes(exporter(jax.ShapeDtypeStruct(shape, jnp.float32)).serialize())
