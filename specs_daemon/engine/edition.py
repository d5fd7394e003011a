"""Tells a stored model from one that this release would train."""

from __future__ import annotations

import zlib
from functools import cache
from pathlib import Path

import specs_models


@cache
def edition() -> str:
    """A checksum of the shipped models and of the code that shapes a trained one. Any other edition is retrained."""
    package = Path(__file__).parents[1]
    sources = [path for part in ("frontend", "engine", "methods") for path in (package / part).rglob("*.py")]
    checksum = 0
    for path in sorted([*sources, package / "audio/effects.py"]) + sorted(specs_models.FOLDER.glob("*.npz")):
        checksum = zlib.crc32(path.read_bytes(), checksum)
    return f"{checksum:08x}"
