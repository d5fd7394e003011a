// A keyboard that can be scanned, for text boxes. It offers the recorded words whole, in whatever script they are.

import { h, patch } from "./dom.js";
import { button } from "./parts.js";
import { state } from "./store.js";

const ROWS = ["abcdef", "ghijkl", "mnopqr", "stuvwx", "yz'-,", "0123456789"];

/** Type into `input`, and call `closed` at the end. */
export function openKeyboard(input, closed) {
  const dialog = document.querySelector("#keyboard");
  const write = (text) => {
    input.value = text;
    input.dispatchEvent(new Event("input"));
    draw();
  };
  const keys = (label, buttons) =>
    h("div", { class: "row", role: "group", "aria-label": label, "data-scan": true }, buttons);
  const letter = (text) => button(text, () => write(input.value + text));
  const word = (text) => button(text, () => write(`${input.value.trimEnd()} ${text} `.trimStart()));
  const draw = () =>
    patch(
      dialog,
      h("h2", {}, input.labels[0].firstChild.firstChild.data),
      h("output", { dir: "auto" }, input.value),
      keys("Done and delete", [
        button("Done", () => dialog.close(), "primary"),
        button("Space", () => write(`${input.value} `)),
        button("Delete", () => write([...input.value].slice(0, -1).join(""))),
        button("Clear", () => write("")),
      ]),
      h(
        "div",
        { class: "keys" },
        ROWS.map((letters) => keys(`${letters[0]} to ${letters.at(-1)}`, [...letters].map(letter))),
      ),
      state.library.words.length > 0 && keys("Recorded words", state.library.words.map(word)),
    );
  draw();
  dialog.onclose = closed;
  dialog.showModal();
}
