"""What the encoder learns to predict: two large speech encoders' view of clean talk, in 64 dimensions."""

from __future__ import annotations

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from huggingface_hub import hf_hub_download
from transformers import WhisperFeatureExtractor, WhisperModel

from rebuild.corpora import RATE, load, talk_files

STEP = 320  # samples per target frame
WINDOW = 30 * RATE
DIMENSIONS = 64
MOONSHINE = ("onnx-community/moonshine-tiny-ONNX", "onnx/encoder_model_quantized.onnx")
MOONSHINE_REVISION = "a6da1241cd305dcd64eab1edbd615f2bb9aabb95"
WHISPER = "openai/whisper-base"
WHISPER_REVISION = "e37978b90ca9030d5170a5c07aadb050351a65bb"

Teacher = Callable[[np.ndarray], np.ndarray]  # a window of audio -> one row per STEP


def moonshine() -> Teacher:
    session = onnxruntime.InferenceSession(hf_hub_download(*MOONSHINE, revision=MOONSHINE_REVISION))

    def encode(audio: np.ndarray) -> np.ndarray:
        rows = []
        for piece in audio.reshape(-1, 6 * RATE):
            hidden = session.run(None, {"input_values": np.pad(piece, 640)[None]})[0][0]
            place = (np.arange(len(piece) // STEP) * STEP + STEP / 2 + 640 - 447) / 384  # its frames: 895 every 384
            below, share = place.astype(int), (place % 1)[:, None].astype(np.float32)
            rows.append(hidden[below] * (1 - share) + hidden[np.minimum(below + 1, len(hidden) - 1)] * share)
        return np.concatenate(rows)

    return encode


def whisper() -> Teacher:
    features = WhisperFeatureExtractor.from_pretrained(WHISPER, revision=WHISPER_REVISION)
    encoder = WhisperModel.from_pretrained(WHISPER, revision=WHISPER_REVISION).encoder.to(torch.bfloat16).eval()

    @torch.inference_mode()
    def encode(audio: np.ndarray) -> np.ndarray:
        mels = features(audio, sampling_rate=RATE, return_tensors="pt").input_features
        return encoder(mels.to(torch.bfloat16)).last_hidden_state[0].float().numpy()

    return encode


def teach(corpora: Path, work: Path) -> None:
    """Write `talk.npy`, all the talk end to end, and `targets.npy`, one row for each STEP of it."""
    recordings = [load(path) for path in talk_files(corpora)]
    windows = np.concatenate([audio[: len(audio) // WINDOW * WINDOW] for audio in recordings]).reshape(-1, WINDOW)
    np.save(work / "talk.npy", windows.ravel())
    teachers = [moonshine(), whisper()]
    rows = []
    for number, window in enumerate(windows):
        rows.append(np.hstack([teacher(window) for teacher in teachers]).astype(np.float16))
        if number % 50 == 0:
            print(f"teachers: {number} of {len(windows)} windows", file=sys.stderr)
    position = sum(row.astype(np.float32) for row in rows) / len(rows)  # Whisper adds a code for each position
    sample = np.concatenate([(row - position)[::8] for row in rows])
    scale = sample.std(axis=0) + 1e-3
    variances, axes = np.linalg.eigh(np.cov(sample / scale, rowvar=False))
    half_whitened = axes[:, ::-1][:, :DIMENSIONS] / variances[::-1][:DIMENSIONS] ** 0.25
    basis = (half_whitened / scale[:, None]).astype(np.float32)
    targets = np.concatenate([(row - position) @ basis for row in rows])
    np.save(work / "targets.npy", targets / targets.std())
