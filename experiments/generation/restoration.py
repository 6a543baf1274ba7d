"""Restoring damaged MSTAR profiles with a DDPM: the error left, and what a recogniser gains."""

import functools
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np
from ml_collections import ConfigDict

from experiments.configs.comparison import mstar_sector as comparison
from experiments.configuration import check_choices, check_limits
from experiments.datasets import ALL, on_mstar
from experiments.generation import models, mstar, settings
from experiments.studies import Findings, Part, Study
from experiments.summary import estimate, group, paired_difference
from hrrpjax import ProfileSet, generative, plots, recognition, signal
from hrrpjax.data import in_chunks
from hrrpjax.generative.restoration import register, without_noise_power
from hrrpjax.plots.page import Section, TextTable

DAMAGES = {
    "occluded": "A run of 30 % of the target's span is set to zero, and is found by its zeros.",
    "jammed": "A tenth of all cells get pulses, 5 dB under the profile. Which cells is known.",
    "noisy": "Every cell gets complex white noise, 5 dB under the profile. Its level is known.",
}
_PROTOCOLS = {"sector": on_mstar.sector, "tuning": on_mstar.tuning, "full": on_mstar.full}
_SNR_DB, _SHOWN = 5.0, 4


class Damaged(NamedTuple):
    """Profiles `(rows, cells)`, and what every method is told of their damage."""

    profiles: np.ndarray
    hidden: np.ndarray
    noise: float


def damage(key: jax.Array, profiles: np.ndarray, kind: str) -> Damaged:
    """One of `DAMAGES`, to profiles whose length is `mstar.NORM`."""
    keys, rows = jax.random.split(key, len(profiles)), jax.device_put(profiles)
    if kind == "occluded":
        spans = jax.vmap(signal.target_span)(profiles)
        cut = np.asarray(jax.vmap(signal.occlude, (0, 0, 0, None))(keys, rows, spans, 0.3))
        return Damaged(cut, generative.zeroed_cells(cut), 0.0)
    if kind == "jammed":
        hit = np.asarray(jax.vmap(signal.pulse_noise, (0, 0, None))(keys, rows, _SNR_DB))
        return Damaged(hit, hit != profiles, 0.0)
    rms = mstar.NORM / np.sqrt(profiles.shape[1]) * 10 ** (-_SNR_DB / 20)
    noise = rms * np.asarray(jax.random.normal(key, profiles.shape, complex))
    return Damaged(np.abs(profiles + noise), np.zeros(profiles.shape, bool), rms)


def plain_repairs(damaged: Damaged, training: np.ndarray) -> dict[str, np.ndarray]:
    """Linear interpolation, and the training row that fits best at any shift and gain.

    Both first take off the noise's power, as the DDPM does.
    """
    seen, cells = ~damaged.hidden, np.arange(training.shape[1])
    values = np.asarray(without_noise_power(damaged.profiles, damaged.noise))
    found = in_chunks(
        lambda rows: _best_fit(values[rows], seen[rows], training), np.arange(len(seen))
    )
    nearest = found.gain * training[found.row, (cells - found.shift) % len(cells)]
    pairs = zip(values, seen, strict=True)
    return {
        "linear": np.array([np.interp(cells, cells[own], x[own]) for x, own in pairs]),
        "nearest-training": np.where(seen & (not damaged.noise), values, nearest),
    }


_best_fit = jax.jit(jax.vmap(functools.partial(register, count=1), (0, 0, None)))


