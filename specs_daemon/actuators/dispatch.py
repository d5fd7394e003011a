"""Runs actions: in order within a command, in order on each device, and otherwise side by side."""

from __future__ import annotations

import logging
import threading
import time
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from specs_daemon.actuators.action import Action, Job
from specs_daemon.actuators.journal import Journal
from specs_daemon.errors import SpecsError

PATIENCE_S = 1.0  # the longest that one device's trouble may hold up another's command, or an urgent call
ATTEMPT_S = 30.0  # the life of one attempt at an urgent action
RETRY_S = (0.5, 1.0, 2.0, 5.0)  # between attempts; the last goes on

log = logging.getLogger(__name__)

Report = Callable[[list[str]], object]  # is given the problems: none means done


def spawn(function: Callable[..., object], *arguments: object) -> None:
    threading.Thread(target=function, args=arguments, daemon=True).start()


@dataclass(eq=False)
class Turn:
    """An action's place in its device's queue."""

    action: Action
    ahead: list[Turn]
    claim: threading.Lock = field(default_factory=threading.Lock)  # taken once: to run it, or to overtake it
    due: threading.Event = field(default_factory=threading.Event)  # its command has got as far as this
    over: threading.Event = field(default_factory=threading.Event)


class Dispatcher:
    """Its methods return at once, and places in the queues are taken in the order of the calls."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._queues: dict[str, list[Turn]] = {}
        self._lock = threading.Lock()

    def once(self, job: Job, actions: Sequence[Action], report: Report) -> None:
        """Try each action once, and go on past a failure: a dead lamp must not leave the heater on."""
        turns = [self._queue(action, due=not number) for number, action in enumerate(actions)]
        spawn(lambda: report([problem for turn in turns if (problem := self._take(turn, job))]))

    def insist(
        self, call_id: str, command: str, actions: Sequence[Action], report: Report, ended: threading.Event
    ) -> None:
        """Try each action until it gets through, or until `ended` is set.

        Reports the first failure, and then the outcome.
        """
        warned = threading.Lock()
        turns = [self._queue(action, due=True) for action in actions]
        problems: list[str] = []

        def pursue(turn: Turn, key: str) -> None:
            action, attempts = turn.action, 0
            while key not in self._journal.entries:
                if action.toggles:  # written first, in case we die in the act
                    self._journal.record(key, f"{action.device}: interrupted, and a toggle is not tried again")
                problem = self._take(turn, Job(command, time.time() + ATTEMPT_S))
                if not problem or action.toggles:
                    self._journal.record(key, problem and f"{action.device}: failed, and a toggle is not tried again")
                    break
                if warned.acquire(blocking=False):
                    report([f"{problem} Still trying."])
                if ended.wait(RETRY_S[min(attempts, len(RETRY_S) - 1)]):
                    problems.append(problem)
                    return
                turn, attempts = self._queue(action, due=True), attempts + 1
            turn.over.set()
            if problem := self._journal.entries.get(key):
                problems.append(problem)

        def pursue_all() -> None:
            threads = []
            for number, turn in enumerate(turns):
                threads.append(threading.Thread(target=pursue, args=(turn, f"{call_id} {number}"), daemon=True))
                threads[-1].start()
                turn.over.wait(PATIENCE_S)
            for thread in threads:
                thread.join()
            report(problems)

        spawn(pursue_all)

    def _queue(self, action: Action, due: bool) -> Turn:
        """A turn that is `due` from the start is never overtaken."""
        with self._lock:
            ahead = [turn for turn in self._queues.get(action.device, []) if not turn.over.is_set()]
            turn = Turn(action, ahead)
            self._queues[action.device] = [*ahead, turn]
        if due:
            turn.due.set()
        return turn

    def _take(self, turn: Turn, job: Job) -> str | None:
        """Wait for the device, run the action, and return what went wrong."""
        turn.due.set()
        try:
            if not turn.claim.acquire(blocking=False):
                raise SpecsError("a later command reached it first.")
            patience = time.monotonic() + PATIENCE_S
            for earlier in turn.ahead:
                if not earlier.due.wait(patience - time.monotonic()) and earlier.claim.acquire(blocking=False):
                    earlier.over.set()  # it is stuck behind another device, and must not come after us
                else:
                    earlier.over.wait(job.time_left())
                    patience = time.monotonic() + PATIENCE_S  # that wait was for our own device
            job.time_left()
            turn.action.run(job)
        except SpecsError as error:
            return f"{turn.action.device}: {error}"
        except Exception as error:  # our own bug: the user still hears "failed". Its message might hold a secret.
            log.error("%s\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
            return f"{turn.action.device}: an unexpected {type(error).__name__}."
        finally:
            turn.ahead.clear()
            turn.over.set()
        return None
