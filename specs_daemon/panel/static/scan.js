// One-switch scanning. A highlight steps through the page's groups (`data-scan`). A press enters the highlighted group
// or uses the highlighted control. A group that has been gone through with no press is left again.

import { openKeyboard } from "./keyboard.js";
import { changes, prefer, prefs, set } from "./store.js";

const CONTROLS = "a[href], button, input";
// "End the call" comes last, so that pressing again and again in distress does not end one's own call.
const PARTS = ["#alerts > :not(.bad)", "main", "#notice", "nav", "#alerts > .bad"];
const BY_HAND = "The switch cannot change this, or one slip could lock you out. Touch the choice while it is lit.";
const MOST_STEPS = 8; // a longer run is split into groups
const IDLE_ROUNDS = 3; // then the highlight rests until the next press
const TREMOR_MS = 400; // presses closer than this are one press
const HELPER_MS = 10_000; // the highlight waits this long after someone else has used the page

let levels = []; // from the page down to the group entered: {stops, index}
let timer,
  rounds,
  pressedAt = -Infinity,
  helpedAt = -Infinity,
  tabbed = false;

/** Start again from the top of the page. */
export function rescan() {
  halt();
  if (prefs.scan === "off" || helping()) return;
  rounds = 0;
  begin();
}

function halt() {
  clearTimeout(timer);
  levels = [];
  highlight([]);
}

const helping = () => performance.now() - helpedAt < HELPER_MS;
const current = () => levels.at(-1)?.stops[levels.at(-1).index];
const isText = (element) => element.matches("input[type=text]");

function begin() {
  const dialog = document.querySelector("dialog[open]");
  const roots = dialog ? [dialog] : PARTS.flatMap((part) => [...document.querySelectorAll(part)]);
  enter(roots.flatMap(stopsOf));
}

function enter(stops) {
  levels.push({ stops: grouped(stops), index: -1 });
  step(1.5); // the first stop comes as a surprise, so it lasts longer
}

/** A stop is {elements, inner?}. A card with only text is one if it must be scrolled to. */
function stopsOf(element) {
  if (element.matches(CONTROLS)) return [{ elements: [element] }];
  const inner = [...element.children].flatMap(stopsOf);
  if (!element.hasAttribute("data-scan")) return inner;
  if (inner.length > 1) return [{ elements: [element], inner }];
  const { top, bottom } = element.getBoundingClientRect();
  return inner.length || (top >= 0 && bottom <= innerHeight) ? inner : [{ elements: [element] }];
}

function grouped(stops) {
  if (stops.length <= MOST_STEPS) return stops;
  const size = Math.ceil(Math.sqrt(stops.length));
  return Array.from({ length: Math.ceil(stops.length / size) }, (_, index) => {
    const inner = stops.slice(index * size, (index + 1) * size);
    return inner.length > 1 ? { elements: inner.flatMap((stop) => stop.elements), inner } : inner[0];
  });
}

function step(dwell = 1) {
  const level = levels.at(-1);
  do level.index += 1;
  while (current()?.elements.every((element) => !element.isConnected));
  if (current()) {
    highlight(current().elements);
    wait(dwell);
  } else if (levels.length > 1) {
    levels.pop();
    levels.at(-1).index -= 1; // offer the same group again, in case the press was only missed
    step();
  } else {
    halt();
    if (++rounds < IDLE_ROUNDS) begin();
  }
}

function wait(dwell) {
  clearTimeout(timer);
  timer = setTimeout(step, prefs.stepMs * dwell);
}

function highlight(elements) {
  for (const element of document.querySelectorAll("[data-scanned]")) element.removeAttribute("data-scanned");
  for (const element of elements) (element.closest("label") ?? element).setAttribute("data-scanned", "");
  const [first] = elements;
  if (!first) return;
  if (!first.matches(CONTROLS)) first.tabIndex = -1;
  if (!isText(first)) first.focus({ preventScroll: true }); // so that a screen reader names it
  for (const element of [elements.at(-1), first]) element.scrollIntoView({ block: "nearest" });
}

/** `touched` is what lay under the finger, if the screen is the switch. */
function press(touched) {
  const [now, before] = [performance.now(), pressedAt];
  pressedAt = now;
  if (now - before < TREMOR_MS) return;
  helpedAt = -Infinity;
  rounds = 0;
  const stop = current();
  const element = stop?.elements[0];
  if (stop?.inner) return enter(stop.inner);
  if (!element?.isConnected) return rescan();
  wait(1.5); // on the same control, which is often wanted again
  if (isText(element)) openKeyboard(element, rescan);
  else if (element.closest("[data-by-hand]") && !element.closest("label")?.contains(touched))
    set({ notice: { tone: "warn", text: BY_HAND } });
  else if (element.matches(CONTROLS)) element.click();
  else scrollBy(0, innerHeight * 0.7);
  if (!element.isConnected || document.querySelector("dialog[open]")) rescan();
}

function giveWay() {
  halt();
  helpedAt = performance.now();
  timer = setTimeout(rescan, HELPER_MS + 100);
}

function onKey(event) {
  if (prefs.scan === "off") return;
  const theirs = helping() && (tabbed || isText(event.target));
  if ([" ", "Enter"].includes(event.key) && !theirs) {
    event.preventDefault();
    if (event.type === "keydown" && !event.repeat) press(null);
  } else if (event.type === "keydown") {
    tabbed = true;
    if (event.key === "Escape") prefer({ scan: "off" });
    else giveWay();
  }
}

function onPointer(event) {
  if (prefs.scan === "off" || !event.isTrusted) return;
  if (prefs.scan === "screen") {
    event.preventDefault();
    event.stopPropagation();
    if (event.type === "pointerdown") press(event.target);
  } else if (event.type === "pointerdown") {
    tabbed = false;
    giveWay();
  }
}

for (const type of ["keydown", "keyup"]) addEventListener(type, onKey, true);
for (const type of ["pointerdown", "click"]) addEventListener(type, onPointer, true);
changes.addEventListener("prefs", () => {
  if (prefs.scan !== "off" && levels.length) return;
  helpedAt = -Infinity;
  setTimeout(rescan);
});
