"""A generator as one NumPy archive, with its settings as JSON and nothing pickled."""

from pathlib import Path

import jax
from flax import traverse_util

from hrrpjax.data import build_tree, opening_archive, write_archive
from hrrpjax.generative.conditions import Encoding
from hrrpjax.generative.generator import Generator, Scale
from hrrpjax.generative.layers import Size

FORMAT_VERSION = 2


def save_generator(path: Path | str, generator: Generator) -> None:
    """Write `generator` to exactly `path`, whole or not at all."""
    settings = {
        "model": generator.model,
        "size": generator.size._asdict(),
        "encoding": generator.encoding._asdict(),
        "can_be_guided": generator.can_be_guided,
        "range_spacing_m": generator.range_spacing_m,
        "noise_channels": generator.noise_channels,
        "can_restore": generator.can_restore,
        "is_centred": generator.is_centred,
        "sector_deg": generator.sector_deg,
    }
    tree = {"weights": generator.weights, "scale": vars(generator.scale)}
    arrays = traverse_util.flatten_dict(tree, sep=".")
    write_archive(path, "generator", FORMAT_VERSION, settings, arrays)


def load_generator(path: Path | str) -> Generator:
    """Open what `save_generator` wrote.

    Raises:
        FileNotFoundError: there is no such file.
        ValueError: it is damaged, is something else, or is of a newer format.
    """
    with opening_archive(path, "generator", FORMAT_VERSION) as (settings, arrays):
        tree = jax.device_put(traverse_util.unflatten_dict(arrays, sep="."))
        size, encoding = (build_tree({"dict": settings.pop(x)}, {}) for x in ("size", "encoding"))
        settings["sector_deg"] = tuple(settings.get("sector_deg", Generator.sector_deg))
        return Generator(
            tree["weights"],
            Scale(**tree["scale"]),
            size=Size(**size),
            encoding=Encoding(**encoding),
            **settings,
        )
