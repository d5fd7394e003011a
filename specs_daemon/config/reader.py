"""YAML into typed values, with errors that name the file, the line and the fix.

Every scalar is text until a type asks for something else, so `on`, `no` and `1` stay words.
"""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin, overload

import msgspec
import yaml

from specs_daemon.errors import SpecsError
from specs_daemon.words import key

T = TypeVar("T")

LARGEST_FILE = 100_000  # bytes
LOOKS_LIKE_SPACE = re.compile(r"\xa0|(?<=[:-])\t+|\t+(?=\r?$|#)", re.MULTILINE)  # and PyYAML would refuse it
TRUTHS = {"yes": True, "true": True, "on": True, "no": False, "false": False, "off": False}
SHAPES = {
    "scalar": "a single value",
    "sequence": 'a list, with "- " before each item',
    "mapping": '"name: value" lines',
}


class Setting:
    """One value in a YAML file, not yet typed, that knows where it stands."""

    def __init__(self, file: Path, node: yaml.Node, name: str) -> None:
        self.file, self.name, self._node = file, name, node
        self.line: int = node.start_mark.line + 1
        self.shape: str = node.id  # type: ignore[attr-defined]  # a key of SHAPES

    @classmethod
    def load(cls, file: Path) -> Setting:
        """The whole of a file."""
        try:
            with file.open("rb") as stream:
                content = stream.read(LARGEST_FILE + 1)
        except FileNotFoundError:
            raise SpecsError(f"There is no {file}. Name the file with --config, or write one: specs init") from None
        except OSError as error:
            raise SpecsError(f"{file} cannot be read: {error.strerror}. Check its name and permissions.") from None
        return cls.parse(file, content)

    @classmethod
    def parse(cls, file: Path, content: bytes) -> Setting:
        if len(content) > LARGEST_FILE:
            raise SpecsError(f"{file} is over {LARGEST_FILE // 1000} kB. Is it really the configuration?")
        try:
            text = LOOKS_LIKE_SPACE.sub(" ", content.decode(json.detect_encoding(content)))
            node = yaml.compose(text, _Loader)
        except yaml.MarkedYAMLError as error:
            raise SpecsError(f"{file} {_explain(error)}") from None
        except (UnicodeDecodeError, yaml.reader.ReaderError) as error:
            line = content[: error.start if isinstance(error, UnicodeDecodeError) else error.position].count(b"\n") + 1
            raise SpecsError(f"{file} line {line}: this is not plain UTF-8 text. Save the file as UTF-8.") from None
        except RecursionError:
            raise SpecsError(f"{file} is nested too deeply. Is it really the configuration?") from None
        if node is None:
            raise SpecsError(f"{file} is empty. Remove it, then write a starter with: specs init")
        return cls(file, node, "the file")

    def error(self, problem: str) -> SpecsError:
        """An error to raise. `problem` gives the cause and then the fix."""
        return SpecsError(f"{self.file} line {self.line}: {problem}")

    @property
    def empty(self) -> bool:
        return self._node.value == "" and not getattr(self._node, "style", None)

    def entries(self) -> list[tuple[Setting, Setting]]:
        """A mapping's names and values, in order."""
        entries: dict[str, tuple[Setting, Setting]] = {}
        for name_node, node in self._value("mapping"):
            name = Setting(self.file, name_node, "a name")
            text = name.read(str)
            if key(text) in entries:
                raise name.error(f'"{text}" is already on line {entries[key(text)][0].line}. Keep one of the two.')
            entries[key(text)] = name, Setting(self.file, node, f'"{text}"')
        return list(entries.values())

    def plain(self) -> Any:
        """As JSON data. Only bare JSON numbers, `true`, `false` and `null` are not text."""
        if self.shape == "mapping":
            return {name.read(str): value.plain() for name, value in self.entries()}
        if self.shape == "sequence":
            return [item.plain() for item in self.read(list[Setting])]
        if not getattr(self._node, "style", None):
            with suppress(msgspec.DecodeError):
                return msgspec.json.decode(self._node.value)
        return self._node.value

    @overload
    def read(self, kind: type[T]) -> T: ...
    @overload
    def read(self, kind: Any) -> Any: ...
    def read(self, kind: Any) -> Any:
        """As a `kind`, which may be:

        - str, bool, int, float, a Literal of texts, or a Path, which is taken from the file's own folder;
        - a number `Annotated` with `msgspec.Meta(ge=..., le=...)`;
        - a list, a `tuple[X, ...]` or a `dict[str, X]`, where one item alone may stand for a list;
        - a union of kinds with different shapes, such as `str | list[str] | None`;
        - a Struct. A field called `where` gets this Setting, and a ValueError from `__post_init__` gets its line;
        - Setting, to read it later, or Any, for `plain()`.
        """
        origin, arguments = get_origin(kind), get_args(kind)
        if kind is Setting:
            return self
        if kind is Any:
            return self.plain()
        if origin in (Union, UnionType):
            if self.empty and NoneType in arguments:
                return None
            return self.read(next((each for each in arguments if _shape(each) == self.shape), arguments[0]))
        if origin is Annotated:
            return self._within(self.read(arguments[0]), arguments[1])
        if origin in (list, tuple):
            nodes = self._node.value if self.shape == "sequence" or self.empty else [self._node]
            return origin(Setting(self.file, node, f"an item of {self.name}").read(arguments[0]) for node in nodes)
        if origin is dict:
            return {name.read(str): value.read(arguments[1]) for name, value in self.entries()}
        if origin is Literal:
            return self._choice({choice: choice for choice in arguments})
        if issubclass(kind, msgspec.Struct):
            return self.fill(kind, self.entries())
        return self._scalar(kind)

    def fill(self, kind: type[T], entries: Iterable[tuple[Setting, Setting]], **given: Any) -> T:
        """The Struct `kind`, from `given` fields and some of this mapping's entries."""
        fields = {field.encode_name: field for field in msgspec.structs.fields(kind)}  # type: ignore[arg-type]
        if "where" in fields:
            given["where"] = self
        fields = {name: field for name, field in fields.items() if field.name not in given}
        for name, value in entries:
            field = fields.get(field_name(name))
            if field is None:
                raise name.error(f'there is no setting "{name.read(str)}". {suggest(field_name(name), fields)}')
            if field.name in given:
                raise name.error(f'"{field.encode_name}" is set twice. Keep one of the two.')
            given[field.name] = value.read(field.type)
        for text, field in fields.items():
            if field.required and field.name not in given:
                raise self.error(f'{self.name} has no "{text}". Add a line that begins "{text}: ".')
        try:
            return kind(**given)
        except ValueError as error:
            raise self.error(str(error)) from None

    def _value(self, shape: str) -> Any:
        if self.shape != shape and not self.empty:
            hint = "Check the indentation, and put a space after each colon and dash."
            raise self.error(f"{self.name} should be {SHAPES[shape]}. {hint}")
        return self._node.value

    def _scalar(self, kind: type) -> Any:
        text = self._value("scalar")
        if self.empty:
            raise self.error(f"{self.name} is empty. Fill it in, or remove the line.")
        if re.search("[\0\ud800-\udfff]", text):  # which no path, topic or command line can hold
            raise self.error(f"{self.name} has a backslash code that is not a character. Use single quotes around it.")
        if kind is bool:
            return self._choice(TRUTHS)
        if kind is Path:
            try:
                return self.file.absolute().parent / Path(text).expanduser()
            except RuntimeError:
                raise self.error(f'"{text}" names a home folder that does not exist. Write the path out.') from None
        if kind is str:
            return text
        with suppress(ValueError, OverflowError):
            if math.isfinite(number := kind(text)):
                return number
        example = "a whole number, such as 2" if kind is int else "a plain number, such as 2 or 2.5"
        raise self.error(f'{self.name} is "{text}". Write {example}.')

    def _choice(self, choices: dict[str, T]) -> T:
        text = self.read(str)
        for choice, value in choices.items():
            if key(choice) == key(text):
                return value
        raise self.error(f'{self.name} is "{text}". Choose from: {", ".join(choices)}')

    def _within(self, number: Any, limits: msgspec.Meta) -> Any:
        if limits.ge is not None and number < limits.ge:
            raise self.error(f"{self.name} is {number:g}. Make it {limits.ge:g} or more.")
        if limits.le is not None and number > limits.le:
            raise self.error(f"{self.name} is {number:g}. Make it {limits.le:g} or less.")
        return number


