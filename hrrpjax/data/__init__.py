"""Sets of profiles, their splits and few-shot episodes."""

from hrrpjax.data.archives import opening_archive, write_archive
from hrrpjax.data.files import reading, replacing
from hrrpjax.data.profile_set import ProfileSet
from hrrpjax.data.splits import Partition, Split, draw_episode, split_groups, stratified_split

__all__ = [
    "Partition",
    "ProfileSet",
    "Split",
    "draw_episode",
    "opening_archive",
    "reading",
    "replacing",
    "split_groups",
    "stratified_split",
    "write_archive",
]