def study(config: ConfigDict, workdir: Path) -> Study:
    """A part for each episode. The DDPM and the recogniser learn from the same rows."""
    check_choices("protocol", (config.protocol,), tuple(_PROTOCOLS))
    check_choices("damages", config.damages, tuple(DAMAGES))
    settings.check(config)
    check_limits(config, {"shots": 2, "episodes": 1, "draws": 2}, may_repeat=(".channels",))
    is_full = config.protocol == "full"
    of_data = comparison.get_config()  # The episodes are those of the recognisers' comparison.
    of_data.update(protocol=config.protocol, episodes=config.episodes)
    of_data.shots, of_data.seeds.split = () if is_full else (config.shots,), config.seeds.split
    protocol = _PROTOCOLS[config.protocol](of_data, workdir)

    def measure(episode: int) -> Part:
        split = protocol.split("target", ALL if is_full else config.shots, episode)
        training, test = map(mstar.scaled, split)
        used = [x for x in mstar.USED if x != "aspect_deg" or training.aspect_deg is not None]
        generator, _ = models.train(config, workdir, f"ddpm-{episode}", training, used)
        keys = jax.random.split(
            jax.random.fold_in(jax.random.key(config.seeds.sampling), episode), 3
        )
        recogniser = recognition.fit(keys[0], training, method=config.recogniser)

        def scores(profiles: np.ndarray) -> dict[str, Any]:
            shown = ProfileSet(profiles, range_spacing_m=test.range_spacing_m)
            is_right = recognition.predict(recogniser, shown).names == test.row_names()
            error = _size(profiles - test.profiles)
            return {"episode": episode, "error": error, "accuracy": float(is_right.mean())}

        records = [{"damage": "none", "method": "as it is", **scores(test.profiles)}]
        arrays = {"true": test.profiles[_shown(test)]}
        for kind in config.damages:
            damaged = damage(keys[1], test.profiles, kind)
            found = generative.restore(keys[2], generator, *damaged, config.draws)
            repairs = {"as it is": damaged.profiles, **plain_repairs(damaged, training.profiles)}
            records += [{"damage": kind, "method": k, **scores(x)} for k, x in repairs.items()]
            ours = {"damage": kind, "method": "ddpm", "spread": _size(found.spread)}
            records.append(ours | scores(found.mean))
            arrays[kind] = np.stack([damaged.profiles, found.mean, found.spread])[:, _shown(test)]
        return Part(records, {} if episode else arrays)

    plan = {str(n): functools.partial(measure, n) for n in range(1 if is_full else config.episodes)}
    shots = "" if is_full else f" There are {config.shots} training rows of each class."
    lead = f"{protocol.origin}{shots} No method is told a test row's class, aspect, place or gain."
    return Study(dict(plan), "measured", lead, functools.partial(_sections, config), untimed=plan)


def _size(profiles: np.ndarray) -> float:
    """Their RMS length, relative to a clean profile's."""
    return float(np.sqrt(np.square(profiles).sum(1).mean()) / mstar.NORM)


def _shown(test: ProfileSet) -> np.ndarray:
    return np.linspace(0, len(test) - 1, _SHOWN).astype(int)


def _sections(config: ConfigDict, found: Findings) -> Iterator[Section]:
    cells, rows = group(found.records, "damage", "method"), []
    for (kind, method), own in cells.items():
        rows.append([kind, method])
        for field in ("error", "spread", "accuracy"):
            rows[-1].append(estimate(r[field] for r in own).text(100, 1) if field in own[0] else "")
        gain = paired_difference(own, cells[kind, "as it is"], "accuracy", "episode")
        rows[-1].append("" if method == "as it is" else gain.text(100, 1, signed=True))
    yield Section(
        "Error and recognition",
        " ".join(DAMAGES[kind] for kind in config.damages)
        + " The error is the RMS distance from the clean profile, in percent of its length. The "
        f"spread is what the DDPM expects that error to be. Accuracy is of the {config.recogniser} "
        "recogniser, in percent, and its gain is paired by episode.",
        TextTable(["Damage", "Method", "Error", "Spread", "Accuracy", "Gain"], rows),
    )
    yield Section(
        "Restored beside true",
        "The band is two spreads either side of the mean.",
        figure=plots.restorations(
            found.arrays["true"], {x: found.arrays[x] for x in config.damages}
        ),
    )
