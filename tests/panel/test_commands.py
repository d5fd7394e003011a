"""Changing the commands in a file that a carer wrote."""

import re
import shutil
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from specs_daemon import config
from specs_daemon.actuators.gpio import Pins
from specs_daemon.actuators.plan import Plan
from specs_daemon.dialogue.phrasebook import Phrasebook
from specs_daemon.errors import SpecsError
from specs_daemon.panel.commands import Commands, Edit, edited
from specs_daemon.panel.rewrite import Spec
from specs_daemon.profile.store import Profile
from specs_daemon.words import key, tidy

FILE = Path("specs.yaml")
CARERS = """\
# Alice's box, café
profile: alice
commands:
  # The bedroom
  - lamp on     # by the bed - the small one, not #2
  - lamp off:
      # she finds this hard
      sensitivity: 1.5  # raised in May
      opposite: Lamp On
  - radio on
  # - radio off

dialogue:
  cancel: [up, radio off]   # either
actions:
  lamp on:
    - say: "On # at last"   # a joke

    - say: again
  other commands:
    - say: Hello
switches:
  - {pin: 4, press: radio on}
"""
LAYOUTS = [
    CARERS,
    CARERS.replace("\n", "\r\n"),
    CARERS.replace("\n", "\r"),
    "commands:\n- a # one\n-   b: {confirm: yes} # two\n- # three\n  c\nprofile: p",
    "profile: p\nCommands: [a, b: {urgent: yes}, c]  # all",
    "profile: p\ncommands: [\n  a,  # one, two\n  # three\n  b,\n  'c # d',\n]\n",
    "profile: p\ncommands: a  # only\n",
    "commands:\n  a:\n    confirm: yes  # only\nprofile: p\n",
    "profile: p\ncommands:\t\t# tabs\n  -\t\ta\t\t# one\n\xa0\xa0- b:\n  - >\n    c\n\n# end\n",
    '{"profile": "p", "commands": ["a", {"b": {"say": ["x", "y"]}}]}',
]
NAMES = st.text(st.characters(exclude_categories=["Cs", "Cc"]) | st.sampled_from("#:-,[]{}'\"*&! \n"), max_size=8)


def after(*edits, text=CARERS):
    content = text.encode()
    for edit in edits:
        content = edited(FILE, content, edit)
    Plan(config.parse(FILE, content), Pins())  # the bridge accepts it too
    return content.decode()


@pytest.fixture
def commands(tmp_path, small_profile):
    shutil.copytree(small_profile, tmp_path / "alice")
    (tmp_path / FILE).write_text(CARERS)
    return Commands(config.load(tmp_path / FILE))


def test_adding_a_command_adds_one_line():
    added = after(Edit(new=Spec(" alarm ", ("up  up", ""), urgent=True)))
    assert added == CARERS.replace("  - radio on\n", "  - radio on\n  - alarm: {say: [up up], urgent: yes}\n")


def test_a_renamed_command_keeps_its_actions_its_switch_and_its_opposite():
    renamed = after(Edit("lamp on", Spec("light on")), Edit("radio on", Spec("music")))
    assert "  - light on     # by the bed" in renamed and "\n  light on:\n    - say:" in renamed
    assert "  # she finds this hard\n  # raised in May\n  - lamp off: {opposite: light on, sensitivity: 1.5}" in renamed
    assert "{pin: 4, press: music}" in renamed


def test_a_removed_commands_actions_become_comments():
    removed = after(Edit("lamp on"))
    assert "  # The bedroom\n  # by the bed - the small one, not #2\n" in removed
    assert '  # lamp on:\n  #   - say: "On # at last"   # a joke\n  # \n  #   - say: again\n  other commands' in removed
    assert "- lamp off: {sensitivity: 1.5}" in removed


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_windows_stays_as_windows_wrote_it(encoding):
    content = CARERS.replace("\n", "\r\n").encode(encoding)
    added = edited(FILE, content, Edit(new=Spec("thé")))
    assert added.decode(encoding).count("\r\n  - thé\r\n") == 1
    assert edited(FILE, added, Edit("thé")) == content


