import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hrrpjax import devices, signal
from hrrpjax.data.groups import split_key


@pytest.mark.parametrize(
    "function",
    [
        signal.align,
        signal.align_circular,
        signal.centring_shift,
        signal.target_span,
        signal.unit_length,
    ],
)
@given(st.integers(0, 999))
def test_numpy_on_a_batch_gives_what_jax_gives_row_by_row(function, seed):
    rng = np.random.default_rng(seed)
    rows = np.roll(rng.random((3, 40)) * (0.1 + (np.arange(40) < 14)), rng.integers(40), 1)
    found, expected = function(rows), jax.vmap(function)(jnp.asarray(rows))
    for ours, theirs in zip(*map(jax.tree.leaves, (found, expected)), strict=True):
        assert (type(ours), ours.dtype) == (np.ndarray, theirs.dtype)
        np.testing.assert_allclose(ours, theirs, atol=1e-4)


@given(st.floats(0.2, 5), st.integers(4, 50))
def test_resampling_is_jaxs_lanczos(step, cells):
    rows = np.random.default_rng(cells).random((2, 21))
    floor, shift = np.quantile(rows, 0.25, 1, keepdims=True), cells // 2 + 0.5 - 10.5 / step
    above = jax.image.scale_and_translate(
        rows - floor, (2, 50), (1,), np.array([1 / step]), np.array([shift]), "lanczos3"
    )[:, :cells]
    is_clear = np.abs(np.abs(step * (np.arange(cells) - cells // 2)) - 10.5) > 1e-3  # of the edge
    found = signal.resample(rows, step, cells)
    np.testing.assert_allclose(
        found[:, is_clear], np.maximum(floor + above, 0)[:, is_clear], atol=1e-4
    )


def test_batches_keep_their_order_and_report_every_row():
    done = []
    found = devices.in_batches(lambda x: {"twice": 2 * x}, np.arange(10), 3, done.append)
    assert (found["twice"].tolist(), done) == (list(range(0, 20, 2)), [3, 3, 3, 1])


def test_keys_split_one_by_one_are_jaxs():
    found = jnp.stack(split_key(jax.random.key(5), 3))
    assert (found == jax.random.split(jax.random.key(5), 3)).all()
