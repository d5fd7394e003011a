"""Fit the command scorer on gathered candidates, optionally without some speakers, so that it can be tested on them."""

from __future__ import annotations

import argparse
import fnmatch
import pickle
import sys
from collections.abc import Hashable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

import specs_models
from rebuild.gather import Listened, gather_all
from specs_daemon.dialogue.readings import follows
from specs_daemon.engine import scorer
from specs_daemon.engine.recogniser import Candidate

LONGEST, GAP_S = 3, 5.0  # words in a chain, and seconds between them
HIDDEN, ROUND = 24, 200
PROMISING = -7.5  # log odds of a lone word
# What one false command in these scenes costs, in missed ones. A real day has far more talk for each command.
STRANGER_COST = 20.0
CHAT_COST = (20.0, 6.0, 6.0)  # the user's own other words, which mostly come one at a time: by length of chain
SLIP_COST = 0.6  # a right word beside a wrong one
QUIET_S = 2.5  # commands mostly follow this much quiet and chat mostly does not, which the scenes understate
NO_ONE, UNSURE = -1, -2


class Example(NamedTuple):
    rows: np.ndarray  # (words, inputs)
    event: Hashable  # the same for all readings of one command, heard or false
    weight: float  # negative for a false one


class Examples(NamedTuple):
    rows: Tensor  # (examples, LONGEST, inputs)
    used: Tensor  # (examples, LONGEST) which rows are words
    event: Tensor
    weight: Tensor


def truth_of(candidate: Candidate, listened: Listened) -> int:
    """Which of the words said this is."""
    for index, said in enumerate(listened.said):
        shared = min(said.end, candidate.end) - max(said.start, candidate.start)
        if said.word == candidate.word and shared > 0:
            return index if shared > 0.5 * max(said.end - said.start, candidate.end - candidate.start) else UNSURE
    return NO_ONE


def lone_words(number: int, listened: Listened) -> Iterator[Example]:
    for candidate in listened.candidates:
        truth, rows = truth_of(candidate, listened), scorer.inputs([candidate], whole=False)
        if truth >= 0:
            yield Example(rows, (number, truth), 0.15)
        else:
            yield Example(rows, (number, candidate.word, round(candidate.end)), -0.3 * (truth == NO_ONE))


def chains(number: int, listened: Listened, promising: np.ndarray, rng: np.random.Generator) -> Iterator[Example]:
    """A wrong chain counts by the chance that it is a command: one word is, and a pair for each word."""
    said, size = listened.said, max(len(listened.words), 6)
    kept = [(c, truth_of(c, listened)) for c, keep in zip(listened.candidates, promising, strict=True) if keep]
    kept = [pair for pair in kept if pair[1] != UNSURE]
    grown = [[pair] for pair in kept]
    for length in range(1, LONGEST + 1):
        for chain in grown:
            words, truths = [pair[0] for pair in chain], [pair[1] for pair in chain]
            first, last = truths[0], truths[-1]
            amid = any(0.1 < words[0].start - other.end < QUIET_S for other in said)
            if NO_ONE in truths:
                cost = (
                    SLIP_COST
                    if max(truths) >= 0
                    else CHAT_COST[length - 1] * (1.5 if amid else 0.4)
                    if said
                    else STRANGER_COST
                )
                yield Example(
                    scorer.inputs(words), (number, round(words[-1].end), *(w.word for w in words)), -cost / size
                )
            elif truths == list(range(first, first + length)):
                opens = first == 0 or said[first].start - said[first - 1].end > 0.1
                if opens and (last + 1 == len(said) or said[last + 1].start - said[last].end > 0.25):
                    yield Example(
                        scorer.inputs(words),
                        (number, first, length),
                        (0.3, 1.0, 0.3)[length - 1] * (0.6 if amid else 1.6),
                    )
        grown = [
            [*chain, pair]
            for chain in grown
            if length == 1 or (length == 2 and rng.random() < 0.5)
            for pair in kept
            if follows(chain[-1][0], pair[0], GAP_S)
            if length == 1 or rng.random() < 2 / size or pair[1] == chain[-1][1] + 1 > 0
        ]


def tensors(examples: list[Example]) -> Examples:
    rows = np.zeros((len(examples), max(len(example.rows) for example in examples), scorer.INPUTS), np.float32)
    used, events = np.zeros(rows.shape[:2], bool), dict[Hashable, int]()
    for index, example in enumerate(examples):
        rows[index, : len(example.rows)], used[index, : len(example.rows)] = example.rows, True
    event = [events.setdefault((example.event, example.weight), len(events)) for example in examples]
    return Examples(*map(torch.as_tensor, (rows, used, event, [example.weight for example in examples])))


