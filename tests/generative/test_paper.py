import flax.linen as nn
import jax
import numpy as np
import pytest

from hrrpjax import ProfileSet, generative, metrics
from hrrpjax.generative import PaperDiffusion, PaperGan, Size, paper, paper_networks

KEY = jax.random.key(0)


def test_the_networks_have_the_counts_that_the_paper_prints():
    batch = np.ones((2, 200), "f"), np.ones((2, 3), "f")
    ddpm, gan = (jax.eval_shape(x.init, KEY, *batch) for x in (PaperDiffusion(), PaperGan()))
    counts = [metrics.count_parameters(x) for x in (ddpm, gan, gan["discriminator"])]
    assert [count // 1000 for count in counts] == [730, 697, 146]


def test_the_schedule_has_the_authors_offset_and_clip():
    alpha_bar = paper.paper_schedule()
    assert alpha_bar[400] == pytest.approx((np.cos(0.3 / 1.1 * np.pi) / np.cos(np.pi / 22)) ** 2)
    assert alpha_bar[800] / alpha_bar[799] == pytest.approx(0.02)


def test_the_norms_and_the_strided_convolution_are_flaxs_own():
    x = np.float32(np.random.default_rng(0).normal(3, 2, (4, 10, 16)))
    pairs = (
        (paper_networks._GroupNorm(), nn.GroupNorm(8, epsilon=1e-5)),
        (paper_networks._batch_norm(), nn.BatchNorm(use_running_average=False)),
        (paper_networks._Layer(3, 5, 2), nn.Conv(3, (5,), 2, [(2, 2)])),
    )
    for ours, theirs in pairs:
        weights = theirs.init(KEY, x)
        wanted, _ = theirs.apply(weights, x, mutable="batch_stats")
        np.testing.assert_allclose(ours.apply(weights, x), wanted, atol=1e-4)
    gradients = (jax.grad(lambda *x, f=f: (f.apply(*x) ** 2).mean(), (0, 1)) for f in pairs[2])
    for ours, theirs in zip(*(jax.tree.leaves(f(weights, x)) for f in gradients), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-4)


@pytest.mark.parametrize(("recipe", "spread"), [(PaperDiffusion, (3, 8)), (PaperGan, (0, 3))])
def test_both_learn_a_level_from_the_length_and_only_the_ddpm_varies(recipe, spread):
    rng = np.random.default_rng(0)
    length_m = rng.uniform(20, 100, 600)
    data = ProfileSet(length_m[:, None] + rng.normal(0, 5, (600, 8)), length_m=length_m)
    recipe = recipe(Size((16,), 1, 16), steps=1000, batch_size=32, learning_rate=5e-3)
    generator = generative.fit(KEY, data, ["length_m"], recipe).generator
    for length_m in (35, 85):
        made = generative.sample(KEY, generator, 200, length_m=length_m).profiles
        assert made.mean() == pytest.approx(length_m, abs=6)
        assert spread[0] < made.std(0).mean() < spread[1]
