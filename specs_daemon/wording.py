"""Events and states in plain words."""

from __future__ import annotations

from specs_daemon import events

STATES = {
    "starting": "SPECS is starting, and is not listening yet.",
    "listening": "SPECS is listening.",
    "asleep": "SPECS is asleep: only the wake word and urgent commands work.",
    "recording": "SPECS is recording takes: only urgent commands work.",
    "deaf": "SPECS CANNOT HEAR.",
}


def counted(count: int, noun: str) -> str:
    """Such as "1 take" and "3 takes"."""
    return f"{count} {noun}{'s' * (count != 1)}"


def describe(event: events.Event) -> str | None:
    """A sentence, for the events that a person wants to read about."""
    match event:
        case events.Command(repeat=0):
            return f'Command: "{event.command}".'
        case events.Rejected():
            return f'Not understood: something like "{event.best}", but {event.reason}.'
        case events.Dropped():
            return f'Not sent: "{event.command}", because {event.reason}.'
        case events.Result(outcome="failed"):
            return f'Failed: "{event.command}": {event.detail or "no reason was given"}'
        case events.Result(outcome="done"):
            return f'Done: "{event.command}".'
        case events.Asked():
            return f'Waiting for a yes or a no to "{event.command}".'
        case events.Cancelled():
            return "Cancelled."
        case events.Slept():
            return "Asleep."
        case events.Woke():
            return "Awake."
        case events.CallStarted():
            return f'Urgent call: "{event.command}".'
        case events.CallEnded():
            return f'The urgent call "{event.command}" was ended.'
        case events.AudioLost():
            return f"Dropped {event.seconds:.1f} seconds of sound."
        case events.Fault():
            return f"Fault: {event.message}"
        case events.Recovered():
            return f"The {event.part} is in order again."
        case events.Loaded():
            return f"Loaded {counted(len(event.commands), 'command')} and {counted(len(event.words), 'word')}."
        case events.Ready():
            return f'Ready: listening on "{event.microphone}".'
    return None
