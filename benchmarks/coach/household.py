"""A simulated home: one speaker's ten words as eleven commands, a voice that changes, and the daemon's learning."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
from scipy import signal

from benchmarks.coach import speakers
from specs_daemon import config
from specs_daemon.audio import effects
from specs_daemon.coach import corrections
from specs_daemon.coach.learning import Worse, learn
from specs_daemon.coach.lessons import REST_S, Lesson, Lessons, is_confident
from specs_daemon.coach.sounds import clips
from specs_daemon.daemon.memory import Memory
from specs_daemon.engine.recogniser import Recogniser
from specs_daemon.errors import SpecsError
from specs_daemon.events import Command, PhraseHeard
from specs_daemon.frontend.frames import Audio
from specs_daemon.frontend.utterance import find_utterance, whole
from specs_daemon.pipeline import Pipeline
from specs_daemon.profile.store import Profile
from specs_daemon.units import RATE

WORDS = ["alarm", "lamp", "radio", "tv", "channel", "volume", "up", "down", "on", "off"]
COMMANDS = ["alarm", *(f"{thing} {state}" for thing in WORDS[1:4] for state in ("on", "off"))]
COMMANDS += [f"{thing} {way}" for thing in WORDS[4:6] for way in ("up", "down")]
EVERYDAY, TESTED = range(3, 7), range(7, 10)  # takes. Nothing is ever learned from a tested one.
VOICE_DB, ROOM_DB = -26, -61

Change = Callable[[Audio], Audio]


def unchanged(audio: Audio) -> Audio:
    return audio


def drifted(share: float) -> Change:
    """At a `share` of 1, the voice is 60% slower, its pitch and formants 18% lower, and it is muffled above 1 kHz."""
    lower, slower = 1 - 0.18 * share, 1 + 0.6 * share
    muffle = signal.butter(2, 7000 * (1 / 7) ** share, fs=RATE, output="sos")

    def change(word: Audio) -> Audio:
        word = effects.transpose(word, lower)
        return signal.sosfilt(muffle, effects.retime(word, effects.pace(len(word), np.full(2, slower * lower))))

    return change


def other_microphone(word: Audio) -> Audio:
    """A small one across the room: 450 to 3,400 Hz, a resonance at 1.8 kHz, and as much echo as direct sound."""
    thin = signal.sosfilt(
        signal.butter(3, [450, 3400], "bandpass", fs=RATE, output="sos"), np.pad(word, (0, RATE // 4))
    )
    peaky = thin + 2 * signal.lfilter(*signal.iirpeak(1800, 3, RATE), thin)
    return effects.reverberate(peaky, effects.synthetic_room(np.random.default_rng(0), 0.5, 0))


class Household:
    def __init__(self, speaker: Path, folder: Path) -> None:
        words = sorted(speaker.iterdir())
        recordings = dict(zip(WORDS, map(speakers.takes, words[:: len(words) // len(WORDS)]), strict=False))
        self._words = {word: [_cut(take) for take in takes] for word, takes in recordings.items()}
        self._rng = np.random.default_rng(0)
        self.config = config.parse(folder / "specs.yaml", f"profile: profile\ncommands: {COMMANDS}".encode())
        self.profile = Profile(self.config.profile)
        self.counts: Counter[str] = Counter()
        with self.profile.edit() as draft:
            draft.allow_learning(True)
            for word in WORDS:
                for take in range(speakers.ENROLLED):
                    draft.add(word, self.say(word, take, unchanged))

    def say(self, words: str, take: int, change: Change) -> Audio:
        pause = np.zeros(int(0.8 * RATE))
        said = [change(self._words[word][take]) for word in words.split()]
        levelled = [word * effects.gain(VOICE_DB) / effects.rms(word) for word in said]
        return self.in_room(np.concatenate([pause, *(part for word in levelled for part in (word, pause))]))

    def in_room(self, audio: Audio) -> Audio:
        return (audio + self._rng.standard_normal(len(audio)) * effects.gain(ROOM_DB)).astype(np.float32)

    def test(self, model: Recogniser, change: Change) -> Counter[str]:
        """Every command in each tested take, and every half command."""
        pipeline, counts = Pipeline(model, self.config), Counter[str]()
        self._rng = np.random.default_rng(1)
        for take in TESTED:
            for words in [*COMMANDS, *WORDS[1:]]:
                given = [e.command for e in pipeline.feed(self.say(words, take, change)) if isinstance(e, Command)]
                pipeline.skip(30)
                counts["said"] += words in COMMANDS
                counts["missed"] += words in COMMANDS and words not in given
                counts["wrong"] += sum(command != words for command in given)
        return counts

    def live(self, scenes: Iterable[tuple[str | None, Audio]], corrected: bool = False) -> None:
        """Hear each scene, with the command said in it if any, and learn as the daemon does. Nobody ever undoes."""
        pipeline, lessons = Pipeline(self.profile.model(), self.config), Lessons()
        for words, audio in scenes:
            memory, given = Memory(), []
            for event in pipeline.feed(audio):
                memory.note(event, pipeline)
                if isinstance(event, PhraseHeard) and is_confident(event, 0):
                    lessons.offer(Lesson(event, clips(memory.after(0)[-1])))
                    self.counts["confident"] += 1
                lessons.note(event)
                given += [event.command] if isinstance(event, Command) else []
            self.counts["commands"] += len(given)
            if words and corrected and words not in given:
                with suppress(SpecsError):
                    corrections.meant(self.config, words, sounds=memory.after(0))
                    self.counts["corrections"] += 1
                    pipeline.swap(self.profile.model(), self.config)
            if words:
                pipeline.skip(30)
        try:
            self.counts["learned"] += len(learn(self.profile, lessons.due(pipeline.t + REST_S)))
        except Worse:
            self.counts["refused"] += 1

    def day(self, number: int, change: Change) -> Iterator[tuple[str, Audio]]:
        """Each command once."""
        for index, words in enumerate(COMMANDS):
            yield words, self.say(words, EVERYDAY[(number + index) % len(EVERYDAY)], change)


def _cut(take: Audio) -> Audio:
    word = find_utterance(take) or whole(take)
    return effects.fade(take[max(0, int((word.start - 0.05) * RATE)) : int((word.end + 0.05) * RATE)], 80)
