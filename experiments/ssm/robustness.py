"""Recognition and rejection under one hardship at a time, on vehicles or on traced aircraft."""

import functools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from ml_collections import ConfigDict

from experiments.configuration import UsageError, check_choices
from experiments.ssm import settings, tables, turntable
from experiments.ssm.matchers import Described, score
from experiments.studies import Findings, Part, Plan, Study
from hrrpjax import sim
from hrrpjax.matching import move
from hrrpjax.plots.page import Section
from hrrpjax.signal import to_profile, to_spectrum

MESHES = (
    "All data here is simulated, by tracing rays on our meshes of aircraft. Templates and queries "
    "share no pulse. A query has a random aspect and range, random pulse phases and fresh noise."
)
_STEP_DEG = 0.1  # between traces, of which templates take the even ones and queries the odd


class Hardship(NamedTuple):
    """What differs from dense templates and a clean query at the config's SNR."""

    text: str
    snr_db: float | None = None
    apart_deg: float = 0.0
    hidden: float = 0.0
    spoil: Callable[[jax.Array, jax.Array], jax.Array] | None = None
    narrows: str = ""


def _walk(key: jax.Array, profiles: jax.Array) -> jax.Array:
    cells = jax.random.uniform(key, profiles.shape[:2], minval=-8, maxval=8)
    return to_profile(move(to_spectrum(profiles), cells))


def _tones(key: jax.Array, profiles: jax.Array) -> jax.Array:
    return to_profile(sim.add_spikes(key, to_spectrum(profiles), 0.02, -5.0))


HARDSHIPS = {
    **{f"{x}db": Hardship(f"an SNR of {x} dB", x) for x in (-5, 0, 15, 30)},
    "sparse": Hardship("templates 6° apart", apart_deg=6),
    "spikes": Hardship(
        "spikes in 2 % of each pulse's cells, with the target's energy in all",
        spoil=functools.partial(sim.add_spikes, share=0.02, snr_db=0.0),
    ),
    "echoes": Hardship(
        "false echoes in the same 2 % of every pulse's cells, with a third of its energy",
        spoil=functools.partial(sim.add_spikes, share=0.02, snr_db=5.0, is_steady=True),
    ),
    "tones": Hardship(
        "interference in 2 % of the frequencies, with thrice its energy", spoil=_tones
    ),
    "walk": Hardship("each pulse moved by up to 8 cells", spoil=_walk),
    "hidden": Hardship("30 % of the target under cover", hidden=0.3),
    "narrower": Hardship("queries of 5/8 of the bandwidth and cells", narrows="queries"),
    "wider": Hardship("templates of 5/8 of the bandwidth and cells", narrows="templates"),
}


def study(config: ConfigDict, workdir: Path) -> Study:
    """A part for each hardship."""
    settings.check(config)
    check_choices("hardships", config.hardships, tuple(HARDSHIPS))
    if len(config.types) < 2 or ("sector_deg" in config and "hidden" in config.hardships):
        raise UsageError("give two or more config.types. Meshes cannot be hidden")
    is_traced, band = "sector_deg" in config, settings.band(config)
    traces = functools.cache(lambda: _trace(config))

    @functools.cache
    def library(apart_deg: float, is_narrow: bool) -> Described:
        made = (
            _templates(config, traces()) if is_traced else turntable.templates(config, config.cpi)
        )
        aspects_deg = np.unique(made.aspect_deg)
        every = max(1, round(apart_deg / np.diff(aspects_deg).mean())) if apart_deg else 1
        rows = np.isin(made.aspect_deg, aspects_deg[::every])
        return Described(config, _seen(made.take(rows), band.resolution_m, is_narrow))

    def measure(name: str) -> Part:
        how = HARDSHIPS[name]
        snr_db = float(config.snr_db if how.snr_db is None else how.snr_db)
        if is_traced:
            made = _queries(config, traces(), snr_db)
        else:
            made = turntable.queries(config, config.cpi, snr_db, how.hidden)
        if how.spoil:
            key = jax.random.fold_in(jax.random.key(config.seeds.queries), 3)
            made = made._replace(profiles=np.asarray(how.spoil(key, jnp.asarray(made.profiles))))
        queries = Described(config, _seen(made, band.resolution_m, how.narrows == "queries"))
        templates, records = library(how.apart_deg, how.narrows == "templates"), []
        for method in config.methods:
            if not (how.narrows and method in (settings.CONTROL, settings.VECTORS)):
                scored = score(method, templates, queries)
                auroc = tables.left_out_auroc(scored.scores, made.labels)
                setting = {"method": method, "hardship": name, "snr_db": snr_db}
                records.append({**setting, **scored.accuracy(queries), "auroc": auroc})
        return Part(records, {})

    parts: Plan = {name: functools.partial(measure, name) for name in config.hardships}
    origin = f"{MESHES if is_traced else turntable.ORIGIN} {settings.KEY}"
    return settings.as_study(config, parts, origin, sections)


