"""The fitted models and the demo speaker that ship with `specs`."""

from pathlib import Path

FOLDER = Path(__file__).parent
