"""What can be asked on the control socket, and the replies. Each is one frame of JSON with a `type`.

The reply is Accepted unless a request says otherwise, or Refused.
"""

from __future__ import annotations

from typing import Annotated

from msgspec import Meta, Struct

from specs_daemon.events import AnyEvent, PhraseHeard, Rejected, Status, WordHeard

LARGEST_REQUEST = 8192  # bytes
ANSWER_S = 15.0  # how long a command waits for its Acknowledge
LEASE_S = 3.0  # how long a Record holds the microphone


class Request(Struct, tag_field="type", frozen=True, forbid_unknown_fields=True):
    pass


class GetStatus(Request, tag="status", frozen=True):
    """The reply is a Status."""


class Perishable(Request, frozen=True, kw_only=True):
    """A request that must not act once its sender has given up, as when it has waited on a frozen daemon."""

    expires: float | None = None  # Unix seconds, after which it is refused. `client.ask` fills it in.


class Say(Perishable, tag="say", frozen=True):
    """Give a command, or say one of the dialogue's words, without a voice. It works asleep too."""

    command: str


class Answer(Perishable, tag="answer", frozen=True):
    """Answer the question that is being asked. Refused if there is none, so one switch can try this and then Say."""

    yes: bool = True


class EndCall(Perishable, tag="end_call", frozen=True):
    """End one urgent call, or all of them. Refused if there is none."""

    id: str | None = None


class Acknowledge(Request, tag="acknowledge", frozen=True):
    """Say how a command went, so that the user hears it. An urgent call may fail first and succeed later."""

    id: str
    ok: bool | None  # None: this subscriber has nothing to do for that command
    detail: str = ""  # shown to people: no secrets


class Speaking(Request, tag="speaking", frozen=True):
    """The box itself will sound for at most this long, and must not hear itself. Send 0 when it has finished."""

    seconds: Annotated[float, Meta(ge=0, le=60)]


class Record(Request, tag="record", frozen=True):
    """Take or renew the lease on the microphone. The reply is a Recorded, and comes at once: ask again in 50 ms.

    Only urgent commands work during a lease. It lapses LEASE_S after the last Record, and others are refused till then.
    """

    holder: str  # any text that no other client would choose
    prompt: str = ""  # the word being asked for, which will not set off an urgent command


class Release(Request, tag="release", frozen=True):
    """Give the lease back."""

    holder: str


class Recall(Request, tag="recall", frozen=True):
    """The reply is a Recalled: the last few sounds, which the daemon keeps in memory only."""

    after: int = 0  # only those with a higher `number`


class Reply(Struct, tag_field="type", frozen=True):
    pass


class Accepted(Reply, tag="accepted", frozen=True):
    id: str | None = None  # of the command that a Say or an Answer sent
    events: tuple[AnyEvent, ...] = ()  # what it led to at once


class Refused(Reply, tag="refused", frozen=True):
    message: str


class Recorded(Reply, tag="recorded", frozen=True):
    audio: bytes  # float32 samples at RATE since the last Record
    microphone: str


class Sound(Struct, frozen=True):
    """Something that was heard or rejected."""

    number: int  # counts up from 1
    time: float  # Unix seconds
    event: WordHeard | PhraseHeard | Rejected
    clips: tuple[bytes, ...]  # float32 samples at RATE, with some silence around: one for each word of a phrase
    command: str | None = None  # the id of the command that it led to


class Recalled(Reply, tag="recalled", frozen=True):
    sounds: tuple[Sound, ...]  # oldest first


AnyRequest = GetStatus | Say | Answer | EndCall | Acknowledge | Speaking | Record | Release | Recall
AnyReply = Accepted | Refused | Status | Recorded | Recalled
