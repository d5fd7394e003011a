"""`model.npz`: a trained model, stamped with what it was made from. It holds arrays only, and no pickle."""

from __future__ import annotations

import hashlib
import io
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np

from specs_daemon import methods
from specs_daemon.engine.edition import edition
from specs_daemon.engine.recogniser import Recogniser
from specs_daemon.profile.manifest import Manifest

STAMP = "profile_stamp"


@dataclass(frozen=True)
class Cached:
    model: Recogniser
    current: bool  # whether it was made from exactly the manifest's takes


def _stamp(manifest: Manifest) -> list[str]:
    recipe = (edition(), manifest.method, manifest.options)
    takes = [(word, [take.id for take in kept]) for word, kept in manifest.kept.items()]
    return [hashlib.sha256(msgspec.json.encode(part, order="sorted")).hexdigest() for part in (recipe, takes)]


def pack(model: Recogniser, manifest: Manifest) -> bytes:
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **{**model.to_arrays(), STAMP: np.array(_stamp(manifest))})
    return buffer.getvalue()


def unpack(source: Path | bytes, manifest: Manifest) -> Cached | None:
    """None if it is missing or damaged, or if another edition, method or option made it."""
    try:
        with source.open("rb") if isinstance(source, Path) else io.BytesIO(source) as file, np.load(file) as stored:
            (recipe, takes), wanted = stored[STAMP], _stamp(manifest)
            if recipe != wanted[0]:
                return None
            arrays = {name: stored[name] for name in stored.files if name != STAMP}
    except Exception:  # a damaged archive fails in many ways, and the remedy is always to train again
        return None
    return Cached(methods.load(manifest.method, arrays), current=takes == wanted[1])
