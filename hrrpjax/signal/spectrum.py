"""Between stepped-frequency samples and range profiles.

A point at range `r` behind the gate's centre has the samples `exp(-4j * pi * f * r / c)`.
The gate's centre is cell `cells // 2`, and range grows with the cell index.
"""

import re
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import scipy
from jax.typing import ArrayLike

from hrrpjax.signal import fourier

SPEED_OF_LIGHT_M_S = 299_792_458.0


class Band(NamedTuple):
    """Evenly stepped frequencies, `bandwidth_hz / samples` apart.

    >>> round(Band(9.6e9, 591e6, 102).resolution_m, 3)
    0.254
    """

    centre_hz: float
    bandwidth_hz: float
    samples: int

    @property
    def frequencies_hz(self) -> np.ndarray:
        """`(samples,)`, rising, with `centre_hz` at index `samples // 2`."""
        steps = np.arange(self.samples) - self.samples // 2
        return self.centre_hz + steps * self.bandwidth_hz / self.samples

    @property
    def resolution_m(self) -> float:
        """The Rayleigh resolution `c / 2B`, before any window."""
        return SPEED_OF_LIGHT_M_S / (2 * self.bandwidth_hz)

    def range_spacing_m(self, cells: int) -> float:
        """The cell size of a profile of `cells` cells made from this band."""
        return self.resolution_m * self.samples / cells


def taylor_window(samples: int, sidelobe_db: float | None = 35.0) -> np.ndarray:
    """A Taylor window of mean 1 with sidelobes `sidelobe_db` down, or a flat one for `None`."""
    if sidelobe_db is None:
        return np.ones(samples)
    # The smallest number of level sidelobes for which the design reaches its level.
    terms = int(np.ceil(2 * (np.arccosh(10 ** (sidelobe_db / 20)) / np.pi) ** 2 + 0.5))
    window = scipy.signal.windows.taylor(samples, terms, sidelobe_db)
    return window / window.mean()


def named_window(name: str, samples: int) -> np.ndarray:
    """A symmetric window of mean 1, by its name in any letter case.

    The names are `none`, `hamming`, `hann`, `blackman` and `blackmanharris`, `taylor35` and
    `chebyshev60` with other sidelobe levels in dB, and `kaiser6` with any beta.

    >>> named_window("Hann", 3).tolist()
    [0.0, 3.0, 0.0]
    """
    kind, number = re.findall(r"^(.*?)[ :-]*([0-9]+\.?[0-9]*|)$", name.strip().lower(), re.DOTALL)[
        0
    ]
    plain = {"none": "boxcar", "hanning": "hann"}
    plain |= {x: x for x in ("hamming", "hann", "blackman", "blackmanharris")}
    if kind == "taylor" and number and 15 <= float(number) <= 120:
        return taylor_window(samples, float(number))
    if kind in plain and not number:
        window = scipy.signal.windows.get_window(plain[kind], samples, False)
    elif (
        kind in ("kaiser", "chebyshev")
        and number
        and 45 * (kind != "kaiser") <= float(number) <= 120
    ):
        window = scipy.signal.windows.get_window(
            (kind.replace("yshev", "win"), float(number)), samples, False
        )
    else:
        raise ValueError(
            f"`window` cannot be {name!r}: choose from {', '.join(plain)}, or the like of "
            "taylor35, chebyshev60 and kaiser6"
        )
    return np.asarray(window / window.mean())


def to_profile(spectrum: ArrayLike, cells: int | None = None) -> jax.Array:
    """Compress `(..., samples)` at rising frequencies to a complex profile `(..., cells)`.

    A point of amplitude `a` on a cell gives a peak of `a`. More cells than samples interpolate.
    To window, multiply `spectrum` first.

    >>> int(jnp.abs(to_profile(jnp.exp(-2j * jnp.pi * 3 * jnp.arange(16) / 16))).argmax())
    11
    """
    spectrum = jnp.asarray(spectrum)
    samples = spectrum.shape[-1]
    cells = samples if cells is None else cells
    if cells < samples:
        raise ValueError(f"{cells} cells cannot hold {samples} frequency samples")
    return jnp.fft.fftshift(fourier.ifft(spectrum, cells), -1) * (cells / samples)


def to_spectrum(profile: ArrayLike, samples: int | None = None) -> jax.Array:
    """Undo `to_profile`: complex `(..., cells)` to `(..., samples)`."""
    profile = jnp.asarray(profile)
    cells = profile.shape[-1]
    samples = cells if samples is None else samples
    if cells < samples:
        raise ValueError(f"{cells} cells cannot hold {samples} frequency samples")
    return fourier.fft(jnp.fft.ifftshift(profile, -1))[..., :samples] * (samples / cells)
