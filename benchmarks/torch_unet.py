"""The DDPM's U-Net and its loss as one would write them in PyTorch. Channels come first."""

import itertools
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import torch
from einops import rearrange
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.functional import silu

from hrrpjax.generative import TIMESTEPS, Size


class ResBlock(nn.Module):
    """`generative.layers.ResBlock`."""

    def __init__(self, channels: int, embedding: int) -> None:
        """With the widths of its two inputs."""
        super().__init__()
        self.first = nn.Conv1d(channels, channels, 3, padding=1)
        self.condition = nn.Linear(embedding, channels)
        self.second = nn.Conv1d(channels, channels, 3, padding=1)

    def forward(self, x: Tensor, embedding: Tensor) -> Tensor:
        """Keep the shape `(rows, channels, positions)`."""
        return x + self.second(silu(self.first(silu(x)) + self.condition(embedding)[..., None]))


class Blocks(nn.ModuleList):
    """Residual blocks in a row."""

    def __init__(self, count: int, channels: int, embedding: int) -> None:
        """`count` of them."""
        super().__init__(ResBlock(channels, embedding) for _ in range(count))

    def forward(self, x: Tensor, embedding: Tensor) -> Tensor:
        """Keep the shape."""
        for block in self:
            x = block(x, embedding)
        return x


class UNet(nn.Module):
    """`generative.UNet` with a patch of one cell, for profiles of a whole number of strides."""

    def __init__(self, size: Size, cells: int, features: int) -> None:
        """With weights of its own."""
        super().__init__()
        channels, width = size.channels, size.embedding
        pairs = list(itertools.pairwise(channels))
        self.embed = nn.Sequential(
            nn.Linear(features + 16, width), nn.SiLU(), nn.Linear(width, width), nn.SiLU()
        )
        self.down = nn.ModuleList(
            [nn.Conv1d(1, channels[0], 3, padding=1), *(nn.Conv1d(a, b, 2, 2) for a, b in pairs)]
        )
        self.encoder = nn.ModuleList(Blocks(size.blocks, x, width) for x in channels)
        self.middle = Blocks(size.blocks - 1, channels[-1], width)
        self.layout = nn.Linear(width, cells // size.stride * channels[-1])
        self.up = nn.ModuleList(nn.Conv1d(b, 2 * a, 1) for a, b in pairs)
        self.join = nn.ModuleList(nn.Conv1d(a, a, 1) for a, _ in pairs)
        self.decoder = nn.ModuleList(Blocks(size.blocks, x, width) for x in channels)
        self.out = nn.Conv1d(channels[0], 1, 3, padding=1)
        self.turns = nn.Buffer(torch.tensor(np.geomspace(0.25, 8, 8)).float(), persistent=False)

    def forward(self, noisy: Tensor, timesteps: Tensor, features: Tensor) -> Tensor:
        """`(rows, cells)`, `(rows,)` and `(rows, features)` give `(rows, cells)`."""
        angles = 2 * torch.pi * (timesteps[:, None] / TIMESTEPS).sqrt() * self.turns
        embedding = self.embed(torch.cat([features, angles.cos() / 2, angles.sin() / 2], 1))
        x, skips = noisy[:, None], []
        for down, blocks in zip(self.down, self.encoder, strict=True):
            skips.append(x := blocks(down(x), embedding))
        layout = rearrange(self.layout(embedding), "r (p c) -> r c p", c=x.shape[1])
        x = self.decoder[-1](self.middle(x, embedding) + layout, embedding)
        for level in reversed(range(len(self.up))):
            x = rearrange(self.up[level](x), "r (k c) p -> r c (p k)", k=2)
            x = self.decoder[level](x + self.join[level](skips[level]), embedding)
        return self.out(x)[:, 0]


def loss(network: UNet, power: Tensor, clean: Tensor, features: Tensor) -> Tensor:
    """`generative.Diffusion.loss`, where `power` is the cosine schedule."""
    rows, device = len(clean), clean.device
    timesteps = torch.randint(1, TIMESTEPS + 1, (rows,), device=device)
    alpha, sigma = power[timesteps, None].sqrt(), (1 - power[timesteps, None]).sqrt()
    noise, is_shown = torch.randn_like(clean), torch.rand(rows, 1, device=device) >= 0.1
    v = network(alpha * clean + sigma * noise, timesteps, features * is_shown)
    return functional.mse_loss(v, alpha * noise - sigma * clean)


def state_dict(network: UNet, params: Mapping[str, Any], size: Size) -> dict[str, Tensor]:
    """Our parameters, or their gradients, under `network`'s names and in its layouts."""
    found = {}
    for name, layer in _layers(params, size):
        shape = network.get_parameter(f"{name}.weight").shape
        kernel = np.asarray(layer["kernel"]).reshape(shape[::-1]).T
        found[f"{name}.weight"] = torch.tensor(kernel)
        found[f"{name}.bias"] = torch.tensor(np.asarray(layer["bias"]))
    return found


def _layers(params: Mapping[str, Any], size: Size) -> Iterator[tuple[str, Any]]:
    def blocks(name: str, within: Any, first: int, count: int) -> Iterator[tuple[str, Any]]:
        for index in range(count):
            block = within[f"ResBlock_{first + index}"]
            yield f"{name}.{index}.first", block["Conv_0"]["Dense_0"]
            yield f"{name}.{index}.condition", block["Dense_0"]
            yield f"{name}.{index}.second", block["Conv_1"]["Dense_0"]

    encoder, decoder, last = params["Encoder_0"], params["Decoder_0"], len(size.channels) - 1
    yield from ((f"embed.{2 * k}", params["Embedding_0"][f"Dense_{k}"]) for k in range(2))
    yield from {"down.0": encoder["Conv_0"]["Dense_0"], "layout": decoder["Dense_0"]}.items()
    yield from blocks("middle", params, 0, size.blocks - 1)
    yield "out", decoder["Conv_0"]["Dense_0"]
    for level in range(last + 1):
        yield from blocks(f"encoder.{level}", encoder, level * size.blocks, size.blocks)
        yield from blocks(f"decoder.{level}", decoder, (last - level) * size.blocks, size.blocks)
        if level < last:
            yield f"down.{level + 1}", encoder[f"Dense_{level}"]
            yield f"up.{level}", decoder[f"Dense_{2 * (last - level) - 1}"]
            yield f"join.{level}", decoder[f"Dense_{2 * (last - level)}"]
