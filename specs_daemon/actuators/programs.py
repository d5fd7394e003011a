"""Running a program from a list of arguments, never through a shell; and infrared, which is LIRC's `irsend`."""

from __future__ import annotations

import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, Struct

from specs_daemon.actuators.action import TIMEOUT_S, Job, Timeout, is_toggle
from specs_daemon.actuators.template import Secrets, public
from specs_daemon.config.reader import Setting
from specs_daemon.errors import SpecsError

PACKAGES = {"irsend": "lirc", "cec-ctl": "v4l-utils", "cec-client": "cec-utils", "espeak-ng": "espeak-ng"}
PRIVATE = ("NOTIFY_SOCKET", "WATCHDOG_USEC", "WATCHDOG_PID")  # systemd's line to the bridge alone


def find(name: str, setting: Setting) -> str:
    """The program's whole path. One with a slash is taken from the configuration's folder."""
    if found := shutil.which(setting.file.absolute().parent / name if "/" in name else name):
        return str(found)
    if name in PACKAGES:
        raise setting.error(f"{name} is not installed. Install it with: sudo apt install {PACKAGES[name]}")
    if " " in name:
        raise setting.error("there is no shell here. Write the program and its arguments as a list: [NAME, ONE, TWO]")
    raise setting.error(f'there is no program "{name}" that this user can run. Check its path and its permissions.')


@contextmanager
def child(arguments: Sequence[str], name: str, **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    """A running program, to be waited for. If the wait fails, it is killed along with whatever it started."""
    environment = {variable: value for variable, value in os.environ.items() if variable not in PRIVATE}
    with tempfile.TemporaryFile() as output:  # a pipe would be held open by what it leaves in the background
        streams: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
        try:
            process = subprocess.Popen(arguments, env=environment, start_new_session=True, **streams | options)
        except OSError as error:
            raise SpecsError(f"{name} cannot be run: {error.strerror}. Check the file and its permissions.") from None
        with process:
            try:
                yield process
            except subprocess.TimeoutExpired:
                raise SpecsError(f"{name} did not finish in time, and was stopped.") from None
            finally:
                if process.poll() is None:
                    with suppress(ProcessLookupError):
                        os.killpg(process.pid, signal.SIGKILL)
        if process.returncode:
            output.seek(max(0, output.seek(0, os.SEEK_END) - 4096))
            lines = [line for line in output.read().decode(errors="replace").splitlines() if line.strip()]
            raise SpecsError(f"{name} failed with status {process.returncode}. {' '.join(lines[-2:])}".strip())


def execute(arguments: Sequence[str], timeout_s: float = TIMEOUT_S, **options: Any) -> None:
    with child(arguments, Path(arguments[0]).name, **options) as process:
        process.wait(timeout_s)


class ProgramSettings(Struct, frozen=True, kw_only=True):
    arguments: list[Setting]
    timeout: Timeout = TIMEOUT_S


class Program:
    def __init__(self, setting: Setting, secrets: Secrets) -> None:
        given = (
            setting.read(ProgramSettings)
            if setting.shape == "mapping"
            else ProgramSettings(arguments=setting.read(list[Setting]))
        )
        if not given.arguments:
            raise setting.error("name the program and its arguments, such as [cec-ctl, --to, 0, --standby].")
        name, *self._arguments = (public(argument, secrets) for argument in given.arguments)
        self._setting, self._timeout_s, self._program = setting, given.timeout, find(name.text, setting)
        self.device = name.text
        self.toggles = is_toggle(name.text, *(argument.text for argument in self._arguments))

    def run(self, job: Job) -> None:
        if job.command.startswith("-") and any(each.text.startswith("{command}") for each in self._arguments):
            raise SpecsError('the command begins with "-", so the program would take it for an option. Rename it.')
        arguments = [argument.fill(job.command) for argument in self._arguments]
        execute([self._program, *arguments], self._timeout_s, cwd=self._setting.file.absolute().parent)

    def check(self) -> None:
        find(self.device, self._setting)


class InfraredSettings(Struct, frozen=True, kw_only=True):
    remote: str
    key: list[str]
    times: Annotated[int, Meta(ge=1, le=20)] = 1
    socket: Path = Path("/run/lirc/lircd")

    def __post_init__(self) -> None:
        if not self.key or not all(len(name.split()) == 1 and name.isprintable() for name in (self.remote, *self.key)):
            raise ValueError("write the remote and each key as LIRC names them, without spaces, such as KEY_POWER.")


class Infrared:
    toggles = True  # nothing tells us which keys do

    def __init__(self, setting: Setting) -> None:
        self._given = setting.read(InfraredSettings)
        self._irsend = [find("irsend", setting), f"--device={self._given.socket}", "--"]
        self.device = self._given.remote

    def run(self, job: Job) -> None:
        for key in self._given.key * self._given.times:
            job.time_left()
            self._send("SEND_ONCE", key)

    def check(self) -> None:
        for key in self._given.key:
            self._send("LIST", key)

    def _send(self, verb: str, key: str) -> None:
        try:
            execute([*self._irsend, verb, self._given.remote, key])
        except SpecsError as error:
            raise SpecsError(
                f'{error} Check that lircd runs, and see its keys with: irsend LIST {self.device} ""'
            ) from None
