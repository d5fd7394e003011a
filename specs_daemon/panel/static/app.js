// The frame around every page: the state, the menu, the alerts and the notice.
//
//   store.js      what the page knows, and requests to the server
//   dom.js        building and updating elements
//   parts.js      cards, buttons, lists and forms
//   pages/        each page is {title(), view(), enter()?, under?}, and is drawn afresh whenever the state changes
//   scan.js       one-switch scanning, and keyboard.js for typing with it

import { h, patch } from "./dom.js";
import { coach } from "./pages/coach.js";
import { command, commands } from "./pages/commands.js";
import { correct } from "./pages/correct.js";
import { home, needsWords } from "./pages/home.js";
import { practice } from "./pages/practice.js";
import { settings } from "./pages/settings.js";
import { sitting } from "./pages/sitting.js";
import { word, words } from "./pages/words.js";
import { badge, button, card, clock, icon, link, loudness, note, quoted, row } from "./parts.js";
import { rescan } from "./scan.js";
import { act, changes, connect, set, state } from "./store.js";

const PAGES = { home, correct, words, word, sitting, practice, coach, commands, command, settings };
const MENU = {
  home: "Now",
  words: "Words",
  practice: "Practice",
  coach: "Coach",
  commands: "Commands",
  settings: "Settings",
};
const STATES = {
  listening: ["good", "Listening"],
  asleep: ["plain", "Asleep"],
  recording: ["warn", "Recording"],
  untaught: ["warn", "Needs words"],
  starting: ["busy", "Starting"],
  deaf: ["bad", "Cannot hear"],
  stopped: ["bad", "Not running"],
  lost: ["bad", "Not connected"],
  locked: ["plain", "Locked"],
  connecting: ["busy", "Connecting"],
};
const COVERS = {
  connecting: ["Connecting", "One moment."],
  lost: [
    "Not connected",
    "This page cannot reach the box, so it cannot tell whether SPECS is listening. It keeps trying.",
  ],
  locked: [
    "This page needs its link",
    "On the box, run “specs panel --link”. Open the link that it shows, or scan its code.",
  ],
};

const $ = (selector) => document.querySelector(selector);
const recording = () => state.sitting && !["finished", "failed"].includes(state.sitting.phase);
let entered = null; // the route whose page has been entered
let asking, covered; // at the last drawing

function draw() {
  const cover = state.link === "open" ? !state.library && "connecting" : state.link;
  const name = Object.hasOwn(PAGES, state.route.get("page")) ? state.route.get("page") : "home";
  const page = cover ? coverPage(...COVERS[cover]) : PAGES[name];
  if (!cover && entered !== state.route) {
    entered = state.route;
    page.enter?.();
  }
  const focused = document.activeElement;
  document.title = `${page.title()} · SPECS`;
  $("#state").setAttribute("aria-live", recording() && state.sitting.paced ? "off" : "polite"); // or it would be recorded
  patch($("#state"), badge(...STATES[cover || boxState()]));
  patch($("nav"), !cover && Object.keys(MENU).map((each) => menuLink(each, page.under?.() ?? name)));
  patch($("#alerts"), !cover && alerts(name));
  patch(
    $("main"),
    h("div", { "data-key": cover || state.route }, h("h1", { tabindex: -1 }, page.title()), page.view()),
  );
  patch($("#notice"), state.notice && notice(state.notice));
  if (!focused.isConnected) $("h1").focus({ preventScroll: true });
  const question = state.live?.status?.asking;
  if ((question && question !== asking) || cover !== covered) rescan();
  [asking, covered] = [question, cover];
}

function boxState() {
  if (state.sitting?.phase === "listening" && state.live?.status) return "recording";
  return needsWords() ? "untaught" : (state.live?.state ?? "connecting");
}

function coverPage(title, sentence) {
  return { title: () => title, view: () => card("What is happening", h("p", {}, sentence)) };
}

function menuLink(name, current) {
  const element = link([icon(name), MENU[name]], name);
  if (name === current) element.setAttribute("aria-current", "page");
  return element;
}

function alerts(page) {
  const { calls = [], asking } = state.live?.status ?? {};
  const alert = (key, tone, text, ...buttons) =>
    h(
      "div",
      { class: `alert ${tone}`, "data-key": key, "data-scan": true },
      h("p", { class: "grow" }, text),
      row(buttons),
    );
  const answer = (label, yes) => button(label, () => act("answer", { yes }), yes ? "primary" : "");
  return [
    asking &&
      alert(`ask ${asking}`, "warn", `Do you want ${quoted(asking)}?`, answer("Yes", true), answer("No", false)),
    calls.map(({ id, command, time }) =>
      alert(
        id,
        "bad",
        `Urgent call: ${quoted(command)}, at ${clock(time)}`,
        button("End the call", () => act("end_call", { id }), "danger"),
      ),
    ),
    recording() &&
      page !== "sitting" &&
      alert("sitting", "plain", "A recording is not finished.", link("Go back to it", "sitting")),
  ];
}

function notice({ tone, text }) {
  return h(
    "div",
    { class: `alert ${tone}` },
    note(tone, text),
    tone !== "busy" && button("OK", () => set({ notice: null })),
  );
}

// The alerts and the notice stay on the screen, so scrolling must keep the focus clear of them.
const bars = new ResizeObserver(() => {
  document.documentElement.style.setProperty("--above", `${$("#alerts").offsetHeight}px`);
  document.documentElement.style.setProperty("--below", `${$("#notice").offsetHeight}px`);
  $("main :focus-visible")?.scrollIntoView({ block: "nearest" });
});
bars.observe($("#alerts"));
bars.observe($("#notice"));

addEventListener("popstate", () => {
  set({ route: new URLSearchParams(location.search), notice: null });
  scrollTo(0, 0);
  $("h1").focus({ preventScroll: true });
  rescan();
});
// The second tap of a double tap is a tremor, and would land on whatever the first one brought up.
addEventListener(
  "click",
  (event) => {
    if (event.detail < 2 || !event.target.closest("a, button, .option")) return;
    event.preventDefault();
    event.stopPropagation();
  },
  true,
);
addEventListener("hashchange", () => location.reload()); // another key
changes.addEventListener("state", draw);
changes.addEventListener("level", () => $(".level")?.setAttribute("value", loudness()));
draw();
connect();
