"""Each page, used as a person would, against a listening box."""

import re
import signal

import numpy as np
from playwright.sync_api import expect
from sound_server import wait_until

from specs_daemon.audio.effects import transpose
from specs_daemon.bus.requests import Say
from specs_daemon.coach.practice import history

from .conftest import answer_prompt, card, press

MARKUP = '<img src=x onerror="x()">&amp;'


def test_results_questions_and_urgent_calls_are_shown_and_answered(page, audit, box):
    page.goto(box.panel.link)
    last = card(page, "Last command").get_by_role("status")
    expect(page.get_by_role("meter", name="Microphone level")).not_to_have_attribute("value", "0")
    page.get_by_role("button", name="radio off").dblclick()
    expect(last).to_contain_text(re.compile("radio offFailed.*false"))

    press(page, "radio on")
    expect(page.get_by_text("Do you want “radio on”?")).to_be_visible()
    press(page, "No")
    expect(last).to_contain_text(re.compile("radio onNot sent.*The answer was no"))
    expect(page.locator("#alerts")).to_be_empty()  # or "Yes" could be the old question's, about to vanish
    box.daemon.ask(Say("radio on"))
    press(page, "Yes")
    expect(last).to_contain_text("radio onDone")

    page.get_by_role("button", name="alarm Urgent call").dblclick()
    expect(page.locator("#alerts")).to_contain_text("Urgent call: “alarm”")
    audit("call")
    press(page, "End the call")
    expect(page.locator("#alerts")).to_be_empty()
    assert box.daemon.status().calls == ()
    assert [event["command"] for event in box.daemon.of("command")].count("radio off") == 1


def test_a_miss_is_shown_with_its_reason_and_becomes_a_take_that_can_be_undone(page, audit, box, scene):
    page.goto(box.panel.link)
    box.server.play(scene("up").audio)
    reason = box.daemon.wait_for("rejected")["reason"]
    expect(card(page, "Lately")).to_contain_text(re.compile(f"Missed.*{re.escape(reason)}", re.IGNORECASE))
    press(page, "Correct a mistake")
    expect(page.get_by_role("button", name="It was meant to be").first).to_be_visible()
    audit("correct")
    page.get_by_role("button", name="It was meant to be").first.click()
    expect(card(page, "Or just this word")).to_be_visible()
    audit("meant")
    box.daemon.forget()
    press(page, "up")
    expect(page.locator("#notice")).to_contain_text('Kept that as a take of "up".')
    assert box.profile.manifest().kept["up"][-1].origin == "corrected"
    box.daemon.wait_for("loaded")

    press(page, "Words")
    press(page, 'Undo corrected "up"')
    expect(page.get_by_role("link", name="up 3 takes")).to_be_visible()
    audit("words")
    box.daemon.wait_for("loaded")  # so that the model does not change under the next test


def test_the_persons_own_command_is_not_ignored_as_nothing(page, box, demo_takes):
    page.goto(box.panel.link)
    box.server.play(np.concatenate([demo_takes["lamp"][0], demo_takes["off"][0]]))
    expect(card(page, "Last command").get_by_role("status")).to_contain_text("lamp offDone")
    press(page, "Correct a mistake")
    press(page, 'That was nothing Heard "lamp off".')
    expect(page.locator("#notice")).to_contain_text("would ignore the real thing")
    assert "" not in box.profile.manifest().kept


def test_a_visitors_command_becomes_a_sound_to_ignore_and_the_persons_still_works(page, box, scene):
    visitor, last = transpose(scene("lamp on").audio, 1.13), card(page, "Last command").get_by_role("status")
    page.goto(box.panel.link)
    box.server.play(visitor)
    expect(last).to_contain_text("lamp onDone")
    box.daemon.forget()
    press(page, "Correct a mistake")
    page.get_by_role("button", name='That was nothing Heard "lamp on".').first.click()
    expect(page.locator("#notice")).to_contain_text('The sound that was taken for "lamp on" will be ignored.')
    box.daemon.wait_for("loaded")
    box.server.play(np.concatenate([visitor, scene("lamp off").audio]))
    expect(last).to_contain_text("lamp offDone")
    assert [event["command"] for event in box.daemon.of("command")] == ["lamp off"]
    box.panel.ask("roll_back", change=box.profile.manifest().kept[""][-1].added)
    box.daemon.wait_for("loaded")


def test_a_take_is_played_without_being_obeyed_then_removed_and_restored(page, audit, box, demo_takes):
    page.goto(box.panel.link)
    press(page, "Words")
    press(page, "alarm 3 takes")
    with page.expect_request("blob:**"), page.expect_response("**/hush") as hush:
        press(page, "Play Take 1")
    assert hush.value.ok and hush.value.request.post_data_json["seconds"] > len(demo_takes["alarm"][0]) / 16_000

    press(page, "Remove Take 3")
    expect(page.locator("#notice")).to_contain_text("Removed that take.")
    assert len(box.profile.manifest().kept["alarm"]) == 2
    audit("word")
    press(page, "Restore Removed take 1")
    expect(page.locator("#notice")).to_contain_text("Restored that take.")
    press(page, "Remove this word")
    expect(page.locator("#notice")).to_contain_text('The commands still use "alarm"')
    assert len(box.profile.manifest().kept["alarm"]) == 3


