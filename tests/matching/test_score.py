import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from benchmarks.matching import numpy_scores
from hrrpjax import matching, metrics
from hrrpjax.matching import Errors, Points, Scoring, Signature

ERRORS = Errors(0.4, 0.05)
SEEDS = st.integers(0, 2**32 - 1)
hausdorff, occluded_distance = jax.jit(matching.hausdorff), jax.jit(matching.occluded_distance)


def points(rng):
    used = np.arange(6) < rng.integers(1, 7)
    return Points(rng.uniform(-9, 9, 6), rng.uniform(0.1, 1, 6) * used)


def signatures(rng, count, sets=2):
    def draw(*shape):
        return rng.uniform(size=(count, *shape)).astype(np.float32)

    intensities = draw(sets, 6) * (np.arange(6) < rng.integers(1, 7, (count, sets, 1)))
    envelope = np.exp(-np.square((np.arange(64) + 32) % 64 - 34 + 4 * draw(1)) / 9).astype(
        np.float32
    )
    return Signature(
        9 * draw(sets, 6), intensities, draw(sets), draw(sets, 3) + 1j * draw(sets, 3), envelope
    )


def first(stacked):
    return jax.tree.map(lambda x: x[0], stacked)


@given(SEEDS)
def test_the_distance_is_eq_29_to_31_on_the_used_slots(seed):
    rng = np.random.default_rng(seed)
    a, b = points(rng), points(rng)
    rows = (np.transpose(p)[p.intensities > 0] for p in (a, b))
    table = cdist(*rows, "mahalanobis", VI=np.diag(1 / np.square(ERRORS)))
    expected = max(table.min(0).mean(), table.min(1).mean())
    assert hausdorff(a, b, ERRORS) == pytest.approx(expected, rel=1e-4)
    assert hausdorff(b, a, ERRORS) == pytest.approx(expected, rel=1e-4)


def test_only_the_occluded_distance_forgives_missing_scatterers():
    whole = Points(np.arange(6.0), np.full(6, 0.4))
    part = whole._replace(intensities=whole.intensities * (whole.ranges < 3))
    assert hausdorff(part, whole, ERRORS) == pytest.approx((1 + 2 + 3) / 6 / ERRORS.range)
    assert occluded_distance(part, whole, ERRORS) == pytest.approx(0, abs=1e-5)
    assert occluded_distance(whole, part, ERRORS) > 2


@pytest.mark.parametrize("templates_last", [False, True])
def test_scores_over_several_blocks_are_numpys(templates_last):
    rng = np.random.default_rng(0)
    query, templates = first(signatures(rng, 1)), signatures(rng, 1201)
    expected = numpy_scores(query, templates, ERRORS, templates_last)
    np.testing.assert_allclose(matching.scores(query, templates, ERRORS), expected, rtol=1e-3)


def test_eq_14_of_equal_sets_is_floored_and_weighed():
    same = first(signatures(np.random.default_rng(0), 1))
    same = same._replace(weights=np.array([0.75, 0.25]), left=np.eye(2, 3) + 0j)
    turned = same._replace(left=np.array([[0.6j, 0.8, 0], [0, 0, 1]]))
    matrix = jax.jit(matching.matching_matrix, static_argnums=3)
    np.testing.assert_allclose(np.diag(matrix(same, turned, ERRORS, Scoring())), [0.6 * 0.75**2, 0])
    without = matrix(same, turned, ERRORS, Scoring(left_vectors=False))
    np.testing.assert_allclose(np.diag(without), [0.75**2, 0.25**2])


def test_a_query_with_no_scatterers_matches_nothing():
    templates = signatures(np.random.default_rng(0), 1201)
    empty = first(templates)._replace(intensities=np.zeros((2, 6), np.float32))
    assert 0 <= matching.scores(empty, templates, ERRORS).max() < 1e-5


def test_the_errors_are_those_of_repeated_measurements():
    rng = np.random.default_rng(0)
    noise = rng.normal(size=(2, 400, 1, 6))
    templates = signatures(rng, 400, 1)
    templates = templates._replace(
        ranges=4.0 * np.arange(6) + 0.2 * noise[0],
        intensities=0.4 + 0.02 * noise[1],
        envelope=np.tile(templates.envelope[0], (400, 1)),
    )
    errors = matching.estimate_errors(templates, np.arange(400) % 2, rng.uniform(0, 360, 400))
    assert errors == pytest.approx((0.2, 0.02), rel=0.1)
    assert matching.estimate_errors(templates, np.arange(400), np.zeros(400)) == Errors()


def test_the_threshold_rejects_the_asked_share_of_new_known_targets():
    draws = np.random.default_rng(0).uniform(size=(2000, 39))
    # For uniform scores, the chance of falling under a threshold is the threshold.
    assert np.mean([metrics.rejection_threshold(d, 0.1) for d in draws]) == pytest.approx(
        0.1, abs=0.005
    )
    with pytest.raises(ValueError, match="at least 99 held-out targets, not 39"):
        metrics.rejection_threshold(draws[0], 0.01)


def test_pooling_adds_the_powers_of_scatterers_that_coincide():
    sets = matching.Scatterers(
        np.array([[2.0, -5, 0], [2.25, 7, 0]]), np.array([[3, 1, 0], [4j, 2, 0]])
    )
    pooled = matching.pool(sets, 4)
    np.testing.assert_allclose(pooled.ranges, [2 + 0.25 * 16 / 25, 7, -5, 0], atol=1e-6)
    np.testing.assert_allclose(np.abs(pooled.amplitudes), [5, 2, 1, 0], atol=1e-6)


def test_profile_correlation_is_the_best_cosine_over_shifts():
    bursts = np.random.default_rng(0).normal(size=(3, 4, 16, 2)) @ [1, 1j]
    query, *templates = np.asarray(matching.rms_profile(bursts))
    expected = [max(np.roll(query, k) @ template for k in range(64)) for template in templates]
    np.testing.assert_allclose(
        matching.profile_correlation(query, np.array(templates)), expected, rtol=1e-5
    )