class Network(nn.Module):
    """Monotone: better evidence never lowers the score, even for a speaker unlike any that it was fitted on."""

    def __init__(self, rows: Tensor) -> None:
        super().__init__()
        self.mean, self.spread = rows.mean(0), rows.std(0) + 0.02
        self.first, self.last = nn.Linear(scorer.INPUTS, HIDDEN), nn.Linear(HIDDEN + scorer.INPUTS, 1)
        self.last.weight.data.abs_()
        self.signs = torch.tensor([1.0] * HIDDEN + list(scorer.SIGNS))

    def forward(self, rows: Tensor, used: Tensor) -> Tensor:
        for weights in (self.first.weight.data, self.last.weight.data):
            weights[weights * self.signs[-weights.shape[1] :] < 0] = 0
        inputs = (rows[used] - self.mean) / self.spread
        inputs = inputs + 0.12 * self.training * torch.randn(inputs.shape)
        odds = self.last(torch.cat([self.first(inputs).tanh(), inputs], 1))[:, 0]
        return -torch.full(used.shape, -torch.inf).masked_scatter(used, -odds).logsumexp(1)

    def arrays(self) -> dict[str, np.ndarray]:
        layers = {}
        for name, layer in self.named_children():
            matrix = torch.vstack([layer.weight.T, layer.bias]).detach()
            on_inputs = matrix[-1 - scorer.INPUTS : -1]
            on_inputs /= self.spread[:, None]
            matrix[-1] -= self.mean @ on_inputs
            layers[name] = matrix.squeeze(1).numpy()
        return layers


def fit(examples: Examples, steps: int) -> Network:
    """An event happens if its best reading is accepted. Events are drawn more often the worse they are handled."""
    rows, used, event, weight = examples
    network, truth = Network(rows[used][::7]), weight.sign()
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.01, total_steps=steps)
    for step in range(steps):
        if step % ROUND == 0:
            with torch.no_grad():
                odds = network.eval()(rows, used)
            best = torch.full([int(event.max()) + 1], -torch.inf).scatter_reduce(0, event, odds, "amax")
            counted = (odds >= best[event] - (0.5 if step else 99)).float()
            share = weight.abs() * counted / torch.bincount(event, counted)[event]
            chance = share * (0.01 + (-truth * odds).sigmoid().sqrt())
            drawn = torch.multinomial(chance, ROUND * 512, replacement=True).view(ROUND, -1)
            network.train()
        batch = drawn[step % ROUND]
        right = (truth[batch] * network(rows[batch], used[batch])).sigmoid()
        # A take that is cut badly or misnamed cannot be learned, so the cost of an error levels off.
        (-torch.log(0.003 + right) * share[batch] / chance[batch]).mean().backward()
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
    with torch.no_grad():
        network.eval()(rows[:1], used[:1])
    return network


def train(gathered: list[Listened], seed: int) -> dict[str, np.ndarray]:
    """First learn lone words, to know which candidates are worth stringing together."""
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    lone = [example for number, listened in enumerate(gathered) for example in lone_words(number, listened)]
    words = tensors(lone)
    promising = (fit(words, 800)(words.rows, words.used) > PROMISING).numpy()
    examples = [example for example, keep in zip(lone, promising, strict=True) if keep or rng.random() < 0.1]
    stops = np.cumsum([len(listened.candidates) for listened in gathered])
    for number, (listened, flags) in enumerate(zip(gathered, np.split(promising, stops[:-1]), strict=True)):
        examples += chains(number, listened, flags, rng)
    print(f"{len(lone)} candidates, {promising.sum()} promising, {len(examples)} examples", file=sys.stderr)
    return fit(tensors(examples), 3000).arrays()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("work", type=Path, help="holds the gathered candidates; empty it when the engine changes")
    parser.add_argument(
        "--without", nargs="*", default=[], metavar="CORPUS/SPEAKER", help="globs of speakers to leave out"
    )
    parser.add_argument("--out", type=Path, default=specs_models.FOLDER / "scorer.npz")
    parser.add_argument("--rounds", type=int, default=8)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    torch.set_num_threads(1)
    store, folders = options.work / "candidates.pickle", sorted((options.corpora / "words").glob("*/*"))
    if not store.exists():
        with ProcessPoolExecutor(2) as pool:
            halves = [
                pool.submit(gather_all, options.corpora, folders[h::2], options.rounds, 2 * options.seed + h)
                for h in (0, 1)
            ]
        options.work.mkdir(parents=True, exist_ok=True)
        store.write_bytes(pickle.dumps(halves[0].result() + halves[1].result()))
    everyone = pickle.loads(store.read_bytes())
    chosen = [one for one in everyone if not any(fnmatch.fnmatch(one.speaker, glob) for glob in options.without)]
    np.savez(options.out, allow_pickle=False, **train(chosen, options.seed))
