// The pieces that pages are made of.

import { h } from "./dom.js";
import { act, address, ask, go, prefs, set, state } from "./store.js";

const ICONS = {
  good: "M5 12.5l4.5 4.5L19 7.5",
  bad: "M6.5 6.5l11 11M17.5 6.5l-11 11",
  warn: "M12 5v9M12 18.5v.5",
  busy: "M5.5 12h.1M12 12h.1M18.5 12h.1",
  plain: "M7 12h10",
  home: "M4 10v4M9.3 5v14M14.7 8v8M20 10v4",
  words: "M9 6a3 3 0 016 0v5a3 3 0 01-6 0zM5.5 11a6.5 6.5 0 0013 0M12 17.5V21",
  practice: "M3 12a9 9 0 1018 0 9 9 0 00-18 0M8 12a4 4 0 108 0 4 4 0 00-8 0",
  coach: "M5 20v-6M12 20V9M19 20V4",
  commands: "M4 6h.1M9 6h11M4 12h.1M9 12h11M4 18h.1M9 18h11",
  settings: "M4 7h16M4 17h16M9 4v6M15 14v6",
  play: "M8 5l11 7-11 7z",
};
const QUIETEST_DB = -70;
const ECHO_S = 1; // a tablet starts to play a little late

export const quoted = (text) => `“${text}”`;
export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
export const clock = (time) => new Date(time * 1000).toLocaleTimeString([], { timeStyle: "short" });
export const day = (time) => new Date(time * 1000).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
export const unseen = (text) => h("span", { class: "unseen" }, text);
export const quiet = (...text) => h("p", { class: "quiet" }, text);
export const row = (...children) => h("div", { class: "row" }, children);
export const tiles = (...children) => h("div", { class: "tiles" }, children);
export const badge = (tone, text) => h("span", { class: `badge ${tone}` }, icon(tone), text);
export const note = (tone, text) => h("p", { class: `note ${tone}` }, icon(tone), h("span", {}, text));

export function icon(name) {
  return h("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" }, h("path", { d: ICONS[name] }));
}

/** A titled box, which the scanner treats as one group. */
export function card(title, ...children) {
  const properties = { class: "card", "aria-label": title, "data-key": title, "data-scan": true };
  return h("section", properties, h("h2", {}, title), children);
}

export function button(label, onclick, look = "") {
  return keyed(h("button", { type: "button", class: look, onclick }, label));
}

export function link(label, page, parameters, look = "") {
  const onclick = (event) => {
    event.preventDefault();
    go(page, parameters);
  };
  return keyed(h("a", { class: `button ${look}`, href: address(page, parameters), onclick }, label));
}

function keyed(element) {
  element.dataset.key = element.textContent;
  return element;
}

/** A list whose items each have some text, and perhaps something beside it. */
export function list(items) {
  const item = ({ key, text, detail, before, after }) =>
    h(
      "li",
      { "data-key": key, "data-scan": Boolean(after) },
      before,
      h("div", { class: "grow" }, h("p", {}, text), detail && quiet(detail)),
      after && row(after),
    );
  return h("ul", { class: "list" }, items.map(item));
}

export function toggle(label, checked, change, hint) {
  return option({ type: "checkbox", checked, oninput: (event) => change(event.target.checked) }, label, hint);
}

/** Radio buttons. `options` is a list of [value, label]. */
export function choice(legend, options, chosen, change) {
  const radio = ([value, label]) =>
    option({ type: "radio", name: legend, checked: value === chosen, oninput: () => change(value) }, label);
  return h("fieldset", { "data-key": legend, "data-scan": true }, h("legend", {}, legend), row(options.map(radio)));
}

function option(properties, label, hint) {
  const text = h("span", {}, label, hint && h("small", {}, hint));
  return h("label", { class: "option", "data-key": label }, h("input", properties), text);
}

/** A text box that edits `holder[name]`. */
export function field(label, holder, name, hint) {
  const oninput = (event) => (holder[name] = event.target.value);
  const properties = { type: "text", maxlength: 200, autocapitalize: "none", autocomplete: "off", dir: "auto" };
  const input = h("input", { ...properties, value: holder[name], oninput });
  return h("label", { class: "field", "data-key": label }, h("span", {}, label, hint && h("small", {}, hint)), input);
}

export function form(submitLabel, submit, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    submit();
  };
  return h("form", { onsubmit }, children, row(h("button", { class: "primary" }, submitLabel)));
}

/** What `show` makes of a `resource`, once it has come. */
export function loaded({ value, error }, show) {
  if (error) return note("bad", error);
  return value ? show(value) : h("div", { role: "status" }, note("busy", "Working it out…"));
}

export function bar(label, value, text) {
  const meter = h("meter", { max: 100, value, "aria-label": label });
  return h("div", { class: "bar", "data-key": label }, h("span", {}, label), h("b", {}, text ?? value), meter);
}

export const loudness = () => Math.round(100 * Math.max(0, 1 - (state.level ?? QUIETEST_DB) / QUIETEST_DB));

export function levelMeter() {
  const meter = h("meter", { class: "level", max: 100, value: loudness(), "aria-label": "Microphone level" });
  return h("div", { class: "row whole" }, icon("words"), meter);
}

export const record = (what) => act("enrol", { ...what, paced: prefs.paced }, "sitting");
export const practise = (what) => act("practise", { ...what, paced: prefs.paced }, "sitting");

const player = new Audio();

/** Plays a take on this device, after telling the box not to listen to it. */
export function playButton(take, name) {
  const play = async () => {
    try {
      const { seconds, sound } = await fetchTake(take);
      await ask("hush", { seconds: seconds + ECHO_S });
      URL.revokeObjectURL(player.src);
      player.src = URL.createObjectURL(sound);
      await player.play();
    } catch (error) {
      if (error.name !== "AbortError") set({ notice: { tone: "bad", text: error.message } });
    }
  };
  return button([icon("play"), "Play", unseen(` ${name}`)], play);
}

async function fetchTake(take) {
  const sound = await ask("audio", { take });
  const { duration } = await new OfflineAudioContext(1, 1, 48000).decodeAudioData(await sound.arrayBuffer());
  return { sound, seconds: duration };
}
