"""Sets of profiles, their splits and few-shot episodes."""

from hrrpjax.data.files import replacing
from hrrpjax.data.profile_set import ProfileSet
from hrrpjax.data.splits import Split, draw_episode, stratified_split

__all__ = ["ProfileSet", "Split", "draw_episode", "replacing", "stratified_split"]
