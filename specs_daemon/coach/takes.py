"""Looking after takes and words, as in `with editing(profile, config) as draft: draft.rename("lamp", "light")`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from msgspec import Struct

from specs_daemon.audio import portaudio
from specs_daemon.audio.cues import FLUSH_S
from specs_daemon.bus import client
from specs_daemon.bus.requests import Speaking
from specs_daemon.config import Config
from specs_daemon.dialogue.phrasebook import Phrasebook
from specs_daemon.errors import SpecsError
from specs_daemon.profile.draft import Draft
from specs_daemon.profile.manifest import Manifest, Take
from specs_daemon.profile.store import Profile
from specs_daemon.units import RATE

if TYPE_CHECKING:
    from specs_daemon.frontend.frames import Audio

PLAYED_PEAK = 16_000
SHORT_ID = 6  # characters of a take's id that are shown


class Change(Struct, frozen=True):
    """What `Draft.roll_back(number)` would undo."""

    number: int
    time: float | None  # Unix seconds, if it added a take
    sentence: str


@contextmanager
def editing(profile: Profile, config: Config | None) -> Iterator[Draft]:
    """`Profile.edit`, but refusing to take away a word that `config` needs, because the box could not start again."""
    profile.manifest()
    with profile.edit() as draft:
        before = draft.manifest.words
        yield draft
        if config and _suits(config, before) and not _suits(config, draft.manifest.words):
            gone = ", ".join(f'"{word}"' for word in before if word not in draft.manifest.words)
            raise SpecsError(f"The commands still use {gone}. Change them in {config.file} first, then try again.")


def _suits(config: Config, words: Sequence[str]) -> bool:
    try:
        Phrasebook(config, words)
    except SpecsError:
        return False
    return True


def find(profile: Profile, name: str) -> Take:
    """The take whose id begins with `name`."""
    found = [take for take in profile.manifest().takes if len(name) >= 4 and take.id.startswith(name.lower())]
    if len(found) > 1:
        raise SpecsError(f'Several takes begin with "{name}". Name one of: {", ".join(take.id for take in found)}')
    if not found:
        raise SpecsError(f'There is no take "{name}". List them with: specs takes {profile.quoted}')
    return found[0]


def changes(manifest: Manifest) -> list[Change]:
    """Those that can be rolled back, oldest first."""
    numbers = {take.added if take.removed is None else take.removed for take in manifest.takes}
    return [_change(manifest, number) for number in sorted(numbers)]


def _change(manifest: Manifest, number: int) -> Change:
    added = [take for take in manifest.takes if take.added == number]
    removed = [take for take in manifest.takes if take.removed == number]
    verbs = {"enrolled": "recorded", "practice": "kept from practice", "corrected": "corrected", "learned": "learned"}
    parts = [f"{verbs[added[0].origin]} {_counted(added)}"] if added else []
    parts += [f"removed {_counted(removed)}"] if removed else []
    return Change(number, added[0].time if added else None, "; ".join(parts))


def _counted(takes: Sequence[Take]) -> str:
    counts = Counter(f'"{take.word}"' if take.word else "a sound to ignore" for take in takes)
    if len(counts) > 4:
        return f"{len(takes)} takes of {len(counts)} words"
    return ", ".join(name if count == 1 else f"{name} ({count} takes)" for name, count in counts.items())


def hush(config: Config | None, seconds: float) -> None:
    """Call this before playing a take aloud, or a running daemon would obey it."""
    if config and client.running(config):
        client.ask(config, Speaking(seconds))


def play(audio: Audio, config: Config | None) -> None:
    """Through the box's speaker, at an even level. It opens PortAudio, so it is for a process that may hang."""
    import numpy as np
    import soxr

    speaker = portaudio.choose(portaudio.devices("output"), config.cues.speaker if config else None, "output")
    with portaudio.open_stream(speaker, "output", [1, 2], 0) as stream:
        level = audio * np.float32(PLAYED_PEAK / max(float(np.abs(audio).max()), 0.01))
        sound = soxr.resample(np.pad(level, (0, int((stream.latency + FLUSH_S) * RATE))), RATE, stream.samplerate)
        hush(config, len(audio) / RATE + 2 * stream.latency + 1)
        stream.write(np.repeat(sound, stream.channels).astype(np.int16).tobytes())
