import pytest

from hrrpjax import fewshot, generative


def test_the_pytorch_networks_have_our_outputs_and_gradients():
    pytest.importorskip("torch", reason="PyTorch comes with the extra `bench`")
    from benchmarks import training

    small = fewshot.Conformer((4, 8, 16), 7, feed_forward=8)
    unet = generative.Diffusion(generative.Size((4, 6), 2, 8), batch_size=4)
    for contest in (training.crofnet_step(small), training.unet_step(unet)):
        assert max(contest.differences.values()) < 1e-4
