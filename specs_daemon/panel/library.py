"""The words, takes and commands, as the board's "library". It is read again only when a file has changed."""

from __future__ import annotations

from msgspec import Struct

from specs_daemon import config as configuration
from specs_daemon.coach.takes import Change, changes
from specs_daemon.config import Config
from specs_daemon.errors import SpecsError
from specs_daemon.panel.access import Settings
from specs_daemon.panel.board import Board
from specs_daemon.panel.commands import Commands, unrecorded
from specs_daemon.panel.rewrite import Spec
from specs_daemon.profile.manifest import USUAL_TAKES, Take
from specs_daemon.profile.store import MANIFEST, Profile

SHOWN_CHANGES = 8


class Shelf(Struct, kw_only=True):
    problem: str = ""  # why some of the rest is missing
    words: list[str] = []
    takes: tuple[Take, ...] = ()  # with the removed ones
    missing: list[str] = []  # words that the commands need, and that have no take
    wanted: list[str] = []  # those, and the words that have too few
    commands: list[Spec] = []  # with the changes that wait
    waiting: bool = False
    changes: list[Change] = []  # newest first
    may_learn: bool = False
    change: int = 0


class Library:
    """`config` is the last one that could be read."""

    def __init__(self, config: Config, board: Board) -> None:
        self.config, self.settings, self.commands = config, Settings.of(config), Commands(config)
        self.shelf = Shelf()
        self._board = board
        self._seen: object = None

    @property
    def profile(self) -> Profile:
        return Profile(self.config.profile)

    def refresh(self, recording: bool) -> None:
        """While `recording`, a word may have only its first take, so the changes that wait go on waiting."""
        files = self.config.file, self.profile.path / MANIFEST, self.commands.waiting_file
        if (seen := (recording, *map(configuration.revision, files))) == self._seen:
            return
        self._seen, shelf = seen, Shelf()
        for step in (
            self._read_config,
            self._read_profile,
            *([] if recording else [self._settle]),
            self._read_commands,
        ):
            try:
                step(shelf)
            except SpecsError as error:
                shelf.problem = shelf.problem or str(error)
        self.shelf = shelf
        self._board.post("library", shelf)

    def _read_config(self, shelf: Shelf) -> None:
        config = configuration.load(self.config.file)
        self.settings, self.config = Settings.of(config), config

    def _read_profile(self, shelf: Shelf) -> None:
        manifest = self.profile.manifest_or_empty()
        shelf.words, shelf.takes, shelf.may_learn = manifest.words, manifest.takes, manifest.may_learn
        shelf.changes, shelf.change = changes(manifest)[::-1][:SHOWN_CHANGES], manifest.change
        shelf.wanted = [word for word, takes in manifest.kept.items() if word and len(takes) < USUAL_TAKES]

    def _settle(self, shelf: Shelf) -> None:
        self.commands.settle()

    def _read_commands(self, shelf: Shelf) -> None:
        shelf.waiting, shelf.commands = bool(self.commands.waiting()), list(map(Spec.of, self.config.commands))
        proposed = self.commands.proposed()
        shelf.commands, shelf.missing = list(map(Spec.of, proposed.commands)), unrecorded(proposed, shelf.words)
        shelf.wanted = shelf.missing + shelf.wanted
