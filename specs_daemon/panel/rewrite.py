"""Changes to the commands as edits to the configuration's own text, so that comments and layout stay as they are."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator

import yaml
from msgspec import Struct
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from specs_daemon.config import CommandSetting, Sensitivity
from specs_daemon.config.reader import LOOKS_LIKE_SPACE
from specs_daemon.errors import SpecsError
from specs_daemon.words import key, tidy

NEWLINE = re.compile(r"\r\n?|\n")


class Spec(Struct, frozen=True, forbid_unknown_fields=True):
    """A command, as a page shows and sends it."""

    name: str
    say: tuple[str, ...] = ()
    confirm: bool = False
    urgent: bool = False
    opposite: str | None = None
    sensitivity: Sensitivity | None = None

    @classmethod
    def of(cls, command: CommandSetting) -> Spec:
        say = tuple(tidy(way.read(str)) for way in command.say)
        return cls(command.name, say, command.confirm, command.urgent, command.opposite, command.sensitivity)

    def yaml(self) -> str:
        options = [f"say: [{', '.join(map(_quoted, self.say))}]"] if self.say else []
        options += [f"{flag}: yes" for flag in ("confirm", "urgent") if getattr(self, flag)]
        options += [f"opposite: {_quoted(self.opposite)}"] if self.opposite else []
        options += [f"sensitivity: {self.sensitivity:.15g}"] if self.sensitivity is not None else []
        return _quoted(self.name) + (f": {{{', '.join(options)}}}" if options else "")


class Document:
    """The text of a configuration that `config.parse` accepts. Commands are counted from 0."""

    def __init__(self, content: bytes) -> None:
        self._encoding = json.detect_encoding(content)
        text = content.decode(self._encoding)
        self._newline = [*NEWLINE.findall(text), "\n"][0]
        self._text = NEWLINE.sub("\n", text)
        if not isinstance(listed := self._section("commands"), SequenceNode):  # one command may stand for a list
            assert listed
            only = self._text[listed.start_mark.index : _end(listed)]
            block = isinstance(listed, MappingNode) and not listed.flow_style
            lines = only.replace("\n", "\n  ")
            self._splice(listed.start_mark.index, _end(listed), f"- {lines}" if block else f"[{only}]")

    @property
    def content(self) -> bytes:
        return self._text.replace("\n", self._newline).encode(self._encoding)

    def add(self, command: Spec) -> None:
        last = (listed := self._commands()).value[-1]
        if listed.flow_style:
            self._splice(_end(last), _end(last), f", {command.yaml()}")
        else:
            end = self._line_end(_end(last))
            self._splice(end, end, f"\n{' ' * listed.start_mark.column}- {command.yaml()}")

    def replace(self, index: int, command: Spec) -> None:
        item = self._commands().value[index]
        start, comments = item.start_mark.index, self._comments(item.start_mark.index, _end(item))
        self._splice(start, _end(item), command.yaml())
        self._put_above(start, comments)

    def remove(self, index: int) -> None:
        listed = self._commands()
        start, end = listed.value[index].start_mark.index, _end(listed.value[index])
        bare = self._without_values(comments=False)
        if not listed.flow_style:
            start, end = bare.rindex("-", 0, start), self._line_end(end)
        elif index:
            start = bare.rindex(",", 0, start)
        else:
            end = listed.value[1].start_mark.index
        comments, line = self._comments(start, end), self._line_start(start)
        self._splice(start, end, "")
        before = len(self._text)
        self._put_above(start, comments)
        if not listed.flow_style:
            moved = len(self._text) - before
            self._splice(line + moved, start + moved + 1, "")

    def rename_uses(self, name: str, new: str) -> None:
        """Keep the command's actions and switches with it."""
        uses = [title for title, _ in _entries(self._section("actions"))] + list(self._gestures())
        self._reword(uses, lambda text: new if key(text) == key(name) else text)

    def retire_uses(self, name: str) -> None:
        """Turn the command's actions into comments, because the bridge refuses those of an unknown command."""
        for gesture in self._gestures():
            if key(gesture.value) == key(name):
                raise _in_use(name, gesture)
        actions = self._section("actions")
        for title, listed in _entries(actions):
            if key(title.value) == key(name):
                if getattr(actions, "flow_style", False):
                    raise _in_use(name, title)
                start, end = self._line_start(title.start_mark.index), _end(listed)
                indent = " " * title.start_mark.column
                self._splice(start, end, re.sub(rf"(?m)^(?:{indent})?", f"{indent}# ", self._text[start:end]))

    def reword_dialogue(self, reworded: Callable[[str], str]) -> None:
        """`reworded` is given each value under `dialogue`."""
        self._reword([way for _, ways in _entries(self._section("dialogue")) for way in _items(ways)], reworded)

    def _reword(self, scalars: list[Node], reworded: Callable[[str], str]) -> None:
        for scalar in sorted(scalars, key=lambda node: -node.start_mark.index):
            if (text := reworded(scalar.value)) != scalar.value:
                self._splice(scalar.start_mark.index, _end(scalar), _quoted(text))

    def _gestures(self) -> Iterator[Node]:
        for switch in _items(self._section("switches")):
            for name, value in _entries(switch):
                if key(name.value) in ("press", "hold") and isinstance(value, ScalarNode):
                    yield value

    def _readable(self) -> str:
        """As the reader sees it, but with every character still in its place."""
        return LOOKS_LIKE_SPACE.sub(lambda match: " " * len(match[0]), self._text)

    def _section(self, name: str) -> Node | None:
        root = yaml.compose(self._readable(), yaml.BaseLoader)
        return next((value for title, value in _entries(root) if key(title.value) == name), None)

    def _commands(self) -> SequenceNode:
        listed = self._section("commands")
        assert isinstance(listed, SequenceNode)
        return listed

    def _without_values(self, comments: bool) -> str:
        """The text with its values blanked, so that a "#", "-" or "," in what is left is YAML's own."""
        letters = list(self._text)
        for token in yaml.scan(self._readable(), yaml.BaseLoader):
            if isinstance(token, yaml.ScalarToken) and token.start_mark and token.end_mark:
                start, end = token.start_mark.index, token.end_mark.index
                letters[start:end] = " " * (end - start)
        bare = "".join(letters)
        return bare if comments else re.sub("#.*", lambda match: " " * len(match[0]), bare)

    def _comments(self, start: int, end: int) -> list[str]:
        return re.findall("#.*", self._without_values(comments=True)[start:end])

    def _put_above(self, position: int, comments: list[str]) -> None:
        line = self._line_start(position)
        indent = " " * (len(rest := self._text[line:]) - len(rest.lstrip(" ")))
        self._splice(line, line, "".join(f"{indent}{comment}\n" for comment in comments))

    def _line_start(self, position: int) -> int:
        return self._text.rfind("\n", 0, position) + 1

    def _line_end(self, position: int) -> int:
        return position + len(self._text[position:].partition("\n")[0])

    def _splice(self, start: int, end: int, text: str) -> None:
        self._text = self._text[:start] + text + self._text[end:]


def _end(node: Node) -> int:
    """Where its last value ends. PyYAML's own mark for an indented block takes in the comments after it."""
    if isinstance(node, ScalarNode) or getattr(node, "flow_style", False):
        return node.end_mark.index - (getattr(node, "style", None) in ("|", ">"))
    return _end(node.value[-1][1] if isinstance(node, MappingNode) else node.value[-1])


def _entries(node: Node | None) -> list[tuple[Node, Node]]:
    return node.value if isinstance(node, MappingNode) else []


def _items(node: Node | None) -> list[Node]:
    return node.value if isinstance(node, SequenceNode) else [node] if node else []


def _quoted(text: str) -> str:
    if re.fullmatch(r"\w+([ '-]\w+)*", text):
        return text
    return yaml.dump(text, default_style='"', allow_unicode=True, width=10_000).strip()


def _in_use(name: str, node: Node) -> SpecsError:
    return SpecsError(f'Line {node.start_mark.line + 1} of the configuration still uses "{name}". Change that first.')