@settings(max_examples=80, derandomize=True, deadline=None, database=None)
@given(st.sampled_from(LAYOUTS), st.data())
def test_any_edits_of_any_layout_keep_every_comment_and_every_other_setting(text, data):
    content = text.encode()
    before = config.parse(FILE, content)
    names = [command.name for command in before.commands]
    for _ in range(3):
        old = data.draw(st.sampled_from([None, *(name for name in names if name != "radio on")]))
        name = tidy(data.draw(NAMES.filter(lambda name: key(name) not in ("", *map(key, names)))))
        if old and len(names) > 1 and data.draw(st.booleans()):
            content = edited(FILE, content, Edit(old))
            names.remove(old)
        else:
            content = edited(FILE, content, Edit(old, Spec(name, (name,), confirm=data.draw(st.booleans()))))
            names[:] = [name if each == old else each for each in names] if old else [*names, name]
    result = config.parse(FILE, content)
    assert [command.name for command in result.commands] == names
    assert (result.profile, len(result.dialogue.cancel)) == (before.profile, len(before.dialogue.cancel))
    assert all(comment in content.decode() for comment in re.findall(r"(?<!'c )# [^\r\n]*", text))
    Plan(result, Pins())


@pytest.mark.parametrize(
    ("edit", "sentence"),
    [
        (Edit(new=Spec("LAMP  on")), "already a command"),
        (Edit(new=Spec(" ")), "no name"),
        (Edit(new=Spec("light", say=("lamp on",))), "already has a meaning"),
        (Edit(new=Spec("radio off")), "already has a meaning"),
        (Edit(new=Spec("alarm", confirm=True, urgent=True)), "cannot wait to be confirmed"),
        (Edit(new=Spec("alarm", opposite="calm")), "not another command"),
        (Edit(new=Spec("on " * 11)), "11 words"),
        (Edit(new=Spec("x" * 61)), "cannot be a word's name"),
        (Edit("radio on"), "Line 23 of the configuration still uses"),
        (Edit("tv on"), "no longer a command"),
        (Edit(), "Name a command"),
    ],
)
def test_what_the_daemon_would_refuse_is_not_saved(commands, tmp_path, edit, sentence):
    with pytest.raises(SpecsError, match=sentence):
        commands.change(edit)
    assert (tmp_path / FILE).read_text() == CARERS and not commands.waiting()


def test_the_last_command_cannot_be_removed():
    with pytest.raises(SpecsError, match="at least one command"):
        after(Edit("a"), text="profile: p\ncommands: [a]")


def test_a_command_with_a_new_word_waits_over_a_restart_and_a_hand_edit(commands, tmp_path, demo_takes):
    file = tmp_path / FILE
    assert commands.change(Edit(new=Spec("tv on"))) == ["tv"]
    commands.settle()
    assert file.read_text() == CARERS
    file.write_text(f"{CARERS}gap: 7\n")
    with Profile(tmp_path / "alice").edit(train=False) as draft:
        draft.add("tv", demo_takes["tv"][0])
    Commands(config.load(file)).settle()
    assert config.load(file).command("tv on") and config.load(file).gap == 7 and not commands.waiting()


def test_saving_keeps_a_link_and_the_files_permissions(commands, tmp_path):
    real = (tmp_path / FILE).rename(tmp_path / "real.yaml")
    real.chmod(0o664)
    (tmp_path / FILE).symlink_to(real)
    assert commands.change(Edit(new=Spec("alarm"))) == []
    assert (tmp_path / FILE).is_symlink() and real.stat().st_mode & 0o777 == 0o664 and "- alarm" in real.read_text()


def test_a_renamed_word_is_renamed_wherever_it_is_said_and_commands_keep_their_names(commands, tmp_path):
    commands.rename_word("Radio", "wire less")
    renamed = config.load(tmp_path / FILE)
    book = Phrasebook(renamed, Profile(renamed.profile).manifest().words)
    assert book.meanings["wire less", "on"].name == "radio on" and book.meanings["wire less", "off"] == "cancel"
    commands.rename_word("wire less", "radio")
    assert (tmp_path / FILE).read_text() == CARERS