def _seen(bursts: turntable.Bursts, spacing_m: float, is_narrow: bool) -> turntable.Bursts:
    """The bursts with their spacing, from the middle of their band if `is_narrow`."""
    cells = bursts.profiles.shape[2]
    kept = 5 * cells // 8 if is_narrow else cells
    spectra = to_spectrum(bursts.profiles)[..., (cells - kept) // 2 :][..., :kept]
    profiles = np.asarray(to_profile(spectra))
    return bursts._replace(profiles=profiles, range_spacing_m=spacing_m * cells / kept)


def _trace(config: ConfigDict) -> tuple[np.ndarray, np.ndarray]:
    """Every burst of every second trace, `(types, bursts, pulses, samples)`, and their aspects."""
    first, last = config.sector_deg
    aspects_deg = np.arange(first, max(last, first + 3 * config.cpi * _STEP_DEG), _STEP_DEG)
    frequencies_hz = settings.band(config).frequencies_hz
    echoes = np.array(
        [
            sim.trace(sim.aircraft(name), frequencies_hz, aspects_deg, config.depression_deg)
            for name in config.types
        ],
        np.complex64,
    )
    pulses = np.arange(len(aspects_deg) - 2 * config.cpi + 2)[:, None] + 2 * np.arange(config.cpi)
    return echoes[:, pulses], aspects_deg[pulses].mean(1)


def _templates(config: ConfigDict, traces: tuple[np.ndarray, np.ndarray]) -> turntable.Bursts:
    spectra, aspects_deg = traces[0][:, :: 2 * config.cpi], traces[1][:: 2 * config.cpi]
    key = jax.random.key(config.seeds.templates)
    noisy = sim.add_noise(key, spectra, config.templates.snr_db)
    return turntable.label(noisy, np.tile(aspects_deg, (len(spectra), 1)))


def _queries(
    config: ConfigDict, traces: tuple[np.ndarray, np.ndarray], snr_db: float
) -> turntable.Bursts:
    aspect_key, place_key, phase_key, noise_key = jax.random.split(
        jax.random.key(config.seeds.queries), 4
    )
    shape = (len(config.types), config.trials)
    odd = 1 + 2 * np.asarray(jax.random.randint(aspect_key, shape, 0, len(traces[1]) // 2))
    spectra = traces[0][np.arange(shape[0])[:, None], odd]
    places = np.asarray(jax.random.uniform(place_key, shape))
    received = turntable.received(spectra, places, phase_key, noise_key, snr_db)
    return turntable.label(received, traces[1][odd])


def sections(config: ConfigDict, found: Findings) -> Iterator[Section]:
    """Accuracy and AUROC, with a column for each hardship."""
    key = "; ".join(f"{name}: {HARDSHIPS[name].text}" for name in config.hardships)
    yield Section(
        "Accuracy",
        f"At {config.snr_db:g} dB unless the SNR is the hardship, with standard errors. {key}.",
        tables.by_method(found.records, "hardship", "{}", tables.accuracy),
    )
    yield Section(
        "Unknown types",
        "The AUROC of the best score, as a mean over the types, each left out in turn.",
        tables.by_method(found.records, "hardship", "{}", lambda r: f"{r['auroc']:.3f}"),
    )
