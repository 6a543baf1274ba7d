import numpy as np
import pytest

from hrrpjax.signal import fourier


@pytest.mark.parametrize("shape", [(9,), (3, 50, 301)])
def test_blocks_of_rows_give_numpys_transforms(shape):
    x = np.random.default_rng(0).normal(size=shape).astype(np.float32)
    for name, *length in (
        ("fft",),
        ("fft", 512),
        ("ifft", 400),
        ("rfft",),
        ("irfft",),
        ("irfft", 99),
    ):
        expected = getattr(np.fft, name)(x, *length)
        np.testing.assert_allclose(getattr(fourier, name)(x, *length), expected, atol=1e-3)
