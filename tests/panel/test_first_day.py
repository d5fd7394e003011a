"""From an empty profile to a spoken command, with nothing but the page and the microphone."""

from collections import Counter
from contextlib import ExitStack

from playwright.sync_api import expect

from .conftest import answer_prompt, card, press, start_box

STARTER = "expiry: 30\ncommands:\n  - radio on  # an example\nactions:\n  other commands:\n    - program: [/bin/true]\n"


def test_an_empty_profile_is_enrolled_in_the_page_and_a_spoken_command_is_shown_as_done(
    page, audit, tmp_path, demo_takes, scene
):
    said = Counter()

    def next_take(word):
        said[word] += 1
        return demo_takes[word][said[word] - 1]

    with ExitStack() as stack:
        box = start_box(stack, tmp_path, STARTER)
        page.goto(box.panel.link)
        expect(page.locator("#state")).to_have_text("Needs words")
        audit("welcome")

        press(page, "Choose other commands")
        press(page, "Change radio on")
        page.get_by_role("textbox").first.fill("lamp on")
        press(page, "Save")
        expect(card(page, "Teach SPECS your words").get_by_role("listitem")).to_have_text(["lamp", "on"])
        assert "lamp" not in box.file.read_text()
        audit("waiting")

        press(page, "Start recording")
        answer_prompt(page, box.server, 1, lambda word: demo_takes["volume"][0])
        press(page, "Do the last one again")
        for number in (1, 2):
            answer_prompt(page, box.server, number, next_take)
        expect(page.get_by_text('Kept "on".')).to_be_visible()
        audit("prompt")
        press(page, "Rest")
        expect(page.get_by_text("Not recording.")).to_be_visible()
        press(page, "Carry on")
        for number in (3, 4, 5, 6):
            answer_prompt(page, box.server, number, next_take)
        expect(card(page, "Finished")).to_contain_text("Saved 6 of 6 takes.")
        expect(card(page, "What to do next")).to_contain_text("ready to use")
        audit("finished")
        assert {word: len(takes) for word, takes in box.profile.manifest().kept.items()} == {"lamp": 3, "on": 3}
        assert "  - lamp on  # an example\n" in box.file.read_text()

        press(page, "Try a command")
        expect(page.locator("#state")).to_have_text("Listening")
        box.server.wait_for_cue("ready")
        box.server.play(scene("lamp on").audio)
        expect(card(page, "Last command").get_by_role("status")).to_contain_text("lamp onDone")
        assert [event["source"] for event in box.daemon.of("command")] == ["voice"]
