"""What test_agreement.py runs on each set of devices: FOLDER [PORT PROCESS]."""

import sys
from pathlib import Path

import jax
import numpy as np

from hrrpjax import ProfileSet, devices, fewshot, generative, matching, sparse, training
from hrrpjax.fewshot import conformer
from hrrpjax.generative import generator


def recognise(rng, folder):
    def spy(x, axis):
        if len(x) == 32:  # a feature map of a training batch, deep in the network
            jax.debug.inspect_array_sharding(
                x, callback=lambda s: seen.add(s.shard_shape(x.shape)[0])
            )
        return maximum(x, axis)

    seen, maximum, conformer.maximum = set(), conformer.maximum, spy
    sets = (ProfileSet(rng.random((n, 32)), np.arange(n) % 2, ("a", "b")) for n in (6, 20))
    network = fewshot.Conformer((4, 4, 8), 5)
    recipe = fewshot.Recipe(network, epochs=0, min_steps=4, simulated_epochs=0)
    fitted = fewshot.fit(jax.random.key(0), *sets, recipe, checkpoint_dir=folder)
    return {
        "rows_on_a_device": list(seen),
        "crofnet_loss": fitted.history["finetune"]["loss"],
        "stored": devices.on_first(training.load_params, folder / "finetune")["centers"],
    }


def generate(rng):
    generative.fitting.STREAMED_FROM_BYTES = 0
    generator._CELLS_AT_ONCE = 32  # five rounds, which neither count of devices divides
    recipe = generative.Diffusion(generative.Size((4,), 1, 8, 4), 4, 8, learning_rate=0.1)
    fitted = generative.fit(jax.random.key(1), ProfileSet(rng.random((20, 16))), (), recipe)
    drawn = generative.sample(jax.random.key(2), fitted.generator, 9, generative.Sampler(steps=2))
    return {"ddpm_loss": fitted.history["loss"], "samples": drawn.profiles}


def match(rng):
    spectra = np.exp(2j * np.pi * rng.random((7, 4, 1)) * np.arange(16)).sum(1)
    bursts = np.fft.ifft(spectra)[:, None] + rng.normal(0, 0.01, (7, 4, 16))
    extraction = matching.Extraction("omp", "pulse", capacity=4)
    library = matching.build_library(bursts, list("abcdefg"), np.zeros(7), extraction)
    library = library._replace(errors=matching.Errors())  # seven strangers give no estimate
    found = matching.match_signatures(library, matching.signatures(bursts[::-1], extraction))
    held = library.shards or library.templates
    return {
        "templates_on_a_device": len(held.weights.addressable_data(0)),
        "matched": [one.templates[0] for one in found],
        "scores": [one.scores for one in found],
        "anm": devices.map_rows(sparse.anm, spectra, np.ones(7), slots=8).signal,
    }


if __name__ == "__main__":
    folder, rng = Path(sys.argv[1]), np.random.default_rng(0)
    if len(sys.argv) > 2:
        address = f"127.0.0.1:{sys.argv[2]}"
        options = {"coordinator_bind_address": address, "cluster_detection_method": "deactivate"}
        jax.distributed.initialize(address, 2, int(sys.argv[3]), **options)
    folder.mkdir()
    np.savez(folder / "found.npz", **recognise(rng, folder), **generate(rng), **match(rng))
