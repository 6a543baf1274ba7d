import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hrrpjax import io
from hrrpjax.signal import Chip, chip_to_pulses, taylor_window, to_profile


def phoenix(image):
    fields = {"NumberOfColumns": image.shape[1], "NumberOfRows": len(image), "TargetType": "tank"}
    fields |= {"TargetAz": 12.5, "RadarPosition": "bottom", "CenterFrequency": "9.60 GHz"}
    fields |= {
        "Bandwidth": " 0.591 GHz",
        "RangeWeighting": "-35dB_Taylor",
        "RangePixelSpacing": 0.2,
    }
    body = "".join(f"{key}= {value}\n" for key, value in fields.items())
    header = f"\n[PhoenixHeaderVer01.04]\nPhoenixHeaderLength= #####\n{body}[EndofPhoenixHeader]\n"
    values = np.stack([np.abs(image), np.angle(image)]).astype(">f4")
    return header.replace("#####", f"{len(header):05}").encode() + values.tobytes()


@given(st.integers(1, 9), st.integers(1, 9), st.floats(0, 0.999))
def test_a_raw_chip_of_any_size_reads_back_and_a_cut_one_is_refused(
    tmp_path_factory, rows, columns, cut
):
    image = np.random.default_rng(0).normal(size=(rows, columns, 2)) @ [1, 1j]
    path, content = tmp_path_factory.mktemp("chip") / "chip.000", phoenix(image)
    path.write_bytes(content)
    chip = io.read_mstar(path)
    np.testing.assert_allclose(chip.image[:, 0], image[-1], atol=1e-5)  # the nearest row
    assert chip[1:] == (0.2, 9.6e9, 591e6, 35, "tank", 12.5, None)
    path.write_bytes(content[: int(cut * len(content))])
    with pytest.raises(ValueError, match=r"chip\.000: (it has no Phoenix|its \d+ bytes)"):
        io.read_mstar(path)


@pytest.mark.parametrize("reader", [io.read_sample, io.read_gotcha])
@pytest.mark.parametrize("content", [b"", b"not a MATLAB file" * 20])
def test_another_kind_of_file_is_named(tmp_path, reader, content):
    (tmp_path / "x.mat").write_bytes(content)
    with pytest.raises(ValueError, match=r"x\.mat: "):
        reader(tmp_path / "x.mat")


def test_a_point_in_a_chip_becomes_a_flat_tone():
    def response(pixels):
        bins = np.arange(-50, 51)
        return np.exp(
            2j * np.pi * np.outer(np.arange(128) - 64 - pixels, bins) / 128
        ) @ taylor_window(101)

    chip = Chip(np.outer(response(0), response(7.3)), 0.202148, 9.6e9, 591e6, 35, "point", 0)
    spectra, band = chip_to_pulses(chip)
    steps_hz = band.frequencies_hz - band.centre_hz
    expected = np.exp(-4j * np.pi * steps_hz * 7.3 * chip.range_spacing_m / 299_792_458)
    assert spectra.shape == (51, 101)
    np.testing.assert_allclose(
        spectra[5:-5] / spectra[25, 50], np.tile(expected, (41, 1)), atol=0.05
    )


def test_the_real_chips_have_their_known_values_and_a_shadow_behind(data_dir):
    t72 = io.read_mstar(data_dir / "mstar/raw/HB03787.015")
    howitzer = io.read_sample(next(data_dir.glob("sample/mat_files/real/2s1/*011_22*.mat")))
    assert np.abs(t72.image).max() == pytest.approx(2.184941)
    assert (t72.aspect_deg, howitzer.aspect_deg) == (10.790657, 11.224838)
    for chip in (t72, howitzer):
        power = np.abs(chip.image[56:72]) ** 2
        assert np.median(power[:, 85:100]) < np.median(power[:, 28:43]) / 2
        # Without its window, the band's edges are as strong as its middle.
        levels = np.sqrt((np.abs(chip_to_pulses(chip).spectra) ** 2).mean(0))
        assert np.r_[levels[:10], levels[-10:]].mean() == pytest.approx(
            levels[40:60].mean(), rel=0.25
        )


def test_gotcha_pulses_are_rows_at_rising_frequencies(data_dir):
    spectra, band = io.read_gotcha(data_dir / "gotcha/data_3dsar_pass1_az001_HH.mat")
    assert spectra.shape == (117, 424)
    np.testing.assert_allclose(band.frequencies_hz[[0, -1]], [9.28808e9, 9.910441e9], rtol=1e-6)
    assert np.isfinite(to_profile(spectra)).all()
