"""The complex chips of AFRL's SAMPLE data set, as MATLAB files."""

from pathlib import Path

from scipy.io import loadmat

from hrrpjax.data import reading
from hrrpjax.signal import Chip


def read_sample(path: Path | str) -> Chip:
    """Read a complex chip. In the file, columns are range and the radar is on the right."""
    with Path(path).open("rb") as file, reading(path):
        fields = loadmat(file, simplify_cells=True)
        return Chip(
            fields["complex_img"][:, ::-1],
            float(fields["range_pixel_spacing"]),
            float(fields["center_freq"]),
            float(fields["bandwidth"]),
            -float(fields["taylor_weights"]),
            str(fields["target_name"]),
            float(fields["azimuth"]),
        )
