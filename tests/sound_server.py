"""A private PulseAudio server: a real PortAudio microphone and speaker, with no hardware.


with SoundServer(rate=48_000) as server:
    process = subprocess.Popen(command, env=os.environ | server.env)
    server.play(audio)           # into the microphone; returns when it has been played
    server.wait_for_cue("done")  # from the speaker
"""

import itertools
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import soxr
from ports import accepts

from specs_daemon.audio import cues
from specs_daemon.units import RATE

ROOM_TONE_DB = -54  # a real microphone never gives exact zeros; and the room tone of a scene must hardly add to it


def wait_until(condition, timeout_s=60):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return value


class SoundServer:
    """With `echo`, the microphone hears the speaker. Without `room_tone`, it is muted whenever nothing is played.

    The microphone has two names, "default" and "studio".
    """

    def __init__(self, rate=RATE, channels=1, echo=False, room_tone=True):
        self.rate, self.channels, self._room_tone = rate, channels, room_tone
        self.folder = Path(tempfile.mkdtemp(prefix="pulse"))  # short, for the socket's sake
        self._output = "mic" if echo else "spk"
        self._processes = []
        self._cues_seen = 0
        (self.folder / "client.conf").write_text("autospawn = no\nenable-shm = no\n")
        (self.folder / "alsa.conf").write_text(
            'pcm.default { type asym\n capture.pcm { type pulse device "mic.monitor" }\n'
            f' playback.pcm {{ type pulse device "{self._output}" }} }}\n'
            'pcm.studio { type asym capture.pcm { type pulse device "mic.monitor" } }\n'
        )
        self.env = {
            "PULSE_SERVER": f"unix:{self.folder}/s",
            "PULSE_COOKIE": f"{self.folder}/cookie",
            "PULSE_CLIENTCONFIG": f"{self.folder}/client.conf",
            "ALSA_CONFIG_PATH": f"{self.folder}/alsa.conf",
        }

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def start(self, muted=False):
        """Plug the microphone in."""
        folder = self.folder
        (folder / "s").unlink(missing_ok=True)
        sink = "module-null-sink format=s16le norewinds=1"
        self._server = self._spawn(
            "pulseaudio",
            *["-n", "--daemonize=no", "--exit-idle-time=-1", "--use-pid-file=no", "--disable-shm"],
            *["--realtime=no", "--high-priority=no"],
            *[
                "-L",
                f"{sink} sink_name=mic rate={self.rate} channels={self.channels} channel_map={_map(self.channels)}",
            ],
            *["-L", f"{sink} sink_name=spk rate={RATE} channels=1"],
            *["-L", f"module-native-protocol-unix socket={folder}/s auth-anonymous=1"],
            env={
                "HOME": str(folder),
                "XDG_RUNTIME_DIR": str(folder),
                "DBUS_SESSION_BUS_ADDRESS": f"unix:path={folder}/no",
            },
        )
        wait_until(lambda: accepts(socket.AF_UNIX, str(folder / "s")))
        with (folder / "speaker.raw").open("ab") as recording:
            earlier = recording.tell()
            self._spawn("parec", "-d", f"{self._output}.monitor", *self._format(RATE, 1), stdout=recording)
        wait_until(lambda: (folder / "speaker.raw").stat().st_size > earlier)  # or the first cue could be missed
        if muted:
            self.mute()
        if self._room_tone:
            with Path("/dev/urandom").open("rb") as noise:
                volume = round(65_536 * (10 ** (ROOM_TONE_DB / 20) * 3**0.5) ** (1 / 3))  # PulseAudio's scale is cubic
                self._spawn("pacat", "-d", "mic", f"--volume={volume}", *self._format(), stdin=noise)

    def stop(self):
        """Unplug it."""
        while self._processes:
            process = self._processes.pop(0)
            process.kill()
            process.wait()

    def freeze(self):
        self._server.send_signal(signal.SIGSTOP)

    def thaw(self):
        self._server.send_signal(signal.SIGCONT)

    def mute(self, muted=True):
        self._spawn("pactl", "set-source-mute", "mic.monitor", str(int(muted))).wait()

    def play(self, audio, wait=True, channel=None):
        """`audio` is float at RATE. It goes to every channel, or to one counted from 1."""
        audio = audio if self.rate == RATE else soxr.resample(audio, RATE, self.rate)
        frames = np.zeros((len(audio), self.channels), "<i2")
        frames[:, slice(None) if channel is None else [channel - 1]] = np.clip(audio, -1, 1)[:, None] * 32_767
        with tempfile.TemporaryFile() as file:
            file.write(frames.tobytes())
            file.seek(0)
            process = self._spawn("pacat", "-d", "mic", *self._format(), stdin=file)
        if wait:
            process.wait()
        return process

    def speaker(self):
        """Everything that has come out of the speaker, as float at RATE."""
        recording = (self.folder / "speaker.raw").read_bytes()
        return np.frombuffer(recording[: len(recording) // 2 * 2], "<i2") / np.float32(32_768)

    def cues(self):
        """The names of the cues that have come out of the speaker, in order, told apart by their notes."""
        pitches = np.array(sorted({hertz for notes in cues.CUES.values() for hertz, _ in notes if hertz}))
        audio, size = self.speaker(), RATE // 50
        frames = audio[: len(audio) // size * size].reshape(-1, size)
        frames = frames[frames.std(axis=1) > 0.02]
        waves = np.exp(2j * np.pi * np.outer(np.arange(size), pitches) / RATE)
        purity = np.abs(frames @ waves) ** 2 / (size / 2 * np.sum(frames**2, axis=1, keepdims=True))
        heard = _runs(pitches[purity.argmax(axis=1)[purity.max(axis=1) > 0.7]])
        tunes = {name: _runs(hertz for hertz, _ in notes if hertz) for name, notes in cues.CUES.items()}
        names = []
        while heard:
            fits = [name for name, tune in tunes.items() if heard[: len(tune)] == tune]
            name = max(fits, key=lambda name: len(tunes[name]), default=None)
            names += [name] if name else []
            heard = heard[len(tunes[name]) if name else 1 :]
        return names

    def wait_for_cue(self, name):
        """Wait for one that comes after the last one waited for."""
        wait_until(lambda: name in self.cues()[self._cues_seen :])
        self._cues_seen = self.cues().index(name, self._cues_seen) + 1

    def forget_cues(self):
        self._cues_seen = len(self.cues())

    def _format(self, rate=None, channels=None):
        return [
            *["--raw", "--format=s16le", "--latency-msec=50"],
            *[f"--rate={rate or self.rate}", f"--channels={channels or self.channels}"],
            f"--channel-map={_map(channels or self.channels)}",
        ]

    def _spawn(self, *command, env=None, **streams):
        process = subprocess.Popen(
            command, env=os.environ | self.env | (env or {}), stderr=subprocess.DEVNULL, **streams
        )
        self._processes.append(process)
        return process


def _map(channels):
    """In ALSA's order, so that no channel is mixed into another."""
    positions = ["front-left", "front-right", "rear-left", "rear-right", "front-center", "lfe"]
    return "mono" if channels == 1 else ",".join(positions[:channels])


def _runs(values):
    return [value for value, _ in itertools.groupby(values)]
