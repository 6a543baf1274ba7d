"""Sets of profiles, their splits and few-shot episodes."""

from hrrpjax.data.archives import opening_archive, read_npy, read_npz, write_archive, write_npz
from hrrpjax.data.chunks import batch_size, in_chunks, is_on_cpu, map_batched, row_blocks
from hrrpjax.data.files import MAX_BYTES, check_size, locking, reading, replacing
from hrrpjax.data.groups import assign_folds, find_groups
from hrrpjax.data.methods import Classifier, CrossValidated, Folds, Method, Scored, check_domains
from hrrpjax.data.profile_set import DOMAINS, FACTS, SCALES, ProfileSet
from hrrpjax.data.pytrees import build_tree, describe_tree
from hrrpjax.data.sets import (
    Bursts,
    as_bursts,
    check_magnitudes,
    concatenate,
    number_classes,
    with_tracks,
)
from hrrpjax.data.splits import Partition, Split, draw_episode, split_groups, stratified_split

__all__ = [
    "DOMAINS",
    "FACTS",
    "MAX_BYTES",
    "SCALES",
    "Bursts",
    "Classifier",
    "CrossValidated",
    "Folds",
    "Method",
    "Partition",
    "ProfileSet",
    "Scored",
    "Split",
    "as_bursts",
    "assign_folds",
    "batch_size",
    "build_tree",
    "check_domains",
    "check_magnitudes",
    "check_size",
    "concatenate",
    "describe_tree",
    "draw_episode",
    "find_groups",
    "in_chunks",
    "is_on_cpu",
    "locking",
    "map_batched",
    "number_classes",
    "opening_archive",
    "read_npy",
    "read_npz",
    "reading",
    "replacing",
    "row_blocks",
    "split_groups",
    "stratified_split",
    "with_tracks",
    "write_archive",
    "write_npz",
]