def field_name(name: Setting) -> str:
    """`Sleep after` and `sleep-after` both mean `sleep_after`."""
    return re.sub("[ -]", "_", key(name.read(str)))


def suggest(text: str, choices: Iterable[str]) -> str:
    """The sentence that helps someone who typed `text` in place of one of the `choices`."""
    import difflib

    choices = list(choices)
    close = difflib.get_close_matches(text, choices, 1, 0.7)
    return f'Did you mean "{close[0]}"?' if close else f"Choose from: {', '.join(choices)}"


def _shape(kind: Any) -> str:
    origin = get_origin(kind) or kind
    if origin in (list, tuple):
        return "sequence"
    return "mapping" if isinstance(origin, type) and issubclass(origin, dict | msgspec.Struct) else "scalar"


class _Loader(yaml.BaseLoader):
    def compose_node(self, parent: Any, index: Any) -> Any:
        """Refuse aliases, with which a few lines can stand for an endless document."""
        if self.check_event(yaml.AliasEvent):
            raise yaml.MarkedYAMLError(problem='a value begins with "*"', problem_mark=self.peek_event().start_mark)
        return super().compose_node(parent, index)


def _explain(error: yaml.MarkedYAMLError) -> str:
    unfinished = error.context_mark and re.search("simple key|quoted|flow", error.context or "")
    mark = error.context_mark if unfinished else error.problem_mark
    place = f"line {mark.line + 1 if mark else 1}"
    if "'\\t'" in (error.problem or ""):
        return f"{place}: there is a tab. Use spaces in its place."
    fix = "Check the indentation, put a space after each colon and dash, and put quotes around text with punctuation."
    return f"{place}: this is not valid YAML ({error.problem}). {fix}"
