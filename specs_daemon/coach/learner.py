"""The process that learns from a daemon's commands, on the public sockets. The daemon never waits for it."""

from __future__ import annotations

import logging
import math
import os
import select
import subprocess
import sys
import time
from pathlib import Path

from specs_daemon import config as configuration
from specs_daemon.bus import client
from specs_daemon.bus.requests import Recall
from specs_daemon.coach.lessons import Lesson, Lessons, is_confident
from specs_daemon.config import Config
from specs_daemon.dialogue.phrasebook import Phrasebook
from specs_daemon.errors import SpecsError
from specs_daemon.events import PhraseHeard
from specs_daemon.profile.store import Profile

FOLLOWED = ("heartbeat", "phrase", "command", "call_started", "cancelled", "dropped", "asleep", "awake", "asked")
FIRST_PAUSE_S, LONGEST_PAUSE_S = 2.0, 600.0  # before it is started again; the pause doubles while it keeps failing

log = logging.getLogger(__name__)


class Learner:
    """The daemon's handle on that process, which runs only while the profile's owner consents."""

    def __init__(self) -> None:
        self._child: subprocess.Popen[bytes] | None = None
        self._config: Config | None = None
        self._pause_s, self._retry_at, self._failed_at = 0.0, math.inf, -math.inf

    def use(self, config: Config) -> None:
        """Call this whenever a configuration and a profile have been loaded."""
        before, self._config, self._retry_at = self._config, config, math.inf
        if before and before.profile != config.profile:
            self.close()
        try:
            allowed = Profile(config.profile).manifest().may_learn
            if self._child and not (allowed and self._child.poll() is None):
                self.close()
            if allowed and not self._child:
                command = [sys.executable, "-P", "-m", __name__, str(config.file)]
                self._child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=sys.stderr, process_group=0)
        except (SpecsError, OSError) as error:
            log.warning("Learning cannot start: %s", error)
            self._retry_at = time.monotonic() + LONGEST_PAUSE_S

    def watch(self, now: float) -> None:
        """Call this every second, with the monotonic time. A process that has died is started again after a pause."""
        if self._child and (status := self._child.poll()) is not None:
            self.close()
            again = now - self._failed_at < self._pause_s + LONGEST_PAUSE_S
            self._pause_s = min(2 * self._pause_s, LONGEST_PAUSE_S) if again else FIRST_PAUSE_S
            self._failed_at, self._retry_at = now, now + self._pause_s
            log.warning("Learning has stopped, with status %d. It starts again in %d s.", status, self._pause_s)
        elif self._config and now >= self._retry_at:
            self.use(self._config)

    def close(self) -> None:
        """An update that is cut short changes nothing."""
        if self._child:
            with self._child as child:
                child.kill()
            self._child = None


def follow(config: Config) -> None:
    """Until standard input closes, as it does however the daemon ends."""
    lessons, greeted = Lessons(), False
    with client.Subscriber.events(config, *FOLLOWED) as news:
        while not select.select([sys.stdin], [], [], 0)[0]:
            if (event := news.receive(1)) is None:
                continue
            if not greeted:
                log.info("Learning from confident commands.")
                greeted = True
            try:
                if isinstance(event, PhraseHeard):
                    _offer(lessons, configuration.load(config.file), event)
                lessons.note(event)
                if (due := lessons.due(event.t)) and not _learn(Profile(config.profile), due):
                    lessons.skip_rest()
            except SpecsError as error:
                log.warning("Nothing was learned. %s", error)


def _offer(lessons: Lessons, config: Config, phrase: PhraseHeard) -> None:
    from specs_daemon.coach.sounds import clips

    book = Phrasebook(config, Profile(config.profile).manifest().words)
    if phrase.words in book.meanings and is_confident(phrase, book.sensitivity(phrase.words)):
        for sound in client.ask(config, Recall()).sounds:
            if sound.event == phrase:
                lessons.offer(Lesson(phrase, clips(sound)))


def _learn(profile: Profile, lessons: list[Lesson]) -> bool:
    from specs_daemon.coach.learning import learn

    if words := learn(profile, lessons):
        log.info("Learned a take of: %s. To undo it: specs takes %s --changes", ", ".join(words), profile.quoted)
    return bool(words)


if __name__ == "__main__":
    os.nice(19)
    logging.basicConfig(format="%(message)s", level=logging.INFO)
    try:
        follow(configuration.load(Path(sys.argv[1])))
    except SpecsError as error:
        sys.exit(f"Learning cannot start: {error}")
