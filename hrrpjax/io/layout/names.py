"""What the name of an array or a column says about its content."""

import functools
import re
from collections.abc import Iterable

import numpy as np

Named = dict[str, np.ndarray]  # One of dtype `object` is there, but cannot be read.

NUMBER = r"(?:(?<![^\W_])-)?\d+(?:[.,]\d+)?(?:[eE][-+]?\d+)?"  # the dash of `bin-3` is no sign
HERTZ = {"hz": 1.0, "khz": 1e3, "mhz": 1e6, "ghz": 1e9, "thz": 1e12}
METRES = {"mm": 1e-3, "cm": 1e-2, "m": 1, "meters": 1, "metres": 1, "km": 1e3}
DEGREES = {"deg": 1, "degree": 1, "degrees": 1, "rad": 180 / np.pi, "radians": 180 / np.pi}
UNITS = HERTZ | METRES | DEGREES

# By the whole name, with its units and all but its letters and digits taken out.
_NAMES = {
    "class_names": r"(class|label|target|category)names?|classlist|categories|names",
    "range_spacing_m": r"range(spacing|step|pixelspacing)m?|spacingm?",
    "range": r"r|(down|slant)?ranges?(axis)?m?|distancem?|(range)?(cell|bin|gate)s?",
    "frequency": r"f|freq(s|uency|uencies)?(axis|vec|vector|list|points)?([kmg]?hz)?|[kmg]?hz",
    "index": r"(row|sample|profile|pulse)?(|index|idx|id|no|nr|number)|unnamed0",
    "note": r"notes?|comments?|remarks?",
    "length_m": r"lengthm?",
    "width_m": r"widthm?",
    "theta": r"(iwave)?theta",
    "phi": r"(iwave)?phi",
    **{name: name for name in ("domain", "burst", "scale")},
    "track": r"tracks?(ids?|no|nr|num|number|name|index|idx)?",
    "source": r"source|file(name|path)?s?|path|chip",
    "labels": r"(train|test|valid|val)?(y|labels?|gt)(train|test|valid|val|true|data)?"
    r"|object(code|name)?",
}
# By any word of the name, in this order, since `target_azimuth` is an aspect.
_WORDS = {
    "elevation_deg": "elevation elev el depression",
    "aspect_deg": "aspect aspects azimuth azimuths azi az angle angles",
    "labels": "y label labels lab lbl class classes cls category target targets type types tag "
    "gt truth onehot vehicle ship aircraft",
    "profiles": "profile profiles hrrp hrrps x data features",
}


def words(name: str) -> list[str]:
    """The words and numbers of a name, in lower case.

    >>> words("train/trainLabels_2 (dB)")
    ['train', 'train', 'labels', '2', 'db']
    """
    return re.findall(r"[^\W\d_]+|\d+", spaced(name).lower().replace("°", " deg"))


def spaced(name: str) -> str:
    """With a space at each hump of camel case, but for those of dB and kHz."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])(?!(?<=d)B|(?<=k)Hz)", " ", name)


@functools.lru_cache(4096)
def role(name: str) -> str | None:
    """The field of a `ProfileSet` that a name stands for, or another key of `_NAMES`, or `None`.

    >>> [role(name) for name in ("Y_train", "Azimuth (deg)", "HRRP", "Freq [GHz]", "snr")]
    ['labels', 'aspect_deg', 'profiles', 'frequency', None]
    """
    parts = words(re.split(r"(?<! )/", name)[-1])
    joined = "".join([word for word in parts if word not in UNITS] or parts)
    whole = (meaning for meaning, pattern in _NAMES.items() if re.fullmatch(pattern, joined))
    partly = (meaning for meaning, known in _WORDS.items() if set(parts) & set(known.split()))
    return next(whole, None) or next(partly, None)


def unit(name: str, units: dict[str, float] = UNITS) -> float | None:
    """What turns values into hertz, metres or degrees, if their name gives a unit."""
    return next((units[word] for word in reversed(words(name)) if word in units), None)


def letters(name: str) -> str:
    """What the names of a series share, as `c 16` and `C17 (V)` do."""
    return "".join(words(re.sub(rf"{NUMBER}|\s[(\[].*", " ", name)))


def find(asked: str, names: Iterable[str], option: str) -> str:
    """The name that an option means: as written, or by its words, or by the end of its path."""
    names, wanted = list(names), "".join(words(asked))
    alike = [x for x in names if wanted in ("".join(words(x)), "".join(words(x.split("/")[-1])))]
    if len(found := [asked] if asked in names else alike) != 1:
        raise ValueError(f"`{option}` is {asked!r}, and it holds {shorten(names)}")
    return found[0]


def shorten(names: Iterable[object], most: int = 8) -> str:
    """The first few of some names, for a message."""
    listed = [str(name)[:60] for name in names]
    return ", ".join(listed[:most]) + (f" and {len(listed) - most} more" * (len(listed) > most))
