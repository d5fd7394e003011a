// Guided enrolment and practice: one prompt at a time, and nothing that has to be pressed.

import { h } from "../dom.js";
import { bar, button, card, levelMeter, link, note, quiet, quoted, row } from "../parts.js";
import { act, state } from "../store.js";
import { nextStep } from "./coach.js";
import { stillToRecord } from "./home.js";

const practising = () => state.sitting?.kind === "practice";
const steer = (label, order, look) => button(label, () => act("steer", { order }), look);

export const sitting = {
  title: () => (practising() ? "Practising" : "Recording"),
  under: () => (practising() ? "practice" : "words"),
  view() {
    const shown = state.sitting;
    if (!shown) return card("Nothing is being recorded", row(link("Go to the words", "words")));
    if (shown.phase === "saving")
      return card("Saving", h("div", { role: "status" }, note("busy", "One moment. SPECS is learning from it.")));
    return ["finished", "failed"].includes(shown.phase) ? ending(shown) : prompting(shown);
  },
};

function prompting({ phase, paced, word, done, total, speaking, sentence, good, attempt, can_redo }) {
  const resting = phase === "resting";
  const lead = { resting: "Next", preparing: "Wait a moment" }[phase] ?? (word ? "Say" : "Make");
  // A screen reader must keep quiet while the microphone records, which is what pacing is for.
  const spoken = { "aria-live": paced && !resting ? "off" : "polite", "aria-atomic": "true" };
  const control = steer(
    resting ? (paced ? "I am ready" : "Carry on") : "Rest",
    resting ? "go" : "rest",
    resting ? "primary" : "",
  );
  control.dataset.key = paced ? "rest or go" : control.dataset.key; // so that the focus stays on it from word to word
  return [
    h(
      "section",
      { class: `card prompt ${phase}`, "aria-label": "Prompt" },
      h(
        "div",
        { class: "row whole" },
        h("progress", { max: total, value: done, "aria-label": "Progress" }),
        quiet(`${done + 1} of ${total}`),
      ),
      h("div", spoken, h("p", { class: "lead" }, lead), h("p", { class: "huge" }, word || "the sound to ignore")),
      levelMeter(),
      quiet(
        resting ? "Not recording." : speaking ? "Heard you. Now wait." : "Take your time.",
      ),
      h(
        "div",
        { class: "stack feedback", ...spoken },
        sentence && note(good ? "good" : "warn", sentence),
        attempt && closeness(attempt),
      ),
    ),
    h(
      "div",
      { class: "row", role: "group", "aria-label": "Controls", "data-scan": true },
      control,
      can_redo && steer("Do the last one again", "redo"),
      steer("Finish now", "finish"),
    ),
  ];
}

function closeness({ word, closeness, rival, rival_closeness }) {
  return [bar(`Like your ${quoted(word)}`, closeness), rival && bar(`Like ${quoted(rival)}`, rival_closeness)];
}

function ending({ phase, sentence }) {
  const { wanted, words } = state.library;
  const finished = phase === "finished";
  return [
    card(
      finished ? "Finished" : "It could not be finished",
      h("div", { role: "status" }, note(finished ? "good" : "bad", sentence)),
      row(
        practising()
          ? link("See your progress", "practice", {}, "primary")
          : link("Try a command", "home", {}, "primary"),
      ),
    ),
    stillToRecord(),
    finished && !wanted.length && words.length > 0 && nextStep(),
  ];
}
