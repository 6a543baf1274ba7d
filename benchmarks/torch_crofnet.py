"""CROF-Net and its training step as one would write them in PyTorch. Channels come first."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from hrrpjax import fewshot

Activation = Callable[[Tensor], Tensor]


def _conv_norm(inputs: int, outputs: int, width: int, stride: int) -> nn.Sequential:
    conv = nn.Conv1d(inputs, outputs, width, stride, width // 2, bias=False)
    # One group to a channel is instance norm, and has a faster kernel than `InstanceNorm1d`.
    return nn.Sequential(conv, nn.GroupNorm(outputs, outputs))


class ResidualBlock(nn.Module):
    """`fewshot.conformer.ResidualBlock`."""

    def __init__(self, inputs: int, outputs: int, width: int, gelu: Activation) -> None:
        """With the channels before and after."""
        super().__init__()
        self.gelu = gelu
        self.first = _conv_norm(inputs, outputs, width, 2)
        self.second = _conv_norm(outputs, outputs, width, 1)
        self.squeeze = nn.Linear(outputs, max(1, outputs // 16))
        self.excite = nn.Linear(max(1, outputs // 16), outputs)
        self.shortcut = _conv_norm(inputs, outputs, 1, 2)

    def forward(self, x: Tensor) -> Tensor:
        """Halve the cells of `(batch, channels, cells)`."""
        y = self.second(self.gelu(self.first(x)))
        pooled = torch.stack([y.mean(-1), y.max(-1).values])
        gate = self.excite(self.gelu(self.squeeze(pooled))).sum(0).sigmoid()
        return self.gelu(y * gate[..., None] + self.shortcut(x))


class CrofNet(nn.Module):
    """`fewshot.CrofNet`, with its weights."""

    def __init__(self, model: fewshot.CrofNet, gelu: Activation = functional.gelu) -> None:
        """Copy `model`. Only with PyTorch's stock GELU is the encoder fused."""
        super().__init__()
        size, self.gelu = model.backbone, gelu
        first, second, third = size.channels
        self.stem = _conv_norm(1, first, size.stem_width, 2)
        self.block1 = ResidualBlock(first, second, size.block_width, gelu)
        self.block2 = ResidualBlock(second, third, size.block_width, gelu)
        self.encoder = nn.TransformerEncoderLayer(
            third, size.heads, size.feed_forward, 0.0, gelu, 1e-6, batch_first=True, norm_first=True
        )
        self.centers = nn.Parameter(torch.empty(model.params["centers"].shape))
        self.load_state_dict(state_dict(model.params))

    def forward(self, profiles: Tensor) -> tuple[Tensor, Tensor]:
        """The embeddings `(batch, dim)` and class cosines of magnitudes `(batch, cells)`."""
        x = self.gelu(self.stem(functional.normalize(profiles)[:, None]))
        z = functional.normalize(self.encoder(self.block2(self.block1(x)).mT).mean(1))
        centers = functional.normalize(self.centers, dim=-1)
        return z, torch.einsum("bd,ckd->bck", z, centers).amax(-1)


def loss(
    network: CrofNet, bank: Tensor, bank_labels: Tensor, batch: list[Tensor], margin: Tensor
) -> Tensor:
    """`fewshot.Stage.loss` on a batch of both domains. It updates `bank`, and does not augment."""
    weights, (classes, sub_centers, dim) = fewshot.Objective(), network.centers.shape
    profiles, labels, rows, _ = batch
    z, cosines = network(profiles)
    with torch.no_grad():
        half = len(z) // 2
        bank[rows[:half]] = functional.normalize(
            (rows[:half, None] == rows[:half]) * 1.0 @ z[:half]
        )
        members = functional.one_hot(bank_labels, classes).T * 1.0
        means = functional.normalize(members, 1) @ bank
        nearness = torch.exp(-(bank - means[bank_labels]).norm(dim=1))
        prototypes = functional.normalize(members * nearness, 1) @ bank
        angles = cosines.clamp(-1, 1).acos() + margin
        cost = torch.where(angles < torch.pi, cosines - angles.cos(), 1 - margin.cos())
    logits = weights.scale * (cosines - cost * functional.one_hot(labels, classes))
    flat = functional.normalize(network.centers.reshape(-1, dim))
    owner = torch.arange(classes, device=z.device).repeat_interleave(sub_centers)
    between = owner[:, None] != owner
    first, _, partners, _ = z.chunk(4)
    return (
        functional.cross_entropy(logits, labels)
        + weights.orthogonal_weight * (between * (flat @ flat.T).relu()).sum() / between.sum()
        + weights.consistency_weight * (partners - first).square().sum(1).mean()
        + weights.prototype_weight * (z - prototypes[labels]).square().sum(1).mean()
    )


def state_dict(params: Mapping[str, Any]) -> dict[str, Tensor]:
    """Our parameters, or their gradients, under this module's names and in its layouts."""
    ours, encoder = params["backbone"], params["backbone"]["encoder"]
    layers = {"stem.0.": ours["stem"], "stem.1.": ours["stem_norm"]}
    for name in ("block1", "block2"):
        block = ours[name]
        pairs = {"first": ("conv1", "norm1"), "second": ("conv2", "norm2")}
        for part, pair in (pairs | {"shortcut": ("shortcut", "norm3")}).items():
            layers |= {f"{name}.{part}.{index}.": block[x] for index, x in enumerate(pair)}
        layers |= {f"{name}.{part}.": layer for part, layer in block["attention"].items()}
    places = {"qkv": "self_attn.in_proj_", "merge": "self_attn.out_proj."}
    places |= {"expand": "linear1.", "contract": "linear2.", "norm1": "norm1.", "norm2": "norm2."}
    layers |= {f"encoder.{place}": encoder[name] for name, place in places.items()}
    return {"centers": torch.tensor(np.asarray(params["centers"]))} | {
        place + ("weight" if name in ("kernel", "scale") else "bias"): torch.tensor(np.asarray(x).T)
        for place, layer in layers.items()
        for name, x in layer.items()
    }
