"""What happened, as typed messages. `t`, `start` and `end` are seconds of audio consumed."""

from __future__ import annotations

from typing import Literal

import msgspec

Source = Literal["voice", "say", "again", "undo"]


class Event(msgspec.Struct, tag_field="type", frozen=True, kw_only=True):
    t: float


class WordHeard(Event, tag="word", frozen=True):
    """A word that may begin or continue a command. Nothing is carried out yet."""

    word: str
    start: float
    end: float


class PhraseHeard(Event, tag="phrase", frozen=True):
    """A whole phrase of the grammar. With a `rival`, it was too close to call between the two."""

    words: tuple[str, ...]
    spans: tuple[tuple[float, float], ...]  # each word's start and end
    score: float  # log odds beyond the threshold: 0 is barely accepted
    rival: tuple[str, ...] | None = None


class Rejected(Event, tag="rejected", frozen=True):
    """A sound that was considered and led to no command."""

    best: str  # the word or phrase that it was most like
    reason: str  # in plain words
    start: float
    end: float
    score: float


class Command(Event, tag="command", frozen=True):
    """Something to carry out, at most once for each `id` and never after `expires`.

    The daemon fills in `id`, `time` and `expires` as it publishes. An urgent call is published again and again under
    one `id`, with a new `expires` and a higher `repeat`.
    """

    command: str
    source: Source = "voice"
    urgent: bool = False
    score: float | None = None  # as in PhraseHeard, if it was spoken
    version: int = 1
    id: str = ""
    time: float = 0.0  # Unix seconds at which its audio was captured
    expires: float = 0.0  # Unix seconds
    repeat: int = 0


class Asked(Event, tag="asked", frozen=True):
    """`command` waits for a yes or a no. With a `rival`, it is the likelier of two that sounded alike."""

    command: str
    rival: str | None = None


class Dropped(Event, tag="dropped", frozen=True):
    """A command was understood, and deliberately not sent."""

    command: str
    reason: str  # in plain words


class Cancelled(Event, tag="cancelled", frozen=True):
    """The user took back whatever was under way: half a command, a question, or a call that is not yet sent."""


class Slept(Event, tag="asleep", frozen=True):
    """From now on, only the wake word and urgent commands work."""


class Woke(Event, tag="awake", frozen=True):
    """The wake word was heard."""


class AudioLost(Event, tag="lost", frozen=True):
    """This much audio, up to `t`, was dropped because the box could not keep up."""

    seconds: float


class Result(Event, tag="result", frozen=True):
    """What became of a command. It is "sent" when it went only to subscribers that do not acknowledge."""

    id: str
    command: str
    outcome: Literal["done", "failed", "sent"]
    detail: str = ""


class Call(msgspec.Struct, frozen=True):
    """An urgent call that nobody has ended yet."""

    id: str
    command: str
    time: float  # Unix seconds at which it was made
    sent: int = 0  # how often it has been published: 0 while it can still be cancelled
    source: Source = "voice"


class CallStarted(Event, tag="call_started", frozen=True):
    """An urgent command was given. It is published once its cancel window has passed."""

    id: str
    command: str


class CallEnded(Event, tag="call_ended", frozen=True):
    """A person ended an urgent call, or replaced it by calling again."""

    id: str
    command: str


class Fault(Event, tag="fault", frozen=True):
    """Something is wrong with one `part`, until a Recovered names that part. `message` gives the cause and the fix."""

    part: str  # microphone, speaker, configuration, profile, processor or disk
    message: str


class Recovered(Event, tag="recovered", frozen=True):
    """The Fault in `part` is over."""

    part: str


class Loaded(Event, tag="loaded", frozen=True):
    """A configuration and a profile came into use."""

    words: tuple[str, ...]
    commands: tuple[str, ...]


class Ready(Event, tag="ready", frozen=True):
    """Audio from the microphone is reaching the recogniser, for the first time or after a fault."""

    microphone: str


class Heartbeat(Event, tag="heartbeat", frozen=True):
    """Sent about once a second while the recogniser gets live audio, asleep or awake. Without it, the box is deaf."""


class Level(Event, tag="level", frozen=True):
    """How loud the microphone is, in dB below full scale. Sent for each block of audio, while anyone subscribes."""

    rms_db: float
    peak_db: float


class Noted(msgspec.Struct, frozen=True):
    """An event, and the Unix time at which it happened."""

    time: float
    event: Command | Rejected | Dropped | Result


class Status(Event, tag="status", frozen=True):
    """The whole state. Sent whenever more than `t`, `level_db` and `recent` changes, and to each new subscriber."""

    state: Literal["starting", "listening", "asleep", "recording", "deaf"]
    microphone: str  # the device's name, or empty while none is open
    level_db: float
    faults: dict[str, str]  # part to message
    asking: str | None  # the command that waits for a yes or a no
    calls: tuple[Call, ...]
    subscribed: bool  # whether anything listens for commands
    words: tuple[str, ...]
    commands: tuple[str, ...]
    recent: tuple[Noted, ...]  # the latest event of each kind, oldest first


AnyEvent = (
    WordHeard
    | PhraseHeard
    | Rejected
    | Command
    | Asked
    | Dropped
    | Cancelled
    | Slept
    | Woke
    | AudioLost
    | Result
    | CallStarted
    | CallEnded
    | Fault
    | Recovered
    | Loaded
    | Ready
    | Heartbeat
    | Level
    | Status
)


def kind(event: Event) -> str:
    """The event's `type`, which is also its topic on the event socket."""
    return str(event.__struct_config__.tag)


def encode(message: msgspec.Struct) -> bytes:
    """One line of JSON. A numpy scalar is written as the number that it holds."""
    return msgspec.json.encode(message, enc_hook=float)


def decode(line: bytes | str) -> AnyEvent:
    return msgspec.json.decode(line, type=AnyEvent)
