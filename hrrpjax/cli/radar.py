"""The radar of `simulate`: a kind's own, or one like the user's, and then the options."""

import argparse

import numpy as np

from hrrpjax import sim
from hrrpjax.cli import inputs
from hrrpjax.cli.terminal import say
from hrrpjax.data import ProfileSet
from hrrpjax.signal import SPEED_OF_LIGHT_M_S
from hrrpjax.sim.likeness import band_for

OPTIONS = {"like", "centre_hz", "bandwidth_hz", "cells", "range_spacing_m", "sidelobe_db", "snr_db"}
OPTIONS |= {"pulses", "aperture_deg", "depression_deg", "polarisation", "ground"}

_MARGIN_DEG = 5.0


def choose_sensor(
    args: argparse.Namespace, own: sim.Sensor, like: ProfileSet | None, most_pulses: int
) -> sim.Sensor:
    """`own`, with what `like` shows, and with each option that was given."""
    if like is not None:
        with inputs.about(args.like):
            found = sim.sensor_like(like, own.band.centre_hz)
        own = own._replace(band=found.band, cells=found.cells, snr_db=found.snr_db)
        if args.kind == "bursts":  # Matching takes unwindowed profiles with a cell for each sample.
            band = band_for(own.band.centre_hz, own.cells, own.range_spacing_m, own.cells)
            own = own._replace(band=band)
        else:
            own = own._replace(sidelobe_db=found.sidelobe_db, pulses=min(found.pulses, most_pulses))
    cells, filling = args.cells or own.cells, own.band.samples / own.cells
    spacing_m = args.range_spacing_m if like is None else own.range_spacing_m
    if args.bandwidth_hz:
        resolution_m = SPEED_OF_LIGHT_M_S / (2 * args.bandwidth_hz)
        filling = spacing_m / resolution_m if spacing_m else filling
        spacing_m = spacing_m or resolution_m * round(filling * cells) / cells
    if not 0 < (spacing_m := spacing_m or own.range_spacing_m) < np.inf:
        raise ValueError("`range_spacing_m` must be positive")
    if (samples := round(filling * cells)) > 1.02 * cells:
        most_hz = SPEED_OF_LIGHT_M_S / (2 * spacing_m)
        raise ValueError(
            f"cells of {spacing_m:.4g} m hold a `bandwidth_hz` of {most_hz:.4g} at most"
        )
    band = band_for(args.centre_hz or own.band.centre_hz, cells, spacing_m, min(samples, cells))
    if band.frequencies_hz[0] <= 0:
        raise ValueError("the band reaches under 0 Hz: raise `centre_hz`")
    given = {x: getattr(args, x) for x in ("snr_db", "pulses", "aperture_deg", "sidelobe_db")}
    own = own._replace(band=band, cells=cells, **{k: x for k, x in given.items() if x is not None})
    if own.sidelobe_db is not None and own.sidelobe_db < 14:
        own = own._replace(sidelobe_db=None)  # No window at all has sidelobes 13 dB down.
    window = f"a {own.sidelobe_db:g} dB Taylor window" if own.sidelobe_db else "no window"
    noise = "fixed noise and clutter" if own.snr_db is None else f"an SNR of {own.snr_db:g} dB"
    say(
        f"radar: {band.bandwidth_hz / 1e6:.4g} MHz at {band.centre_hz / 1e9:.4g} GHz, {window}, "
        f"{cells} cells of {spacing_m:.4g} m, {noise}, {own.pulses} pulse{'s' * (own.pulses > 1)}"
    )
    return own


def sector_like(like: ProfileSet | None) -> tuple[float, float] | None:
    """The arc that holds the set's aspects, with a margin, if that is not nearly all around."""
    if like is None or like.aspect_deg is None or not np.isfinite(like.aspect_deg).all():
        return None
    aspects = np.unique(like.aspect_deg % 360)
    gaps = np.diff(aspects, append=aspects[0] + 360)
    first, width = aspects[(gaps.argmax() + 1) % len(gaps)], 360 - gaps.max()
    margin = max(_MARGIN_DEG, width / len(aspects))
    return (first - margin, first + width + margin) if width + 4 * margin < 360 else None
