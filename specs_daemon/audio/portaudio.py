"""Sound devices by name. PortAudio can hang for good, so only expendable child processes touch it."""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from specs_daemon.errors import SpecsError
from specs_daemon.units import RATE
from specs_daemon.words import key

Device = Mapping[str, Any]  # as sounddevice describes one
Direction = Literal["input", "output"]

NOUNS = {"input": "microphone", "output": "speaker"}
SOUND_CARDS = Path("/dev/snd")
SURVEY_S = 10


def library() -> Any:
    try:
        import sounddevice
    except OSError:
        raise SpecsError("PortAudio is not installed. Install it with: sudo apt install libportaudio2") from None
    except Exception as error:  # its own class of error, which cannot be named without it
        raise SpecsError(f"The sound system cannot be reached ({error}). Restart the box.") from None
    return sounddevice


def devices(direction: Direction) -> list[Device]:
    """Those that can be opened now, with the default one first."""
    sounddevice = library()
    usable = [device for device in sounddevice.query_devices() if device[f"max_{direction}_channels"]]
    return sorted(usable, key=lambda device: device["index"] != sounddevice.default.device[direction])


def survey(direction: Direction) -> list[Device]:
    """`devices`, asked of a child process, so that it is safe anywhere. Finding none raises SpecsError."""
    command = [sys.executable, "-P", "-m", __name__, direction]
    try:
        found = json.loads(subprocess.run(command, capture_output=True, timeout=SURVEY_S).stdout)
    except (subprocess.TimeoutExpired, ValueError):
        raise SpecsError("The sound system does not answer. Restart the box.") from None
    if isinstance(found, str):
        raise SpecsError(found)
    choose(found, None, direction)
    return found


def lasting_name(name: str) -> str:
    """Without ALSA's card number, which changes from one boot to the next."""
    return re.sub(r"\s*\((plug)?hw:\d+,\d+\)", "", name)


def choose(found: list[Device], name: str | None, direction: Direction) -> Device:
    """The one with that name or part of a name, or else the first."""
    noun = NOUNS[direction]
    if not found:
        raise SpecsError(f"No {noun} was found. {_why_none()}")
    if name is None:
        return found[0]
    wanted = key(lasting_name(name))
    alike = [device for device in found if wanted in key(lasting_name(device["name"]))]
    same = [device for device in alike if wanted == key(lasting_name(device["name"]))]
    for matches in (alike, same, [device for device in same if key(name) == key(device["name"])]):
        if len(matches) == 1:
            return matches[0]
    if alike:
        raise SpecsError(f'"{name}" could be any of {_names(alike)}. Write more of the {noun}\'s name.')
    raise SpecsError(f'No {noun} is called "{name}". Plug it in, or choose from {_names(found)}.')


def open_stream(
    device: Device, direction: Direction, channel_counts: Iterable[int], block_s: float, **more: Any
) -> Any:
    """A stream of 16-bit samples, at our own rate if the device offers it."""
    sounddevice = library()
    kind = sounddevice.RawInputStream if direction == "input" else sounddevice.RawOutputStream
    for channels in channel_counts:
        for rate in dict.fromkeys([RATE, int(device["default_samplerate"]), 48_000, 44_100]):
            with suppress(sounddevice.PortAudioError):
                return kind(rate, round(rate * block_s), device["index"], channels, "int16", **more)
    raise SpecsError(f'The {NOUNS[direction]} "{device["name"]}" cannot be opened. Close any program that is using it.')


def spawn(module: str, *arguments: str, **options: Any) -> subprocess.Popen[bytes]:
    """Run one of our modules as a child whose output can be read without blocking."""
    child = subprocess.Popen(
        [sys.executable, "-P", "-m", f"{__package__}.{module}", *arguments],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,  # ALSA complains of every device that it probes
        process_group=0,  # Ctrl-C is for the parent
        **options,
    )
    for pipe in (child.stdin, child.stdout):
        os.set_blocking(pipe.fileno(), False)  # type: ignore[union-attr]
    return child


def dismiss(child: subprocess.Popen[bytes], patience_s: float = 0.0) -> None:
    """End a child from `spawn`, without waiting long for one that is stuck in the kernel."""
    child.stdin.close()  # type: ignore[union-attr]
    with suppress(subprocess.TimeoutExpired):
        child.wait(patience_s)
    child.kill()
    child.stdout.close()  # type: ignore[union-attr]
    with suppress(subprocess.TimeoutExpired):
        child.wait(0.5)


def _names(found: list[Device]) -> str:
    return ", ".join(f'"{device["name"]}"' for device in found)


def _why_none() -> str:
    if any(not os.access(node, os.R_OK | os.W_OK) for node in SOUND_CARDS.glob("pcm*")):
        return "This user may not use the sound card. Allow it with: sudo usermod -aG audio USER, then restart the box."
    return (
        "Plug one in, and close any program that is using it. If it works only while someone is logged in, "
        "run SPECS as that user's service, and: loginctl enable-linger"
    )


if __name__ == "__main__":
    try:
        print(json.dumps(devices("input" if sys.argv[1] == "input" else "output")), flush=True)
    except SpecsError as error:
        print(json.dumps(str(error)), flush=True)
    os._exit(0)  # an orderly exit would wait for PortAudio
