"""The training loop."""

from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy

import numpy as np
import torch
from torch import nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from tools.detector.crops import chances, cut
from tools.detector.examples import Example
from tools.detector.network import Network
from tools.detector.objective import detection_loss, imitation_loss, typing_loss

_CROPS_A_STEP = 16
_PEAK_RATE = 5e-3
"""A step's size, as a share of the root mean square of the weights in each layer."""
_TYPING_RATE = 2e-3
_IMITATED = ("tnbc", "dsb2018")
"""On these sources it also imitates its starting weights, so as not to forget what they knew."""
_STEPS_A_REPORT = 500


def train(
    network: Network,
    examples: Sequence[Example],
    shares: Mapping[str, float],
    *,
    steps: int,
    rate: float,
    seed: int,
) -> Iterator[Network]:
    """Fit the network to crops drawn from each source in the given shares.

    `rate` multiplies the size of every step. Yields the running average of its weights at
    intervals, and at the end.
    """
    rng = np.random.default_rng(seed)
    odds = chances(examples, shares)
    network.to(memory_format=torch.channels_last)
    start = deepcopy(network).requires_grad_(False)
    average = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(0.99))
    groups = [
        {
            "params": list(layer.parameters()),
            "lr": rate * (_TYPING_RATE if "typing" in name else _PEAK_RATE * _spread(layer)),
        }
        for name, layer in network.named_modules()
        if isinstance(layer, nn.Conv2d)
    ]
    optimiser = torch.optim.Adam(groups, betas=(0.9, 0.98), fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda done: float(np.interp(done / steps, [0, 0.03, 0.4, 1], [0.02, 1, 1, 0]))
    )
    errors = []
    for done in range(1, steps + 1):
        chosen = rng.choice(len(examples), _CROPS_A_STEP, p=odds)
        crops = cut([examples[index] for index in chosen], rng)
        pixels = (4 * crops.pixels - 3).contiguous(memory_format=torch.channels_last)
        maps, types = network(pixels)
        parts = torch.stack([detection_loss(maps, crops), typing_loss(types, crops)])
        error = parts.sum()
        known = torch.tensor([examples[index].source in _IMITATED for index in chosen])
        known &= crops.marked.sum(dim=(1, 2)) == 0
        if known.any():
            error += known.float().mean() * imitation_loss(maps[known], start(pixels[known])[0])
        optimiser.zero_grad()
        error.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 2.0)
        optimiser.step()
        schedule.step()
        average.update_parameters(network)
        errors.append(parts.tolist())
        if done % _STEPS_A_REPORT == 0 or done == steps:
            detection, typing = np.mean(errors[-_STEPS_A_REPORT:], axis=0)
            print(f"step {done}: detection {detection:.3f}, typing {typing:.3f}", flush=True)
            yield average.module


def _spread(layer: nn.Conv2d) -> float:
    return float(layer.weight.std().item())
