"""The training loop."""

from collections.abc import Callable, Mapping

import numpy as np
import torch
from torch import Tensor

from tools.detector.crops import Library
from tools.detector.network import Network
from tools.detector.objective import imitation_loss, loss
from tools.detector.restaining import restain

_CROPS_A_STEP = 64
_PEAK_RATE = 5e-3
_DECAY = 0.05
_IMITATION = 0.7
"""The share of the loss that a teacher sets, where there is one."""
_STEPS_A_REPORT = 1000


def train(
    network: Network,
    library: Library,
    shares: Mapping[str, float],
    *,
    steps: int,
    teacher: Network | None = None,
) -> None:
    """Fit the network to crops drawn from each source in the given shares."""
    device = library.pixels.device
    on_gpu = device.type == "cuda"
    network.to(device, memory_format=torch.channels_last).train()
    odds = library.odds(shares)
    rate = torch.tensor(0.0, device=device)
    kernels = [each for each in network.parameters() if each.ndim > 1]
    others = [each for each in network.parameters() if each.ndim == 1]
    optimiser = torch.optim.AdamW(
        [{"params": kernels, "weight_decay": _DECAY}, {"params": others, "weight_decay": 0}],
        lr=rate,
        betas=(0.9, 0.98),
        fused=True,
        capturable=on_gpu,
    )

    def step() -> Tensor:
        crops = library.cut(odds, _CROPS_A_STEP)
        pixels = (4 * restain(crops.pixels) - 3).contiguous(memory_format=torch.channels_last)
        with torch.autocast(device.type, torch.bfloat16, enabled=on_gpu, cache_enabled=False):
            maps = network(pixels)
            with torch.no_grad():
                taught = teacher(pixels) if teacher else None
        error = loss(maps, crops)
        if teacher:
            error = (1 - _IMITATION) * error + _IMITATION * imitation_loss(maps, taught)
        optimiser.zero_grad()
        error.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0)
        optimiser.step()
        return error.detach()

    run = _recorded(step) if on_gpu else step
    for done in range(steps):
        rate.fill_(_PEAK_RATE * np.interp(done / steps, [0, 0.03, 0.3, 1], [0.02, 1, 1, 0]))
        error = run()
        if done % _STEPS_A_REPORT == 0:
            print(f"step {done}: loss {error.item():.3f}", flush=True)


def _recorded(step: Callable[[], Tensor]) -> Callable[[], Tensor]:
    """The step as one CUDA graph: the network is too small to keep a GPU busy from Python."""
    warm_up = torch.cuda.Stream()
    warm_up.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(warm_up):
        for _ in range(3):
            step()
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        error = step()

    def replay() -> Tensor:
        graph.replay()
        return error

    return replay