def test_a_word_that_looks_like_markup_stays_text_on_every_page(page, audit, box):
    page.goto(box.panel.link)
    press(page, "Words")
    press(page, "up 3 takes")
    page.get_by_label("Name", exact=True).fill(MARKUP)
    press(page, "Rename it")
    press(page, f"{MARKUP} 3 takes")
    expect(page.get_by_role("heading", level=1)).to_have_text(f"“{MARKUP}”")
    press(page, "Coach")
    expect(card(page, "Each word")).to_contain_text(MARKUP)
    expect(page.get_by_role("img", name="A picture of your 6 words").locator("circle")).to_have_count(6)
    assert page.locator("main img").count() == 0
    audit("coach")
    box.panel.ask("rename_word", word=MARKUP, name="up")


def test_practice_waits_for_a_press_gives_feedback_and_switches_nothing_on(page, audit, box, scene):
    commands = len(box.daemon.of("command"))
    page.goto(box.panel.link)
    press(page, "Settings")
    page.get_by_label("Wait for me before each word").check()
    press(page, "Words")
    press(page, "alarm 3 takes")
    press(page, "Practise it")
    press(page, "I am ready")
    answer_prompt(page, box.server, 1, lambda word: scene(word, margin_s=0.4).audio)
    expect(page.get_by_role("meter", name="Like your “alarm”")).to_be_visible()
    expect(page.get_by_role("button", name="I am ready")).to_be_focused()
    audit("attempt")
    press(page, "Finish now")
    press(page, "See your progress")
    expect(card(page, "Progress")).to_contain_text("1 of 1 understood")
    audit("practice")
    assert len(history(box.profile)) == 1 and len(box.daemon.of("command")) == commands


def test_talk_is_not_kept_as_a_take_once_the_prompts_have_left_the_screen(page, box, scene):
    before = box.profile.manifest().takes
    page.goto(box.panel.link)
    for name in ("Words", "up 3 takes", "Record more takes"):
        press(page, name)
    expect(page.locator("#state")).to_have_text("Recording")
    press(page, "Now")
    expect(page.locator("#state")).to_have_text("Listening")
    box.server.play(scene("lamp on").audio)
    expect(card(page, "Last command").get_by_role("status")).to_contain_text("lamp onDone")
    press(page, "Go back to it")
    press(page, "Finish now")
    expect(card(page, "Finished")).to_contain_text("Nothing was recorded.")
    assert box.profile.manifest().takes == before


def test_closing_the_page_in_a_recording_gives_the_commands_back(page, box):
    page.goto(box.panel.link)
    press(page, "Words")
    press(page, "Record a sound to ignore")
    expect(page.locator("#state")).to_have_text("Recording")
    page.goto("about:blank")
    wait_until(lambda: box.daemon.status().state == "listening")
    page.goto(box.panel.link)
    press(page, "Go back to it")
    press(page, "Carry on")
    cough = np.random.default_rng(0).normal(0, 0.1, 5000) * np.hanning(5000)
    answer_prompt(page, box.server, 1, lambda _: cough)
    expect(page.locator(".prompt")).to_contain_text("2 of 3")
    press(page, "Finish now")
    expect(card(page, "Finished")).to_contain_text("That sound will be ignored.")
    box.panel.ask("roll_back", change=box.profile.manifest().kept[""][-1].added)


def test_a_command_is_added_by_keyboard_alone_reaches_the_daemon_and_is_removed(page, audit, box):
    def tab_to(control):
        for _ in range(100):
            if control.evaluate("(element) => element === document.activeElement"):
                break
            page.keyboard.press("Tab")
        expect(control).to_be_focused()

    before = box.file.read_text()
    page.goto(box.panel.link)
    for name in ("Commands", "Add a command"):
        tab_to(page.get_by_role("link", name=name))
        page.keyboard.press("Enter")
    tab_to(page.get_by_role("textbox").first)
    page.keyboard.type("lamp on\n")
    expect(page.locator("#notice")).to_contain_text('There is already a command "lamp on".')
    page.keyboard.press("Control+a")
    page.keyboard.type("radio up")
    tab_to(page.get_by_label("Ask first"))
    page.keyboard.press("Space")
    audit("command")
    page.keyboard.press("Enter")
    expect(card(page, "What you can say")).to_contain_text("radio upAsks first.")
    audit("commands")
    wait_until(lambda: "radio up" in box.daemon.status().commands)

    for name in ("Change radio up", "Remove this command", "Yes, remove “radio up”"):
        press(page, name)
    expect(card(page, "What you can say")).not_to_contain_text("radio up")
    assert box.file.read_text() == before


def test_consent_to_learning_is_given_and_withdrawn(page, audit, box):
    page.goto(box.panel.link)
    press(page, "Settings")
    press(page, "Show the link")
    expect(card(page, "Use a tablet")).to_contain_text("panel: {tablet: yes}")
    audit("settings")
    for allowed, sentence in ((True, "will learn"), (False, "will not learn")):
        page.get_by_label("Learn from my commands").click()
        expect(page.locator("#notice")).to_contain_text(sentence)
        expect(page.get_by_label("Learn from my commands")).to_be_checked(checked=allowed)
        assert box.profile.manifest().may_learn is allowed


def test_the_page_never_claims_to_be_listening_when_the_daemon_or_the_panel_has_frozen(page, audit, box):
    page.goto(box.panel.link)
    for process, shown in ((box.daemon.process, "Not running"), (box.panel.process, "Not connected")):
        expect(page.locator("#state")).to_have_text("Listening")
        process.send_signal(signal.SIGSTOP)
        try:
            expect(page.locator("#state")).to_have_text(shown)
            audit(shown)
        finally:
            process.send_signal(signal.SIGCONT)
    expect(page.locator("#state")).to_have_text("Listening")
