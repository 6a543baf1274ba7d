import jax
import jax.numpy as jnp
import numpy as np
import pytest

from hrrpjax import ProfileSet, generative, metrics
from hrrpjax.generative import Encoding, Sampler, cosine_schedule, restoration, reverse_process


def test_guided_sampling_of_a_gaussian_has_its_exact_posterior():
    cells, seen, deviation = np.arange(5), np.array([1, 1, 0, 0, 1], bool), 0.1
    covariance = 0.25 * 0.8 ** np.abs(cells[:, None] - cells)
    values = np.array([0.5, 0.7, 0, 0, -0.4])

    def exact(noisy, timestep):
        power = jnp.asarray(cosine_schedule())[timestep]
        total = power * covariance + (1 - power) * np.eye(5)
        return power**0.5 * noisy @ jnp.linalg.solve(total, covariance)

    denoise = restoration.guided(exact, cosine_schedule(), values, seen, deviation)
    draws = reverse_process(jax.random.key(0), denoise, (8000, 5), Sampler(steps=100))
    gain = covariance[:, seen] @ np.linalg.inv(covariance[seen][:, seen] + deviation**2 * np.eye(3))
    np.testing.assert_allclose(draws.mean(0), gain @ values[seen], atol=0.015)
    np.testing.assert_allclose(np.cov(draws.T), covariance - gain @ covariance[seen], atol=0.006)


def test_a_track_pins_down_a_length_that_one_look_leaves_open():
    encoding = Encoding(("aspect_deg", "length_m"), length_m=(20, 200))
    grid, aspect_deg = generative.geometry_grid(encoding), np.arange(0, 90.0, 6)
    extents = np.ravel(metrics.tlop(grid.length_m, 0, grid.aspect_deg))
    seen = np.asarray(metrics.tlop(100, 0, aspect_deg))

    def infer(known=None, **facts):
        looks = ProfileSet(np.ones((15, 4)), aspect_deg=aspect_deg, length_m=[100] * 15, **facts)
        return generative.infer_geometry(
            lambda rows: -((seen[rows, None] - extents) ** 2) / 8, encoding, looks, known
        )

    assert infer().length_m[-2] < 70
    np.testing.assert_allclose(infer(track=["a"] * 15).length_m, 100, rtol=0.06)
    np.testing.assert_allclose(infer("aspect_deg").length_m[:12], 100, rtol=0.03)
    np.testing.assert_allclose(infer("length_m").keel_angle_deg[3:], aspect_deg[3:], atol=3)
    with pytest.raises(ValueError, match="`known` is"):
        infer("width_m")
