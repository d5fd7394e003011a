// What the box is doing, what it last heard, and what came of it.

import { h } from "../dom.js";
import {
  badge,
  button,
  card,
  clock,
  counted,
  levelMeter,
  link,
  list,
  note,
  quiet,
  quoted,
  record,
  row,
  tiles,
} from "../parts.js";
import { act, state } from "../store.js";

const OUTCOMES = {
  command: ["busy", "Working"],
  done: ["good", "Done"],
  sent: ["good", "Sent"],
  failed: ["bad", "Failed"],
  dropped: ["warn", "Not sent"],
  rejected: ["plain", "Missed"],
};
const HAPPENINGS = {
  call_started: ["warn", "Call"],
  call_ended: ["plain", "Call"],
  cancelled: ["plain", "Stopped"],
  asleep: ["plain", "State"],
  awake: ["good", "State"],
};
const SHOWN = 8; // entries of the log
const WORD_MS = 6000; // for which a word that may begin a command is shown

export const home = {
  title: () => "Now",
  view() {
    const { words, commands } = state.library;
    const give = ({ name, urgent }) =>
      button([name, urgent && h("small", {}, " Urgent call")], () => act("say", { command: name }));
    if (!words.length && !state.live?.status?.words.length) return [stillToRecord(), hearing()];
    const live = commands.filter(({ name }) => state.live?.status?.commands.includes(name));
    return [
      stillToRecord(),
      h(
        "div",
        { class: "columns" },
        h("div", {}, latest(), live.length > 0 && card("Give a command by hand", tiles(live.map(give)))),
        h("div", {}, hearing(), state.log.length > 0 && card("Lately", list(state.log.slice(0, SHOWN).map(logged)))),
      ),
    ];
  },
};

/** The first step on a new box, and the next one after a command with a new word has been added. */
export function stillToRecord() {
  const { wanted, words, problem } = state.library;
  const fresh = !words.length;
  return [
    problem && note("bad", problem),
    wanted.length > 0 &&
      card(
        fresh ? "Teach SPECS your words" : `${counted(wanted.length, "word")} to record`,
        fresh && h("p", {}, "Say each word three times, in your everyday voice. You can rest whenever you like."),
        h(
          "ul",
          { class: "chips" },
          wanted.map((word) => h("li", {}, word)),
        ),
        row(
          button("Start recording", () => record({}), "primary"),
          fresh && state.route.get("page") !== "commands" && link("Choose other commands", "commands"),
        ),
      ),
  ];
}

/** Whether the box is deaf only because its words are still to be recorded. */
export function needsWords() {
  const status = state.live?.status;
  return status?.state === "deaf" && !status.faults.microphone && state.library.missing.length > 0;
}

function latest() {
  const entry = state.log.find(({ kind }) => kind in OUTCOMES && kind !== "rejected");
  const shown = entry
    ? [
        h("p", { class: "big" }, entry.text),
        row(badge(...OUTCOMES[entry.kind]), quiet(clock(entry.time))),
        entry.detail && h("p", {}, why(entry)),
      ]
    : quiet("Nothing yet. Say a command.");
  return card(
    "Last command",
    h("div", { class: "stack latest", role: "status", "data-key": "latest" }, shown),
    row(link("Correct a mistake", "correct")),
  );
}

function hearing() {
  const { sentence = "", status } = state.live ?? {};
  const word = Date.now() - state.word?.at < WORD_MS && state.word.word;
  return card(
    "Microphone",
    status ? !needsWords() && h("p", {}, sentence) : sentence && note("bad", sentence),
    status?.microphone && [levelMeter(), quiet(word ? `Heard ${quoted(word)}` : `Using ${quoted(status.microphone)}`)],
    !needsWords() && Object.values(status?.faults ?? {}).map((fault) => note("bad", fault)),
    status &&
      !status.subscribed &&
      note("warn", "Nothing is there to carry out commands. Start the bridge: specs bridge"),
  );
}

function logged(entry) {
  return {
    key: entry.number,
    before: badge(...(OUTCOMES[entry.kind] ?? HAPPENINGS[entry.kind])),
    text: entry.kind === "rejected" ? `Something like ${quoted(entry.text)}` : entry.text,
    detail: [clock(entry.time), why(entry)].filter(Boolean).join(" · "),
  };
}

const why = ({ detail }) => detail.charAt(0).toUpperCase() + detail.slice(1);
