import itertools

import numpy as np
import pytest
import scipy.fft
from hypothesis import given, settings
from hypothesis import strategies as st

import specs_models
from specs_daemon.frontend import encoder
from specs_daemon.frontend.frames import STANDARD, FrameStream
from specs_daemon.frontend.gate import GatedEncoder
from specs_daemon.frontend.mfcc import cepstra, deltas, with_deltas
from specs_daemon.frontend.spans import Spans
from specs_daemon.units import RATE

NOISE = np.random.default_rng(0).standard_normal(RATE, np.float32) / 10


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.integers(0, len(NOISE)), max_size=30))
def test_any_chunking_gives_the_same_frames(cuts):
    stream = FrameStream()
    frames = np.concatenate([stream.feed(piece) for piece in np.split(NOISE, sorted(cuts))])
    assert np.array_equal(frames, STANDARD.log_mels(NOISE))


def test_a_second_gives_13_cepstra_and_their_deltas_for_32_ms_every_10():
    log_mels = STANDARD.log_mels(NOISE)
    assert with_deltas(cepstra(log_mels)).shape == (1 + (1000 - 32) // 10, 26)
    assert cepstra(log_mels) == pytest.approx(scipy.fft.dct(log_mels, norm="ortho")[:, :13], abs=1e-3)
    spectrum = np.abs(np.fft.rfft(NOISE[480:992] * np.hanning(513)[:-1])) ** 2
    assert log_mels[3] == pytest.approx(np.log(STANDARD.filters @ spectrum), abs=1e-3)


def test_deltas_are_the_slope():
    assert deltas(3.0 * np.arange(9)[:, None])[2:-2] == pytest.approx(3)


def test_a_dc_offset_changes_nothing():
    assert STANDARD.log_mels(NOISE + 0.3) == pytest.approx(STANDARD.log_mels(NOISE), abs=0.01)


def plain_encoder(log_mels):
    def active(state):
        return np.maximum(state - state.mean(1, keepdims=True), 0) / np.sqrt(state.var(1, keepdims=True) + 1e-5)

    def linear(parts, matrix):
        return np.hstack(parts) @ matrix[:-1].astype(float) + matrix[-1]

    with np.load(specs_models.FOLDER / "encoder.npz") as stored:
        level = np.log(np.exp(log_mels).sum(1, keepdims=True))
        state = linear([np.c_[(log_mels - level + 6) / 3, level / 4].reshape(len(log_mels) // 2, -1)], stored["entry"])
        for block, dilation, centred in zip(stored["blocks"], stored["dilations"], stored["centred"], strict=True):
            padded = np.pad(active(state), [((2 - centred) * dilation, centred * dilation), (0, 0)])
            state = state + linear([padded[tap * dilation :][: len(state)] for tap in range(3)], block)
        return linear([state / 4, active(state)], stored["exit"])


def test_the_streaming_encoder_matches_plain_convolutions(scene):
    log_mels = STANDARD.log_mels(scene("lamp on").audio)[:400]
    rows, expected = encoder.encode(log_mels), plain_encoder(log_mels)
    assert rows[:, encoder.HEARD] == pytest.approx(log_mels.reshape(200, 2, -1).mean(axis=1), abs=1e-4)
    expected[:, encoder.MATCHED] /= np.linalg.norm(expected[:, encoder.MATCHED], axis=1, keepdims=True)
    rows[:, encoder.CLEAN] = (rows[:, encoder.CLEAN] - rows[:, encoder.HEARD]) / 2
    assert rows[:, : expected.shape[1]] == pytest.approx(expected, abs=5e-3)


def test_the_encoder_rests_in_a_quiet_room_and_misses_no_step_of_a_word(scene, pieces):
    heard = scene(20.0, "alarm", 20.0)
    frames, gate = FrameStream(), GatedEncoder()
    parts = [gate.feed(frames.feed(piece)) for piece in pieces(heard.audio)]
    whole = GatedEncoder().feed(STANDARD.log_mels(heard.audio))
    for at_once, chunked in zip(whole, zip(*parts, strict=True), strict=True):
        assert np.array_equal(at_once, np.concatenate(chunked))
    assert len(whole.rows) * encoder.STEP_S < 3
    word = heard.spoken[0]
    assert set(range(int(word.start / encoder.STEP_S) - 3, int(word.end / encoder.STEP_S) + 10)) <= set(whole.numbers)


def test_spans_cover_what_was_added_in_any_order():
    times = np.arange(0.05, 4, 0.1)
    for order in itertools.permutations([(1.4, 1.6), (1.0, 1.5), (2.0, 2.2), (1.2, 1.3)]):
        spans = Spans()
        for span in order:
            spans.add(*span)
        assert np.flatnonzero(spans.cover(times)).tolist() == [10, 11, 12, 13, 14, 15, 20, 21]
