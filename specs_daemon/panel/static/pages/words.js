// The recorded words, each word's takes, and the sounds to ignore.

import { h } from "../dom.js";
import {
  button,
  card,
  counted,
  day,
  field,
  form,
  link,
  list,
  playButton,
  practise,
  quiet,
  quoted,
  record,
  row,
  tiles,
  unseen,
} from "../parts.js";
import { act, state } from "../store.js";
import { stillToRecord } from "./home.js";

const ORIGINS = {
  enrolled: "Recorded",
  practice: "Kept from practice",
  corrected: "From a correction",
  learned: "Learned",
};
const typed = { name: "" };

const takesOf = (word) => state.library.takes.filter((take) => take.word === word);
const inUse = (take) => take.removed === null;

export const words = {
  title: () => "Words",
  enter: () => (typed.name = ""),
  view() {
    const { words, takes, changes } = state.library;
    const removed = [...new Set(takes.map(({ word }) => word))].filter((word) => word && !words.includes(word));
    const tile = (word) =>
      link([word, h("small", {}, ` ${counted(takesOf(word).filter(inUse).length, "take")}`)], "word", { word });
    const undoable = ({ number, time, sentence }) => ({
      key: number,
      text: sentence[0].toUpperCase() + sentence.slice(1),
      detail: time && day(time),
      after: button(["Undo", unseen(` ${sentence}`)], () => act("roll_back", { change: number })),
    });
    return [
      stillToRecord(),
      words.length > 0 && card("Your words", tiles(words.map(tile))),
      card(
        "Add a word",
        form(
          "Record it",
          () => record({ words: [typed.name] }),
          field("The new word", typed, "name", "Any word or sound will do."),
        ),
      ),
      words.length > 0 &&
        card(
          "Sounds to ignore",
          quiet("A cough, a door or a machine that sets off commands by mistake."),
          takeList(takesOf(""), "Sound"),
          row(button("Record a sound to ignore", () => record({ ignore: true }))),
        ),
      removed.length > 0 && card("Removed words", quiet("Their takes can be restored."), tiles(removed.map(tile))),
      changes.length > 0 && card("Recent changes", list(changes.map(undoable))),
    ];
  },
};

export const word = {
  title: () => quoted(state.route.get("word")),
  under: () => "words",
  enter: () => (typed.name = state.route.get("word") ?? ""),
  view() {
    const word = state.route.get("word");
    return [
      card(
        "Takes",
        takeList(takesOf(word), "Take"),
        row(
          button("Record more takes", () => record({ words: [word] }), "primary"),
          button("Practise it", () => practise({ words: [word] })),
        ),
      ),
      card(
        "Rename",
        form("Rename it", () => act("rename_word", { word, name: typed.name }, "words"), field("Name", typed, "name")),
      ),
      card(
        "Remove",
        quiet("This can be undone."),
        row(button("Remove this word", () => act("remove_word", { word }, "words"), "danger")),
      ),
    ];
  },
};

/** Takes in use are numbered as the coach numbers them. */
function takeList(takes, noun) {
  const kept = takes.filter(inUse);
  const item = (take, index) => {
    const name = inUse(take) ? `${noun} ${index + 1}` : `Removed ${noun.toLowerCase()} ${index - kept.length + 1}`;
    const [label, request] = inUse(take) ? ["Remove", "remove_take"] : ["Restore", "restore_take"];
    return {
      key: take.id,
      text: name,
      detail: `${ORIGINS[take.origin]}, ${day(take.time)}`,
      after: [playButton(take.id, name), button([label, unseen(` ${name}`)], () => act(request, { take: take.id }))],
    };
  };
  return takes.length > 0 && list([...kept, ...takes.filter((take) => !inUse(take))].map(item));
}
