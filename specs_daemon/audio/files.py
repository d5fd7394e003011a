"""Recordings on disk, as mono float32 at RATE: WAV, FLAC, Ogg and MP3 of any rate, width and channel count."""

from __future__ import annotations

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import soundfile
import soxr

from specs_daemon.errors import SpecsError
from specs_daemon.units import LONGEST_TAKE_S, RATE

LOWEST_RATE = 4_000  # under this, no speech is left


def read_audio(path: str | Path) -> np.ndarray:
    """A whole recording's loudest channel, without its DC offset. One past LONGEST_TAKE_S is refused unread."""
    with _opened(path) as sound:
        rate = sound.samplerate
        most = int(LONGEST_TAKE_S * rate)
        channels = _read(sound, most + 1)
    if len(channels) > most:
        raise SpecsError(f"{path} is longer than {LONGEST_TAKE_S:g} seconds. Cut it down to one word.")
    if not len(channels):
        return np.zeros(0, np.float32)
    audio = channels[:, np.argmax(_powers(channels))]
    audio = audio - np.float32(audio.mean(dtype=np.float64))
    if (peak := np.abs(audio).max()) > 4:  # floats saved on an integer scale
        audio /= 2 * peak
    return audio if rate == RATE else soxr.resample(audio, rate, RATE)


def read_blocks(path: str | Path, block_s: float = 1.0) -> Iterator[np.ndarray]:
    """A recording of any length, in pieces of about `block_s`, from the channel that has been loudest so far."""
    with _opened(path) as sound:
        resampler = soxr.ResampleStream(sound.samplerate, RATE, 1)
        energies = np.zeros(sound.channels)
        while len(channels := _read(sound, max(1, int(block_s * sound.samplerate)))):
            if sound.channels > 1:
                energies += _powers(channels)
            block = np.ascontiguousarray(channels[:, np.argmax(energies)])
            yield block if sound.samplerate == RATE else resampler.resample_chunk(block)
        if sound.samplerate != RATE:
            yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)


def wav_bytes(audio: np.ndarray) -> bytes:
    """A WAV file that holds exactly these samples."""
    buffer = io.BytesIO()
    soundfile.write(buffer, audio, RATE, "FLOAT", format="WAV")
    return buffer.getvalue()


def read_exactly(path: Path) -> np.ndarray:
    """The samples that `wav_bytes` was given."""
    with _opened(path) as sound:
        return _read(sound, int(LONGEST_TAKE_S * RATE) + RATE)[:, 0]


@contextmanager
def _opened(path: str | Path) -> Iterator[soundfile.SoundFile]:
    try:
        with Path(path).open("rb") as file, soundfile.SoundFile(os.dup(file.fileno())) as sound:
            if sound.samplerate < LOWEST_RATE:
                raise SpecsError(f"{path} has only {sound.samplerate} samples a second. Record it again at 16000.")
            yield sound
    except OSError as error:
        raise SpecsError(f"{path} cannot be opened: {error.strerror}. Check its name and permissions.") from None
    except soundfile.LibsndfileError:
        raise SpecsError(f"{path} is damaged or is not a recording. Save it as WAV, FLAC, Ogg or MP3.") from None


def _read(sound: soundfile.SoundFile, frames: int) -> np.ndarray:
    channels = sound.read(frames, "float32", always_2d=True)
    channels[~np.isfinite(channels)] = 0
    return channels


def _powers(channels: np.ndarray) -> list[float]:
    return [float(channel.var(dtype=np.float64)) for channel in channels.T]
