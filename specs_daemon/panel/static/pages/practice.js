// Starting a practice, and how earlier ones went.

import { h } from "../dom.js";
import { bar, button, card, day, loaded, practise, quiet, row, toggle } from "../parts.js";
import { resource, set, state } from "../store.js";
import { stillToRecord } from "./home.js";

const SHOWN = 10;
const history = resource("history");

export const practice = {
  title: () => "Practice",
  view() {
    if (!state.library.words.length) return stillToRecord();
    const keep = state.keepAttempts ?? false;
    return [
      card(
        "A short practice",
        h(
          "p",
          {},
          "Up to ten words, mostly your weakest. You see at once how close each one was. Nothing is switched on.",
        ),
        toggle(
          "Keep good attempts as takes",
          keep,
          (keepAttempts) => set({ keepAttempts }),
          "This helps SPECS to follow your voice.",
        ),
        row(button("Start practising", () => practise({ keep }), "primary")),
      ),
      card("Progress", loaded(history(state.route), progress)),
    ];
  },
};

function progress(sittings) {
  const line = ({ time, attempts, understood, closeness }) =>
    bar(day(time), closeness, `${understood} of ${attempts} understood, closeness ${closeness}`);
  return sittings.length ? sittings.slice(-SHOWN).reverse().map(line) : quiet("You have not practised yet.");
}
