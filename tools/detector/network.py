"""The detector's network: a small residual U-Net that proposes a star-convex outline everywhere.

The outline as distances along fixed rays follows Schmidt, Weigert, Broaddus and Myers, "Cell
detection with star-convex polygons", MICCAI 2018.
"""

from itertools import pairwise
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

RAYS = 16


def _convolution(inputs: int, outputs: int, *, stride: int = 1, size: int = 3) -> nn.Module:
    padding = (size - 1) // 2
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, stride, padding, bias=False), nn.BatchNorm2d(outputs)
    )


class _Residual(nn.Module):  # type: ignore[misc]
    def __init__(self, width: int) -> None:
        super().__init__()
        self.change = nn.Sequential(
            _convolution(width, width), nn.ReLU(), _convolution(width, width)
        )
        nn.init.constant_(self.change[-1][-1].weight, 0.2)

    def forward(self, features: Tensor) -> Tensor:
        return functional.relu(features + self.change(features))


class Network(nn.Module):  # type: ignore[misc]
    """Maps normalised pixels to 2 + `RAYS` channels on a grid of half their resolution.

    Each level halves the resolution, and has a width and a number of residual blocks. The way
    back up stops at a quarter, where each cell speaks for four: finer layers cost more than they
    give.
    """

    def __init__(
        self, widths: tuple[int, ...] = (16, 32, 64, 96), blocks: tuple[int, ...] = (0, 1, 1, 1)
    ) -> None:
        super().__init__()
        self.down = nn.ModuleList(
            nn.Sequential(
                _convolution(inputs, width, stride=2),
                nn.ReLU(),
                *(_Residual(width) for _ in range(count)),
            )
            for (inputs, width), count in zip(pairwise((3, *widths)), blocks, strict=True)
        )
        rises = list(pairwise(reversed(widths[1:])))
        self.narrow = nn.ModuleList(_convolution(wide, slim, size=1) for wide, slim in rises)
        self.up = nn.ModuleList(_Residual(slim) for _, slim in rises)
        self.head = nn.Sequential(nn.Conv2d(widths[1], 4 * (2 + RAYS), 1), nn.PixelShuffle(2))

    def forward(self, features: Tensor) -> Tensor:
        skips = []
        for down in self.down:
            features = down(features)
            skips.append(features)
        for narrow, up, skip in zip(self.narrow, self.up, reversed(skips[1:-1]), strict=True):
            features = up(skip + functional.interpolate(narrow(features), scale_factor=2.0))
        return self.head(features)


def export(network: Network, path: Path) -> None:
    """Write it as ONNX, for any height and width that are multiples of 16."""
    torch.onnx.export(
        network.cpu().eval(),
        torch.zeros(1, 3, 64, 64),
        path,
        input_names=["pixels"],
        output_names=["maps"],
        dynamic_axes={"pixels": {2: "height", 3: "width"}},
        opset_version=17,
        dynamo=False,
    )
