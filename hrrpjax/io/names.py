"""What the name of an array or a column says about its content."""

import re
from collections.abc import Iterable

import numpy as np

# By the whole name, with all but its letters and digits taken out.
_NAMES = {
    "class_names": r"(class|label|target|category)names?|classlist|categories|names",
    "range_spacing_m": r"range(spacing|step|pixelspacing)m?|spacingm",
    "range": r"r|ranges?(axis)?m?|distancem?|(range)?(cell|bin|gate)s?",
    "index": r"|unnamed0|index|idx|id|row|no|nr|number|sample|profile|pulse",
    "length_m": r"lengthm?",
    "width_m": r"widthm?",
    "domain": r"domain",
    "burst": r"burst",
    "source": r"source|file(name)?s?|path|chip",
    "labels": r"(train|test|valid|val)?(y|labels?|gt)(train|test|valid|val|true|data)?",
}
# By any word of the name.
_WORDS = {
    "labels": "y label labels lab lbl class classes cls category target targets type types tag "
    "gt truth onehot vehicle ship aircraft",
    "elevation_deg": "elevation elev el depression",
    "aspect_deg": "aspect aspects azimuth azimuths azi az angle angles",
    "profiles": "profile profiles hrrp hrrps x data features",
}
_ORDER = ("elevation_deg", "aspect_deg", "labels", "profiles")  # `target_azimuth` is an aspect


def words(name: str) -> list[str]:
    """The words and numbers of a name, in lower case.

    >>> words("train/trainLabels_2")
    ['train', 'train', 'labels', '2']
    """
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def role(name: str) -> str | None:
    """The field of a `ProfileSet` that a name stands for, or `range`, `index` or `None`.

    >>> [role(name) for name in ("Y_train", "Azimuth (deg)", "HRRP", "snr")]
    ['labels', 'aspect_deg', 'profiles', None]
    """
    parts = words(name.rpartition("/")[2])
    for meaning, pattern in _NAMES.items():
        if re.fullmatch(pattern, "".join(parts)):
            return meaning
    return next((meaning for meaning in _ORDER if set(parts) & set(_WORDS[meaning].split())), None)


def in_degrees(name: str, values: np.ndarray) -> np.ndarray:
    """Convert `values` if their name, such as `azimuth_rad`, says that they are radians."""
    return np.degrees(values) if {"rad", "radians"} & set(words(name)) else values


def shorten(names: Iterable[object], most: int = 8) -> str:
    """The first few of some names, for a message."""
    listed = [str(name)[:60] for name in names]
    return ", ".join(listed[:most]) + (f" and {len(listed) - most} more" * (len(listed) > most))
