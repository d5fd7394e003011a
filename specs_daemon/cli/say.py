"""`specs say`: give a command, answer a question or end an urgent call, without a voice."""

from __future__ import annotations

import argparse

from specs_daemon import config, events
from specs_daemon.bus import client, requests
from specs_daemon.cli import tell
from specs_daemon.errors import SpecsError
from specs_daemon.wording import describe

PATIENCE_S = requests.ANSWER_S + 3


def configure(parser: argparse.ArgumentParser) -> None:
    config.add_option(parser)
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("words", metavar="COMMAND", nargs="*", default=[], help="such as: lamp on")
    for flag, request, summary in [
        ("--yes", requests.Answer(True), "confirm the command that is waiting"),
        ("--no", requests.Answer(False), "refuse the command that is waiting"),
        ("--end-call", requests.EndCall(), "end every urgent call"),
    ]:
        what.add_argument(flag, dest="request", action="store_const", const=request, help=summary)


def main(options: argparse.Namespace) -> int:
    """Exits with an error if the command failed, or if nothing was listening for it."""
    settings, text = config.load(options.config), " ".join(options.words)
    if len(text) > config.LONGEST_COMMAND or not text.isprintable() and not settings.command(text):
        raise SpecsError(f"That is not a command. They are listed in {settings.file}")
    with client.Subscriber.events(settings, "status", "result") as news:
        if client.running(settings):
            news.receive(5)  # the status that greets a subscriber, after which no result can be missed
        reply = client.ask(settings, options.request or requests.Say(text))
        for event in reply.events:
            _show(event)
        if isinstance(options.request, requests.EndCall):
            tell("The urgent call was ended.")
        if not options.request and [type(event) for event in reply.events] == [events.Dropped]:
            return 1
        if any(isinstance(event, events.Command) for event in reply.events):
            while event := news.receive(PATIENCE_S):
                if isinstance(event, events.Result) and event.id == reply.id:
                    _show(event)
                    return 0
            raise SpecsError("SPECS did not say how the command went. Check it with: specs status")
    return 0


def _show(event: events.Event) -> None:
    if isinstance(event, events.Result) and event.outcome == "failed":
        raise SpecsError(describe(event))
    if sentence := describe(event):
        tell(sentence)
