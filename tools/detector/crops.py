"""Cuts randomly turned, scaled and warped crops from examples held on the training device."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from tools.detector.examples import Example

SIDE_PX = 128
FINENESS = 2
"""Crops are sampled on a grid this much finer than their pixels; labels stay on it."""

_USUAL_DIAMETER_PX = 15


class Crops(NamedTuple):
    """`known` is 0 where a crop runs off its example, whose mirror image fills the pixels."""

    pixels: Tensor
    labels: Tensor
    centrality: Tensor
    known: Tensor


class Library:
    """All the examples, laid end to end so that a batch is cut in one step."""

    def __init__(self, examples: Sequence[Example], device: str) -> None:
        def joined(arrays: list[np.ndarray]) -> Tensor:
            return torch.from_numpy(np.concatenate(arrays)).to(device)

        self.sources = np.array([example.source for example in examples])
        # Within a source, a field with more nuclei has more to teach.
        self.worth = np.sqrt(
            [len(np.unique(example.labels[::3, ::3])) + 20 for example in examples]
        )
        self.pixels = joined([example.pixels.reshape(-1, 3) for example in examples])
        self.labels = joined([example.labels.ravel() for example in examples])
        self.centrality = joined([example.centrality.ravel() for example in examples])
        self.sizes = joined([np.array([example.labels.shape[::-1]]) for example in examples])
        self.diameters = torch.tensor([each.diameter_px for each in examples], device=device)
        areas = self.sizes.prod(dim=1)
        self.starts = areas.cumsum(dim=0) - areas

    def odds(self, shares: Mapping[str, float]) -> Tensor:
        """Cumulative chances of the examples that give each source its share of the crops."""
        worths = {source: self.worth * (self.sources == source) for source in shares}
        chances = np.cumsum(sum(shares[name] * each / each.sum() for name, each in worths.items()))
        return torch.tensor(chances / chances[-1], device=self.pixels.device)

    def cut(self, odds: Tensor, count: int) -> Crops:
        draws = torch.rand(count, device=odds.device, dtype=odds.dtype)
        chosen = torch.searchsorted(odds, draws, right=True)
        sizes = self.sizes[chosen][:, :, None, None]
        places = _places(sizes, self.diameters[chosen]).floor().int()
        known = ((places >= 0) & (places < sizes)).all(dim=1)
        folded = places % (2 * sizes)
        x, y = torch.minimum(folded, 2 * sizes - 1 - folded).unbind(dim=1)
        index = self.starts[chosen][:, None, None] + y * sizes[:, 0] + x
        pixels = self.pixels[index].permute(0, 3, 1, 2) / 255
        return Crops(
            pixels=functional.avg_pool2d(pixels, FINENESS),
            labels=self.labels[index] * known,
            centrality=(self.centrality[index] * known)[:, None] / 255,
            known=known[:, None].float(),
        )


def _places(sizes: Tensor, diameters: Tensor) -> Tensor:
    """(count, 2, side, side): where in its example each point of each crop's fine grid lies."""
    count, device = len(diameters), diameters.device

    def uniform(low: float, high: float) -> Tensor:
        return torch.empty(count, 1, 1, device=device).uniform_(low, high)

    # Most crops show nuclei near the size at which the detector runs. The rest show them far
    # from it, as they are while the detector is still finding their size.
    usual = diameters[:, None, None] / _USUAL_DIAMETER_PX * _spread(count, 0.25, device)
    shrink = torch.where(uniform(0, 1) < 0.78, usual, uniform(-0.5, 1.5).exp())
    side = SIDE_PX * FINENESS
    steps = (torch.arange(side, device=device) + 0.5 - side / 2) / FINENESS
    warp = torch.randn(count, 2, 9, 9, device=device) * uniform(0, 1.6)[..., None]
    warp = functional.interpolate(warp, size=(side, side), mode="bicubic")
    stretch = _spread(count, 0.1, device)
    u = (steps[None, None, :] + warp[:, 0]) * (shrink * stretch * uniform(-1, 1).sign())
    v = (steps[None, :, None] + warp[:, 1]) * (shrink / stretch)
    turn = uniform(0, 2 * np.pi)
    offsets = torch.stack([u * turn.cos() - v * turn.sin(), u * turn.sin() + v * turn.cos()], dim=1)
    play = (sizes - 0.6 * SIDE_PX * shrink[..., None]).clamp(min=0)
    return sizes / 2 + play * (torch.rand_like(play) - 0.5) + offsets


def _spread(count: int, sd: float, device: torch.device) -> Tensor:
    return (sd * torch.randn(count, 1, 1, device=device)).exp()
