import struct

import numpy as np
import pytest
import soundfile
import soxr

from specs_daemon.audio.files import read_audio, read_blocks, read_exactly
from specs_daemon.errors import SpecsError
from specs_daemon.units import LONGEST_TAKE_S, RATE


@pytest.fixture
def word(demo_takes):
    return demo_takes["radio"][0]


def likeness(heard, said):
    """1 for the same waveform at the same level."""
    size = min(len(heard), len(said))
    return 1 - np.sum((heard[:size] - said[:size]) ** 2) / np.sum(said**2)


@pytest.mark.parametrize(
    ("name", "kind", "width", "rate"),
    [
        ("a.wav", "WAV", "PCM_U8", 11_025),
        ("a.WAV", "WAV", "PCM_16", 44_100),
        ("a.wav", "WAVEX", "PCM_24", 96_000),
        ("a.wav", "WAV", "DOUBLE", 48_000),
        ("a.wav", "WAV", "ULAW", 16_000),
        ("première prise.FLAC", "FLAC", "PCM_24", 22_050),
        ("a.ogg", "OGG", "VORBIS", 44_100),
        ("a.opus", "OGG", "OPUS", 48_000),
        ("a.MP3", "MP3", "MPEG_LAYER_III", 44_100),
        ("really an mp3.wav", "MP3", "MPEG_LAYER_III", 16_000),
    ],
)
def test_any_format_rate_and_width_gives_the_same_sound(tmp_path, word, name, kind, width, rate):
    soundfile.write(tmp_path / name, soxr.resample(word, RATE, rate), rate, width, format=kind)
    for audio in (read_audio(tmp_path / name), np.concatenate(list(read_blocks(tmp_path / name, 0.13)))):
        assert audio.dtype == np.float32
        assert abs(len(audio) - len(word)) < 5
        assert likeness(audio, word) > 0.95


@pytest.mark.parametrize("gains", [(1, 0), (0, 1), (1, -1), (0, 0, 0, 0, 1, 0)])
def test_a_dead_or_inverted_channel_costs_nothing(tmp_path, word, gains):
    soundfile.write(tmp_path / "a.wav", np.outer(word, gains), RATE)
    assert likeness(read_audio(tmp_path / "a.wav"), word) > 0.999
    assert likeness(np.concatenate(list(read_blocks(tmp_path / "a.wav"))), word) > 0.999


def test_a_dc_offset_is_removed_and_does_not_make_a_dead_channel_look_loud(tmp_path, word):
    soundfile.write(tmp_path / "a.wav", np.column_stack([np.full(len(word), 0.5), word + 0.2]), RATE)
    assert likeness(read_audio(tmp_path / "a.wav"), word) > 0.999


@pytest.mark.parametrize("size", [0x7FFFFFFF, 0x80000000, 0xFFFFFFFF])
def test_the_oversized_header_of_a_piped_recorder_is_read(tmp_path, word, size):
    soundfile.write(path := tmp_path / "a.wav", word, RATE)
    content = bytearray(path.read_bytes())
    struct.pack_into("<I", content, 4, min(size + 36, 0xFFFFFFFF))
    struct.pack_into("<I", content, content.index(b"data") + 4, size)
    path.write_bytes(content)
    assert likeness(read_audio(path), word) > 0.999


def test_floats_that_are_not_numbers_or_not_scaled_do_no_harm(tmp_path, word):
    broken = word * 32_768
    broken[:2] = np.nan, np.inf
    soundfile.write(tmp_path / "a.wav", broken, RATE, "FLOAT")
    audio = read_audio(tmp_path / "a.wav")
    assert np.abs(audio).max() <= 1
    assert np.corrcoef(audio, word)[0, 1] > 0.999


def test_a_stored_take_comes_back_bit_for_bit(tmp_path, word, write_wav):
    assert np.array_equal(read_exactly(write_wav(tmp_path / "a.wav", word)), word)


def test_a_recording_past_the_limit_is_refused_but_can_be_streamed(tmp_path):
    soundfile.write(path := tmp_path / "long.flac", np.zeros(int(LONGEST_TAKE_S + 1) * RATE), RATE)
    with pytest.raises(SpecsError, match="long.flac is longer than 30 seconds"):
        read_audio(path)
    assert sum(map(len, read_blocks(path))) == (LONGEST_TAKE_S + 1) * RATE


@pytest.mark.parametrize("content", [b"", b"RIFF", b"notes, not sound" * 99])
@pytest.mark.parametrize("name", ["a.wav", "a.raw", "a.mp3"])
def test_an_unreadable_file_is_named_with_the_fix(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(SpecsError, match=f"{name} is damaged or is not a recording. Save it as"):
        read_audio(tmp_path / name)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(SpecsError, match="gone.wav cannot be opened: No such file"):
        next(read_blocks(tmp_path / "gone.wav"))
