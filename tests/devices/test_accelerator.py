"""What runs on an accelerator, as far as a CPU can tell."""

import contextlib
import re
from unittest import mock

import jax
import numpy as np
import pytest

from benchmarks.accelerator import COMPUTATIONS
from hrrpjax import data, kernel, recognition, sim
from tests.recognition.aircraft import DESIGN, KEY, aircraft

# JAX finds the eigenvalues of a general matrix on the host, as `anm_admm` needs once at its end.
ON_HOST = jax.export.DisabledSafetyCheck.custom_call("cuhybrid_eig_comp")


@contextlib.contextmanager
def as_on_a_gpu():
    jax.clear_caches()
    with (
        mock.patch("jax.default_backend", return_value="gpu"),
        mock.patch("hrrpjax.data.chunks._ACCELERATOR_FACTOR", 1),
    ):
        assert not data.is_on_cpu()
        yield
    jax.clear_caches()


@pytest.mark.parametrize("make", COMPUTATIONS)
def test_it_lowers_for_cuda_with_no_callback_and_in_32_bits(make):
    function, arguments = make(4)
    with as_on_a_gpu():
        lower = jax.export.export(jax.jit(function), platforms=["cuda"], disabled_checks=[ON_HOST])
        text = lower(*arguments).mlir_module()
    targets = set(re.findall(r"custom_call @(\w+)", text))
    assert "cuhybrid_eig_comp" not in targets or make.__name__ == "anm_admm"
    assert not [name for name in targets if re.search("callback|lapack", name)]
    assert not re.search(r"[<x]f64>|stablehlo\.(send|recv|outfeed)", text)


def test_a_fit_in_jax_gives_the_answers_of_one_in_numpy():
    recipe = kernel.KernelRecipe(DESIGN, (1.0,), copies=2, most_centres=60)  # so both solvers run

    def answers():
        recogniser = recognition.fit(KEY, aircraft(0, (10, 10, 10)), recipe=recipe)
        return recognition.predict(recogniser, aircraft(1)).probabilities

    in_numpy = answers()
    with as_on_a_gpu():
        np.testing.assert_allclose(answers(), in_numpy, atol=0.01)


def test_the_simulator_gives_in_batches_what_it_gives_row_by_row():
    def profiles():
        return sim.simulate(KEY, {"T72": sim.vehicle("T72")}, np.arange(40.0)).profiles

    by_row = profiles()
    with as_on_a_gpu():
        np.testing.assert_allclose(profiles(), by_row, atol=1e-3 * by_row.max())
