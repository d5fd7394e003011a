"""One switch and nothing else. The page's clock is ours, so a busy machine cannot make a press late."""

import json
import time

import pytest
from playwright.sync_api import expect
from sound_server import wait_until

from specs_daemon.bus.requests import Say

from .conftest import card, press

STEP_MS = 1000
HIGHLIGHT = """(target) => {
    const lit = [...document.querySelectorAll("[data-scanned]")];
    const own = target.closest("label") ?? target;
    return lit.length === 1 && lit[0] === own ? "on it" : lit.some((each) => each.contains(own)) ? "around it" : "";
}"""


class Switch:
    def __init__(self, page, link, kind):
        self.page, self.kind, self.presses = page, kind, 0
        page.add_init_script(f"localStorage.prefs ??= {json.dumps(json.dumps({'stepMs': STEP_MS}))}")
        page.clock.pause_at(time.time() + 3600)  # before the page opens, so that it sees no jump
        with page.expect_websocket() as opened:
            page.goto(link)
        self._socket, self._silent_ms = opened.value, 6000
        press(page, "Settings")
        page.get_by_label(kind).click()

    def press(self):
        self.presses += 1
        self.page.keyboard.press("Space") if self.kind == "Space or Enter" else self.page.mouse.click(5, 300)

    def wait(self, milliseconds):
        if self._silent_ms + milliseconds > 6000:  # or the page would take our fast clock for a lost connection
            self._socket.wait_for_event("framereceived")
            self._silent_ms = 0
        self._silent_ms += milliseconds
        self.page.clock.run_for(milliseconds)

    def choose(self, target):
        expect(target).to_be_attached()
        for _ in range(200):
            self.wait(STEP_MS // 2)
            if where := target.evaluate(HIGHLIGHT):
                self.press()
                if where == "on it":
                    return
        pytest.fail(f"the highlight never reached {target}")


def named(page, role, name):
    return page.get_by_role(role, name=name, exact=True)


@pytest.mark.parametrize("kind", ["Space or Enter", "Anywhere on the screen"])
def test_one_switch_gives_a_command_answers_its_question_and_ends_a_call(page, box, kind):
    switch = Switch(page, box.panel.link, kind)
    switch.choose(named(page, "link", "Now"))
    switch.presses = 0
    switch.choose(named(page, "button", "radio on"))
    switch.choose(named(page, "button", "Yes"))
    expect(card(page, "Last command").get_by_role("status")).to_contain_text("radio onDone")
    assert switch.presses == 4

    box.daemon.ask(Say("alarm"))
    switch.choose(named(page, "button", "End the call"))
    wait_until(lambda: not box.daemon.status().calls)


def test_pressing_again_and_again_does_not_end_ones_own_call(page, box):
    switch = Switch(page, box.panel.link, "Space or Enter")
    box.daemon.ask(Say("alarm"))
    end = named(page, "button", "End the call")
    expect(end).to_be_visible()
    switch.wait(STEP_MS // 2)
    switch.choose(named(page, "link", "Settings"))  # which starts a new round
    for _ in range(4):
        switch.wait(STEP_MS // 2)
        assert not end.evaluate(HIGHLIGHT)
        switch.press()
    expect(page.get_by_label("7 s")).to_be_checked()
    press(page, "End the call")
    wait_until(lambda: not box.daemon.status().calls)


@pytest.mark.parametrize("kind", ["Space or Enter", "Anywhere on the screen"])
def test_the_switch_cannot_turn_itself_off_but_a_touch_on_the_choice_can(page, box, kind):
    switch, off = Switch(page, box.panel.link, kind), page.get_by_label("Off", exact=True)
    switch.choose(off)
    expect(page.locator("#notice")).to_contain_text("could lock you out")
    expect(page.get_by_label(kind)).to_be_checked()
    switch.wait(STEP_MS // 2)
    off.click()
    page.clock.run_for(STEP_MS)
    expect(off).to_be_checked()
    expect(page.locator("[data-scanned]")).to_have_count(0)


def test_one_switch_types_into_a_text_box(page, audit, box):
    switch = Switch(page, box.panel.link, "Space or Enter")
    switch.choose(named(page, "link", "Words"))
    switch.choose(page.get_by_role("textbox"))
    for key in ("lamp", "b", "x", "Delete", "Done"):
        switch.choose(named(page.get_by_role("dialog"), "button", key))
    expect(page.get_by_role("textbox")).to_have_value("lamp b")
    switch.choose(page.get_by_role("textbox"))
    page.clock.resume()
    audit("keyboard")


def test_a_shaky_double_press_is_one_press_and_an_idle_highlight_rests_until_the_next(page, box):
    switch, lit = Switch(page, box.panel.link, "Space or Enter"), page.locator("[data-scanned]")
    switch.wait(STEP_MS // 2)
    expect(lit).to_have_attribute("aria-label", "One-switch scanning")
    switch.press()
    switch.press()
    expect(lit).to_contain_text("Time on each step")
    for _ in range(30):
        switch.wait(STEP_MS)
    expect(lit).to_have_count(0)
    switch.press()
    expect(lit).to_have_count(1)
    page.reload()
    expect(lit).to_have_attribute("aria-label", "One-switch scanning")
    page.keyboard.press("Escape")
    page.clock.run_for(STEP_MS)
    expect(lit).to_have_count(0)
    expect(page.get_by_label("Off", exact=True)).to_be_checked()
