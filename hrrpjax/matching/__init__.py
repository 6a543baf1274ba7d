"""Recognition by matching a burst against a library of templates, by speckle or by scatterers.

SSM-ANM is after "Robust Automatic Target Recognition via HRRP Sequence Based on Scatterer
Matching", the SSM-ANM paper, whose equation numbers this package and `sparse` use.
"""

from hrrpjax.matching.correlation import profile_correlation, rms_profile, vector_profiles
from hrrpjax.matching.finding import BurstScatterers, burst_scatterers, profile_scatterers
from hrrpjax.matching.library import (
    Library,
    add_signatures,
    build_library,
    coarsen_library,
    extend_library,
    from_signatures,
)
from hrrpjax.matching.motion import align_range, centre, move
from hrrpjax.matching.power import mean_power
from hrrpjax.matching.ranking import Match, calibrate, join_track, match, match_signatures
from hrrpjax.matching.scatterers import Scatterers, extract, locate, pool, solve
from hrrpjax.matching.score import (
    Errors,
    Points,
    Scoring,
    estimate_errors,
    hausdorff,
    matching_matrix,
    occluded_distance,
    scores,
)
from hrrpjax.matching.signature import (
    BurstDecomposition,
    Extraction,
    Signature,
    decompose,
    signature,
    signatures,
)
from hrrpjax.matching.speckle import SpeckleModel, speckle_scores
from hrrpjax.matching.storage import load_library, save_library

__all__ = [
    "BurstDecomposition",
    "BurstScatterers",
    "Errors",
    "Extraction",
    "Library",
    "Match",
    "Points",
    "Scatterers",
    "Scoring",
    "Signature",
    "SpeckleModel",
    "add_signatures",
    "align_range",
    "build_library",
    "burst_scatterers",
    "calibrate",
    "centre",
    "coarsen_library",
    "decompose",
    "estimate_errors",
    "extend_library",
    "extract",
    "from_signatures",
    "hausdorff",
    "join_track",
    "load_library",
    "locate",
    "match",
    "match_signatures",
    "matching_matrix",
    "mean_power",
    "move",
    "occluded_distance",
    "pool",
    "profile_correlation",
    "profile_scatterers",
    "rms_profile",
    "save_library",
    "scores",
    "signature",
    "signatures",
    "solve",
    "speckle_scores",
    "vector_profiles",
]
