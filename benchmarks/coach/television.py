"""What a profile that may learn takes from hours of other people's talk, with nobody there to undo a false command."""

from __future__ import annotations

import tempfile
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from benchmarks.coach import speakers
from benchmarks.coach.household import VOICE_DB, Household
from specs_daemon.audio import effects
from specs_daemon.audio.files import read_blocks
from specs_daemon.coach.lessons import REST_S
from specs_daemon.frontend.frames import Audio

BLOCK_S = 10.0


def programmes(corpora: Path, home: Household, first: int = 0) -> Iterator[Audio]:
    """Endless talk, 5 dB under the person's voice. It is the odd-numbered files, which no shipped model has heard."""
    files = [file for file in sorted((corpora / "talk").iterdir()) if int(file.stem.rpartition("-")[2]) % 2]
    while True:
        for block in read_blocks(files[(first := first + 1) % len(files)], BLOCK_S):
            if len(block):
                yield home.in_room(block * effects.gain(VOICE_DB - 5) / effects.rms(block))


if __name__ == "__main__":
    parser = speakers.parser(__doc__)
    parser.add_argument("--hours", type=float, default=24, help="shared among the speakers")
    options = parser.parse_args()
    folders, total = speakers.folders(options), Counter[str]()
    for number, speaker in enumerate(folders):
        with tempfile.TemporaryDirectory() as folder:
            home = Household(speaker, Path(folder))
            talk = programmes(options.corpora, home, 2 * number)
            for _ in range(round(options.hours * 3600 / REST_S / len(folders))):
                home.live((None, block) for block in islice(talk, int(REST_S / BLOCK_S)))
                home.counts["minutes"] += int(REST_S / 60)
            total.update(home.counts)
            print(f"{speaker.parent.name}/{speaker.name}", dict(home.counts), flush=True)
    print("all", dict(total))
