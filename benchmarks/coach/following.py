"""Misses and false commands of a profile that learns, against a frozen one, as the voice or the microphone changes."""

from __future__ import annotations

import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from benchmarks.coach import speakers
from benchmarks.coach.household import Change, Household, drifted, other_microphone, unchanged
from benchmarks.coach.television import BLOCK_S, programmes
from specs_daemon.events import Command
from specs_daemon.pipeline import Pipeline

DAYS = 8
STORIES: dict[str, tuple[list[Change], bool]] = {  # each day's change, and whether a carer corrects the misses
    "drift": ([drifted(min(1, day / (DAYS - 1))) for day in range(1, DAYS + 1)], False),
    "steady": ([unchanged] * 2, False),
    "microphone": ([other_microphone] * 4, False),
    "microphone, corrected": ([other_microphone] * 2, True),
}


def compare(speaker: Path, story: str, corpora: Path, talk_minutes: float) -> Iterator[tuple[str, Counter[str]]]:
    days, corrected = STORIES[story]
    with tempfile.TemporaryDirectory() as folder:
        home = Household(speaker, Path(folder))
        frozen = home.profile.model()
        for number, change in enumerate(days):
            home.live(home.day(number, change), corrected)
        for name, model in [("frozen", frozen), ("learning", home.profile.model())]:
            counts, pipeline = home.test(model, days[-1]), Pipeline(model, home.config)
            talk = islice(programmes(corpora, home), int(talk_minutes * 60 / BLOCK_S))
            counts["false in talk"] = sum(isinstance(e, Command) for block in talk for e in pipeline.feed(block))
            if story == "drift":
                counts["missed if the voice returns"] = home.test(model, unchanged)["missed"]
            counts.update(home.counts if model is not frozen else {})
            yield f"{story}, {name}", counts


if __name__ == "__main__":
    parser = speakers.parser(__doc__)
    parser.add_argument("--stories", nargs="+", choices=STORIES, default=list(STORIES))
    parser.add_argument("--talk", type=float, default=30, metavar="MINUTES", help="of talk, heard by each final model")
    options = parser.parse_args()
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    for speaker in speakers.folders(options):
        for story in options.stories:
            for name, counts in compare(speaker, story, options.corpora, options.talk):
                totals[name].update(counts)
                print(f"{speaker.parent.name}/{speaker.name}", name, dict(counts), flush=True)
    for name, counts in totals.items():
        print("all", name, dict(counts))
