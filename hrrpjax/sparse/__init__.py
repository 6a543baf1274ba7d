"""Sparse sums of complex sinusoids: off the grid by atomic-norm minimisation, and on a grid."""

from hrrpjax.sparse.amplitudes import debias
from hrrpjax.sparse.classical import esprit, nomp
from hrrpjax.sparse.grid import basis_pursuit, omp
from hrrpjax.sparse.gridless import anm, anm_batch
from hrrpjax.sparse.joint import anm_joint
from hrrpjax.sparse.noise import cramer_rao, estimate_noise, noise_floor, weight_for_noise
from hrrpjax.sparse.problem import SLOTS, Lines, Solution, atoms, synthesize
from hrrpjax.sparse.semidefinite import anm_admm

__all__ = [
    "SLOTS",
    "Lines",
    "Solution",
    "anm",
    "anm_admm",
    "anm_batch",
    "anm_joint",
    "atoms",
    "basis_pursuit",
    "cramer_rao",
    "debias",
    "esprit",
    "estimate_noise",
    "noise_floor",
    "nomp",
    "omp",
    "synthesize",
    "weight_for_noise",
]
