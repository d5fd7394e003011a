// The coach's advice, and the picture of which words lie close.

import { h } from "../dom.js";
import {
  badge,
  button,
  card,
  link,
  list,
  loaded,
  note,
  playButton,
  practise,
  quiet,
  quoted,
  record,
  row,
  unseen,
} from "../parts.js";
import { act, resource, state } from "../store.js";
import { stillToRecord } from "./home.js";

const GRADES = { good: ["good", "Good"], fair: ["warn", "Fair"], weak: ["bad", "Weak"], unknown: ["plain", "Too few"] };
const [SIZE, MARGIN, LETTER, LINE, LONGEST] = [400, 44, 10.5, 20, 14]; // of the picture, in its own units; and letters

const fetched = resource("advice");
const advice = () => fetched(JSON.stringify([state.library.change, state.library.commands, state.library.waiting]));

export const coach = {
  title: () => "Coach",
  view() {
    if (!state.library.words.length) return stillToRecord();
    return loaded(advice(), ({ words, pairs, takes }) => [
      nextStep(),
      h(
        "div",
        { class: "columns" },
        h(
          "div",
          {},
          card(
            "Which words lie close",
            picture(words, pairs),
            quiet(
              pairs.length
                ? "Words that sound alike lie close, and are joined by a line."
                : "No two words sound alike.",
            ),
            pairs.map(({ urgent, sentence }) => note(urgent ? "bad" : "plain", sentence)),
          ),
          takes.length > 0 && card("Takes to check", list(takes.map(doubtful))),
        ),
        h("div", {}, card("Each word", list(words.map(graded)))),
      ),
    ]);
  },
};

export function nextStep() {
  const step = ({ next: { action, sentence, word } }) => {
    const offers = {
      record: () => button(`Record ${quoted(word)}`, () => record({ words: [word] }), "primary"),
      practise: () => button(`Practise ${quoted(word)}`, () => practise({ words: [word], keep: true }), "primary"),
      remove: () => link(`See the takes of ${quoted(word)}`, "word", { word }, "primary"),
      replace: () => link("Change the commands", "commands", {}, "primary"),
      configure: () => link("Change the commands", "commands", {}, "primary"),
    };
    return action in offers ? [h("p", {}, sentence), row(offers[action]())] : note("good", sentence);
  };
  return card("What to do next", loaded(advice(), step));
}

function graded({ word, grade, remark }) {
  return { key: word, before: badge(...GRADES[grade]), text: [h("b", {}, word), ` ${remark}.`] };
}

function doubtful({ id, word, number, sentence }) {
  const name = `take ${number} of ${quoted(word)}`;
  const remove = button(["Remove", unseen(` ${name}`)], () => act("remove_take", { take: id }));
  return { key: id, text: sentence, after: [playButton(id, name), remove] };
}

function picture(words, pairs) {
  const place = (share) => MARGIN + share * (SIZE - 2 * MARGIN);
  const points = new Map(words.map(({ word, grade, x, y }) => [word, { word, grade, x: place(x), y: place(y) }]));
  const join = ({ words, urgent }) => {
    const [from, to] = words.map((word) => points.get(word));
    return h("line", { class: urgent ? "urgent" : "", x1: from.x, y1: from.y, x2: to.x, y2: to.y });
  };
  const taken = [...points.values()].map(({ x, y }) => ({ x, y, width: 14 }));
  const mark = (point) => {
    const letters = [...point.word];
    const text = letters.length > LONGEST ? `${letters.slice(0, LONGEST - 1).join("")}…` : point.word;
    const spot = clearSpot(point, [...text].length * LETTER, taken);
    taken.push(spot);
    const dot = h("circle", { class: GRADES[point.grade][0], cx: point.x, cy: point.y, r: 7 });
    return h("g", {}, dot, h("text", { x: spot.x, y: spot.y }, text));
  };
  const label = `A picture of your ${words.length} words. Those that lie close are listed after it.`;
  const properties = { class: "picture", viewBox: `0 0 ${SIZE} ${SIZE}`, role: "img", "aria-label": label };
  return h("svg", properties, pairs.map(join), [...points.values()].map(mark));
}

/** The place beside a point where a label of this width covers least. */
function clearSpot({ x, y }, width, taken) {
  const side = width / 2 + 11;
  const offsets = [
    [0, -LINE],
    [0, LINE],
    [side, 0],
    [-side, 0],
    [side, -14],
    [-side, -14],
    [side, 14],
    [-side, 14],
  ];
  const spots = offsets.map(([dx, dy]) => ({
    x: Math.min(Math.max(x + dx, width / 2 + 4), SIZE - width / 2 - 4),
    y: y + dy,
    width,
  }));
  const overlap = (a, b) =>
    Math.max(0, (a.width + b.width) / 2 - Math.abs(a.x - b.x)) * Math.max(0, LINE - Math.abs(a.y - b.y));
  const cost = (spot) => taken.reduce((sum, other) => sum + overlap(spot, other), 0);
  return spots.reduce((best, spot) => (cost(spot) < cost(best) ? spot : best));
}
