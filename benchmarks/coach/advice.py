"""Whether the pairs that the coach names from three takes are those that are confused on the other takes."""

from __future__ import annotations

from collections import Counter
from math import comb
from pathlib import Path

import numpy as np
from scipy import signal

from benchmarks.coach import speakers
from benchmarks.coach.household import Change, unchanged
from specs_daemon.audio.effects import rms
from specs_daemon.coach.advice import alike_pairs, word_reports
from specs_daemon.coach.survey import survey
from specs_daemon.engine.enrolment import checksum
from specs_daemon.frontend.frames import Audio
from specs_daemon.methods.specs import Specs
from specs_daemon.units import RATE


def muffled(take: Audio) -> Audio:
    """Without the high notes that tell consonants apart, so that there are more confusions to predict."""
    dull = signal.sosfilt(signal.butter(4, 700, fs=RATE, output="sos"), np.pad(take, RATE // 4))
    return (dull + np.random.default_rng(checksum(take)).normal(0, rms(dull) / 30, len(dull))).astype(np.float32)


def judge(folder: Path, change: Change) -> Counter[str]:
    takes = {word.name: list(map(change, speakers.takes(word))) for word in sorted(folder.iterdir())}
    enrolled = {word: recordings[: speakers.ENROLLED] for word, recordings in takes.items()}
    model = Specs.train(enrolled)
    measured = survey(model, enrolled)
    named = {frozenset(pair.words) for pair in alike_pairs(measured, model.words)}
    heard = [(word, model.recognize(take).best) for word in takes for take in takes[word][speakers.ENROLLED :]]
    confusions = [frozenset(pair) for pair in heard if pair[0] != pair[1]]
    good = {report.word for report in word_reports(measured, model.words) if report.grade == "good"}
    return Counter(
        {
            "pairs": comb(len(takes), 2),
            "named": len(named),
            "named and confused": len(named & set(confusions)),
            "unheard takes": len(heard),
            "confusions": len(confusions),
            "confusions in named pairs": sum(pair in named for pair in confusions),
            "unheard takes of good words": sum(word in good for word, _ in heard),
            "confusions of good words": sum(word in good and word != best for word, best in heard),
            "takes called odd": int(measured.odd().sum()),
        }
    )


if __name__ == "__main__":
    folders = speakers.folders(speakers.parser(__doc__).parse_args())
    for change in (unchanged, muffled):
        total: Counter[str] = Counter()
        for folder in folders:
            total.update(counts := judge(folder, change))
            print(f"{folder.parent.name}/{folder.name}", change.__name__, dict(counts), flush=True)
        print("all", change.__name__, dict(total))
