"""The detector's network: a small residual U-Net that proposes outlines and tells cell types.

The outline as distances along fixed rays follows Schmidt, Weigert, Broaddus and Myers, "Cell
detection with star-convex polygons", MICCAI 2018.
"""

from itertools import pairwise
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn
from torch.nn import functional

from tools.detector.examples import TYPES

RAYS = 16
_WIDTHS = (16, 32, 64, 96)
_TYPING_WIDTH = 48


class _Residual(nn.Module):  # type: ignore[misc]
    def __init__(self, width: int) -> None:
        super().__init__()
        self.change = nn.Sequential(
            nn.Conv2d(width, width, 3, padding=1), nn.ReLU(), nn.Conv2d(width, width, 3, padding=1)
        )

    def forward(self, features: Tensor) -> Tensor:
        return functional.relu(features + self.change(features))


class _Typing(nn.Module):  # type: ignore[misc]
    """From what the U-Net has seen of a place and its surroundings to the logits of its type."""

    def __init__(self) -> None:
        super().__init__()
        self.around = nn.Sequential(
            nn.Conv2d(_WIDTHS[2], _TYPING_WIDTH, 3, padding=1),
            nn.ReLU(),
            nn.Conv2d(_TYPING_WIDTH, _TYPING_WIDTH, 1),
        )
        self.here = nn.Conv2d(2 * _WIDTHS[1], _TYPING_WIDTH, 1)
        self.head = nn.Conv2d(_TYPING_WIDTH, len(TYPES) + 1, 1)
        nn.init.constant_(self.head.bias[-1:], -4)

    def forward(self, coarse: Tensor, fine: Tensor) -> Tensor:
        around = functional.interpolate(self.around(coarse), scale_factor=2.0)
        return self.head(functional.relu(around + self.here(fine)))


class Network(nn.Module):  # type: ignore[misc]
    """Maps normalised pixels to outlines and types.

    The first output has 2 + `RAYS` channels at half the pixels' resolution. The second, at a
    quarter, has one for each of `TYPES` and one for burnt-in marks. The way back up stops at a
    quarter, where each cell speaks for four: finer layers cost more than they give.
    """

    def __init__(self) -> None:
        super().__init__()
        self.down = nn.ModuleList(
            nn.Sequential(
                nn.Conv2d(inputs, width, 3, stride=2, padding=1),
                nn.ReLU(),
                _Residual(width) if level else nn.Identity(),
            )
            for level, (inputs, width) in enumerate(pairwise((3, *_WIDTHS)))
        )
        self.up = nn.ModuleList(
            nn.Sequential(nn.Conv2d(wide, slim, 1), _Residual(slim))
            for wide, slim in pairwise(reversed(_WIDTHS[1:]))
        )
        self.head = nn.Sequential(nn.Conv2d(_WIDTHS[1], 4 * (2 + RAYS), 1), nn.PixelShuffle(2))
        self.typing = _Typing()

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        skips, risen = [], []
        for down in self.down:
            features = down(features)
            skips.append(features)
        for (narrow, refine), skip in zip(self.up, reversed(skips[1:-1]), strict=True):
            features = refine(skip + functional.interpolate(narrow(features), scale_factor=2.0))
            risen.append(features)
        return self.head(features), self.typing(risen[0], torch.cat([skips[1], features], dim=1))


def load(path: Path) -> Network:
    """The network with the weights of an ONNX file. Layers that the file lacks stay random."""
    graph = onnx.load(path).graph
    stored = {each.name: onnx.numpy_helper.to_array(each) for each in graph.initializer}
    network = Network()
    layers = [each for each in network.modules() if isinstance(each, nn.Conv2d)]
    nodes = [node for node in graph.node if node.op_type == "Conv"]
    with torch.no_grad():
        for layer, node in zip(layers, nodes, strict=False):
            layer.weight.copy_(torch.tensor(stored[node.input[1]]))
            layer.bias.copy_(torch.tensor(stored[node.input[2]]))
    return network


def export(network: Network, path: Path) -> None:
    """Write it as ONNX, for any height and width that are multiples of 16."""
    torch.onnx.export(
        network,
        torch.zeros(1, 3, 64, 64),
        path,
        input_names=["pixels"],
        output_names=["maps", "types"],
        dynamic_axes={"pixels": {2: "height", 3: "width"}},
        opset_version=17,
        dynamo=False,
    )
