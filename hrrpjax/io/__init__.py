"""Files of range profiles: one reader per format, all behind `load`."""

from hrrpjax.io.formats import format_of
from hrrpjax.io.gotcha import read_gotcha
from hrrpjax.io.loading import load
from hrrpjax.io.mstar import read_mstar
from hrrpjax.io.options import Options
from hrrpjax.io.sample import read_sample
from hrrpjax.io.saving import SAVED_SUFFIXES, save, write_csv

__all__ = [
    "SAVED_SUFFIXES",
    "Options",
    "format_of",
    "load",
    "read_gotcha",
    "read_mstar",
    "read_sample",
    "save",
    "write_csv",
]
