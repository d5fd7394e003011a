// How this device is used, consent to learning, and the link for a tablet.

import { h } from "../dom.js";
import { button, card, choice, loaded, quiet, row, toggle } from "../parts.js";
import { act, prefer, prefs, resource, set, state } from "../store.js";

const SWITCHES = [
  ["off", "Off"],
  ["key", "Space or Enter"],
  ["screen", "Anywhere on the screen"],
];
// Slowest first, so that stray presses choose a pace at which they can be put right.
const STEPS = [7000, 4000, 2500, 1500, 1000, 600].map((ms) => [ms, `${ms / 1000} s`]);

const links = resource("links");

export const settings = {
  title: () => "Settings",
  enter: () => (state.showLinks = false),
  view: () => [
    card(
      "One-switch scanning",
      quiet("A highlight moves from group to group. Press to enter a group, and again to choose. Escape turns it off."),
      choice("Time on each step", STEPS, prefs.stepMs, (stepMs) => prefer({ stepMs })),
      h(
        "div",
        { "data-by-hand": true },
        choice("Your switch", SWITCHES, prefs.scan, (scan) => prefer({ scan })),
      ),
    ),
    card(
      "Recording",
      toggle(
        "Wait for me before each word",
        prefs.paced,
        (paced) => prefer({ paced }),
        "Choose this with a screen reader, so that its voice is not recorded. After each press, count to two, then speak.",
      ),
    ),
    state.library.words.length > 0 &&
      card(
        "Following your voice",
        toggle(
          "Learn from my commands",
          state.library.may_learn,
          (allowed) => act("allow_learning", { allowed }),
          "SPECS keeps recordings of some commands that it was sure of. They stay on the box, and you can undo each under Words.",
        ),
      ),
    card(
      "Use a tablet",
      state.showLinks
        ? loaded(links(state.route), codes)
        : row(button("Show the link", () => set({ showLinks: true }))),
    ),
  ],
};

function codes(found) {
  if (!found.length)
    return h(
      "p",
      {},
      "Connect the box to your network, and add this line to its configuration: ",
      h("code", {}, "panel: {tablet: yes}"),
    );
  const code = ({ link, picture }) => [
    h("img", { class: "code", src: picture, alt: "A QR code of the link" }),
    h("p", {}, h("code", {}, link)),
  ];
  return [
    quiet("Scan the code with a tablet on the same network. Whoever has it can use this panel."),
    found.map(code),
  ];
}
