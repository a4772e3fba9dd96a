"""What the network is taught: centres, the outline about each, when it is right, and types."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from tools.detector.crops import FINENESS, SIDE_PX, Crops
from tools.detector.network import RAYS

_PROPOSALS = 128
"""How many of a crop's proposals are compared with the truth in one step."""
_LONGEST_RAY_PX = 48
_TYPICAL_RAY_PX = 8
_TYPING, _MARKING = 0.7, 3.0
"""The weights of these errors beside those of detection."""


def detection_loss(maps: Tensor, crops: Crops) -> Tensor:
    """The sum of the errors in centrality, in the outlines, and in the confidence."""
    stride = SIDE_PX // maps.shape[-1]
    centrality, known = crops.centrality.flatten(1), crops.known.flatten(1)
    maps = maps.flatten(2)
    centre_error = functional.binary_cross_entropy_with_logits(maps[:, 0], centrality, known)

    # Outlines matter only where a nucleus is or is thought to be, so they are sampled there.
    interest = known * torch.maximum(centrality, maps[:, 0].detach().sigmoid()) ** 2
    cells = (interest / torch.empty_like(interest).exponential_()).topk(_PROPOSALS).indices
    proposals = maps.gather(2, cells[:, None].expand(-1, 2 + RAYS, -1)).transpose(1, 2)
    rays = _TYPICAL_RAY_PX * proposals[..., 2:].clamp(-4, 4).exp()
    true_rays, inside = _true_rays(crops.labels, cells, stride)
    # A large nucleus offers more cells than a small one, so each of its cells counts for less.
    size = torch.where(inside, true_rays.mean(dim=2), rays.detach().mean(dim=2)).clamp(4, 24)
    weight = interest.gather(1, cells) * _TYPICAL_RAY_PX / size

    shared = torch.minimum(rays, true_rays).square().sum(dim=2)
    overlap = shared / torch.maximum(rays, true_rays).square().sum(dim=2)
    outline_weight = weight * inside * (centrality * crops.trust.flatten(1)).gather(1, cells)
    outline_error = -(outline_weight * overlap.log()).sum() / (outline_weight.sum() + 1)

    # Less agreement is asked with an outline that is itself rough.
    enough = 0.35 + 0.15 * crops.trust.flatten(1).gather(1, cells)
    matches = inside * ((overlap.detach() - enough) * 16).sigmoid()
    misjudged = functional.binary_cross_entropy_with_logits(
        proposals[..., 1], matches, weight, reduction="sum"
    )
    return 8 * centre_error + outline_error + 0.7 * misjudged / (weight.sum() + 1)


def typing_loss(types: Tensor, crops: Crops) -> Tensor:
    """The errors in each nucleus's type, and in where marks are burnt into the picture."""
    mistyped = -(crops.types * types[:, :-1].log_softmax(dim=1)).sum() / (crops.types.sum() + 20)
    marked = functional.binary_cross_entropy_with_logits(types[:, -1], crops.marked)
    return _TYPING * mistyped + _MARKING * marked


def imitation_loss(maps: Tensor, taught: Tensor) -> Tensor:
    """How far the maps are from those that another network gives for the same crops."""
    central, right = taught[:, 0].sigmoid(), taught[:, 1].sigmoid()
    weight = central**2 / (central.square().sum() + 1)
    centre_error = functional.binary_cross_entropy_with_logits(maps[:, 0], central)
    outline_error = (weight * (maps[:, 2:] - taught[:, 2:]).abs().mean(dim=1)).sum()
    misjudged = functional.binary_cross_entropy_with_logits(
        maps[:, 1], right, weight, reduction="sum"
    )
    return 8 * centre_error + 2 * outline_error + 0.7 * misjudged


def _true_rays(labels: Tensor, cells: Tensor, stride: int) -> tuple[Tensor, Tensor]:
    """From each cell's middle, the distances to its nucleus's edge, and whether it is in one."""
    device = labels.device
    margin = _LONGEST_RAY_PX * FINENESS + 1
    padded = functional.pad(labels, [margin] * 4)
    width = padded.shape[-1]
    reaches = torch.logspace(0, np.log10(_LONGEST_RAY_PX), 56, device=device)
    angles = torch.arange(RAYS, device=device)[:, None] * (2 * np.pi / RAYS)
    across, down = (
        (FINENESS * reaches * part + 1e-3).floor().long() for part in (angles.cos(), angles.sin())
    )
    step = stride * FINENESS
    rows, columns = cells // (SIDE_PX // stride), cells % (SIDE_PX // stride)
    middles = (rows * width + columns) * step + (margin + step // 2) * (width + 1)
    own = padded.flatten(1).gather(1, middles)
    along = (middles[..., None, None] + (down * width + across)).flatten(1)
    met = padded.flatten(1).gather(1, along).view(*cells.shape, RAYS, -1)
    left = met != own[..., None, None]
    left[..., -1].fill_(True)
    half_step = (reaches[0] / reaches[1]).sqrt()
    return reaches[left.byte().argmax(dim=3)] * half_step, own > 0
