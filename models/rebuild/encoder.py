"""Train the streaming encoder. `specs_daemon.frontend.encoder` runs the result without torch."""

from __future__ import annotations

import argparse
import functools
import itertools
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from rebuild.mixtures import GROUP, TAUGHT, Batch, Mix, Mixer
from specs_daemon.frontend.frames import STANDARD

WIDTH = 192
DILATIONS = (1, 2, 4, 8, 1, 16, 2, 24, 1)
CENTRED = (1, 1, 0, 0, 1, 0, 0, 0, 0)  # a centred block looks one dilation ahead
OUTPUTS = (
    TAUGHT,
    32,
    STANDARD.bands,
    23,
    1,
)  # taught sound, matched sound, clean minus heard log mels, speaker, log odds of speaking
EXAMPLES = 32
SAVE_EVERY = 250  # steps
CYCLES = (  # steps, peak share of the learning rate, and the mix
    (13_000, 1.0, Mix(talk=0.36, beeps=0, opening=0)),
    (10_000, 0.5, Mix(talk=0.45, beeps=0.1, opening=0)),
    (2_500, 0.2, Mix(talk=0.4, beeps=0.1, opening=60)),
)


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.entry = nn.Linear(2 * STANDARD.bands + 2, WIDTH)
        self.blocks = nn.ModuleList(nn.Linear(3 * WIDTH, WIDTH) for _ in DILATIONS)
        self.exit = nn.Linear(2 * WIDTH, sum(OUTPUTS))

    def forward(self, log_mels: Tensor) -> Tensor:
        level = log_mels.logsumexp(-1, keepdim=True)
        inputs = (
            torch.cat([(log_mels - level + 6) / 3, level / 4], -1).flatten(1).unflatten(1, (-1, self.entry.in_features))
        )
        with torch.autocast("cpu", torch.bfloat16):
            state = self.entry(inputs)
            for block, dilation, centred in zip(self.blocks, DILATIONS, CENTRED, strict=True):
                active = functional.layer_norm(state, [WIDTH]).relu()
                padded = functional.pad(active, (0, 0, (2 - centred) * dilation, centred * dilation))
                taps = [padded[:, tap * dilation : tap * dilation + state.shape[1]] for tap in range(3)]
                state = state + block(torch.cat(taps, -1))
            return self.exit(torch.cat([state / 4, functional.layer_norm(state, [WIDTH]).relu()], -1)).float()


def contrast(vectors: Tensor, same: Tensor, unsure: Tensor, sharpness: float) -> Tensor:
    """How badly each vector picks out those that are the `same` from the rest, leaving the `unsure` pairs aside."""
    unit = functional.normalize(vectors, dim=-1)
    asked = same.any(1)
    weights = (sharpness * (unit[asked] @ unit.T - 1)).exp()
    right = (weights * same[asked]).sum(1) + 1e-12
    return (1 + (weights * ~(same | unsure)[asked]).sum(1) / right).log().mean()


def losses(network: Network, batch: Batch) -> Tensor:
    heard, clean, taught, speaking, source, judged = map(torch.from_numpy, batch)
    sound, matched, mask, voice, odds = network(heard).split(OUTPUTS, -1)
    weight = (speaking + 0.08 * judged)[..., None]
    error = heard.unflatten(1, (-1, 2)).mean(2) + 2 * mask - clean
    tilt = error.mean(-1, keepdim=True)  # the spectrum's shape matters more than its level
    spectrum = functional.smooth_l1_loss(error - 0.6 * tilt, torch.zeros_like(error), reduction="none", beta=0.5)
    example, step = (speaking * (torch.rand(speaking.shape) < 0.5)).nonzero().T
    apart = (source[example, step] - source[example, step, None]).abs()
    speaker = (speaking.sum(1) > 10).nonzero()[:, 0]
    alone = speaker == speaker[:, None]
    pooled = (voice * speaking[..., None]).sum(1)[speaker]
    return torch.stack(
        [
            ((sound - taught).square() * weight).mean() / weight.mean(),
            contrast(matched[example, step], (apart <= 1) & (example != example[:, None]), apart <= 3, 10),
            (spectrum * weight).mean() / weight.mean(),
            contrast(pooled, (speaker // GROUP == speaker[:, None] // GROUP) & ~alone, alone, 10),
            functional.binary_cross_entropy_with_logits(odds[..., 0], speaking, judged),
        ]
    )


def export(network: Network, path: Path) -> None:
    weights = {name: value.numpy() for name, value in network.state_dict().items()}
    blocks = [f"blocks.{index}" for index in range(len(DILATIONS))]
    np.savez(
        path,
        entry=np.vstack([weights["entry.weight"].T, weights["entry.bias"]]).astype(np.float16),
        blocks=np.array([np.vstack([weights[f"{b}.weight"].T, weights[f"{b}.bias"]]) for b in blocks], np.float16),
        exit=np.vstack([weights["exit.weight"].T, weights["exit.bias"]]).astype(np.float16),
        dilations=np.array(DILATIONS),
        centred=np.array(CENTRED),
    )


def schedule() -> Iterator[tuple[int, float]]:
    """Each step's cycle, and its share of the learning rate."""
    for cycle, (steps, peak, _) in enumerate(CYCLES):
        for step in range(1, steps + 1):
            yield cycle, peak * min(step / 100, 1, 0.01 + (1 - step / steps) / 0.7)


def train(corpora: Path, work: Path, out: Path, seed: int) -> None:
    torch.manual_seed(seed)
    torch.set_num_threads(1)
    network, mixer = (
        Network(),
        functools.lru_cache(1)(lambda cycle: Mixer(corpora, work, seed + cycle, CYCLES[cycle][2])),
    )
    hidden = [value for name, value in network.named_parameters() if name.startswith("blocks") and value.ndim == 2]
    others = [value for value in network.parameters() if all(value is not matrix for matrix in hidden)]
    optimisers = [
        torch.optim.Muon(hidden, lr=0.008, weight_decay=0.02),
        torch.optim.AdamW(others, lr=0.002, betas=(0.9, 0.98), weight_decay=0),
    ]
    parts, checkpoint, first = [network, *optimisers], work / "checkpoint.pt", 0
    if checkpoint.exists():
        first, states = torch.load(checkpoint)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)
    mean, began = torch.zeros(5), time.monotonic()
    for step, (cycle, share) in itertools.islice(enumerate(schedule(), 1), first, None):
        loss = losses(network, mixer(cycle).batch(EXAMPLES))
        (loss @ torch.tensor([1, 0.12, 0.6, 0.03, 0.8])).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = optimiser.defaults["lr"] * share
            optimiser.step()
            optimiser.zero_grad()
        mean += loss.detach() / SAVE_EVERY
        if step % SAVE_EVERY == 0:
            print(f"step {step}, {time.monotonic() - began:.0f} s: losses {mean}", file=sys.stderr)
            mean.zero_()
            torch.save((step, [part.state_dict() for part in parts]), checkpoint)
    export(network, out)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("work", type=Path, help="holds the teachers' targets and the checkpoint to resume from")
    parser.add_argument("--out", type=Path, default=Path(__file__).parents[1] / "specs_models/encoder.npz")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if not (options.work / "targets.npy").exists():
        from rebuild.teachers import teach

        options.work.mkdir(parents=True, exist_ok=True)
        teach(options.corpora, options.work)
    train(options.corpora, options.work, options.out, options.seed)
